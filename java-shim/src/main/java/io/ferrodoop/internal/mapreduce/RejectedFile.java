package io.ferrodoop.internal.mapreduce;

import io.ferrodoop.internal.Stage;
import io.ferrodoop.internal.UsageException;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import org.apache.hadoop.mapreduce.JobContext;

/** A task's bad records. They are committed with its output, so a retry does not double them. */
public final class RejectedFile implements Closeable {
  /** The folder, within a job's output, that holds these files. */
  public static final String FOLDER = "_rejected";

  private final String name;
  private final TaskHost.Folder folder;
  private OutputStream out;

  RejectedFile(String name, TaskHost.Folder folder) {
    this.name = name;
    this.folder = folder;
  }

  /** Where a job's files go. Each run that adds to a lake has its own. The stage may be null. */
  public static String folder(JobContext job, Stage stage) {
    return stage != null && stage.overwritesPartitions() ? FOLDER + "/" + job.getJobID() : FOLDER;
  }

  public static UsageException noFolder() {
    return new UsageException(
        "ferrodoop.on_bad_record=skip needs an output folder to save the bad records in");
  }

  void write(byte[] lines) throws IOException {
    if (out == null) {
      out = folder.open(name);
    }
    out.write(lines);
  }

  @Override
  public void close() throws IOException {
    if (out != null) {
      OutputStream open = out;
      out = null;
      open.close();
    }
  }
}
