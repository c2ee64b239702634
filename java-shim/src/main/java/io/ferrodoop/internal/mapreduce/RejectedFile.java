package io.ferrodoop.internal.mapreduce;

import io.ferrodoop.internal.NamedOutput;
import io.ferrodoop.internal.UsageException;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.TaskAttemptContext;

/** A task's bad records. They are committed with its output, so a retry does not double them. */
public final class RejectedFile implements Closeable {
  /** The folder, within a job's output, that holds these files. */
  public static final String FOLDER = "_rejected";

  private final TaskAttemptContext context;
  private final String name;
  private OutputStream out;

  RejectedFile(TaskAttemptContext context, String name) {
    this.context = context;
    this.name = name;
  }

  public static UsageException noFolder() {
    return new UsageException(
        "ferrodoop.on_bad_record=skip needs an output folder to save the bad records in");
  }

  void write(Path work, byte[] lines) throws IOException {
    if (out == null) {
      Path file = new Path(new Path(work, FOLDER), name);
      out = new NamedOutput(file, file.getFileSystem(context.getConfiguration()).create(file));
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
