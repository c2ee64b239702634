package io.ferrodoop.internal.mapreduce;

import io.ferrodoop.internal.BadInputException;
import io.ferrodoop.internal.Host;
import io.ferrodoop.internal.NamedOutput;
import io.ferrodoop.internal.Stage;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.IOUtils;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.Counter;
import org.apache.hadoop.mapreduce.OutputCommitter;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.TaskCounter;
import org.apache.hadoop.mapreduce.TaskInputOutputContext;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormatCounter;
import org.apache.hadoop.mapreduce.lib.output.PathOutputCommitter;

/** A MapReduce task as the host of a native one: its counters, its bad records and its files. */
public final class TaskHost implements Host {
  /** The group of Ferrodoop's counters. */
  public static final String COUNTERS = "Ferrodoop";

  /**
   * The committer sees no counters. So a stage that skips bad records, or that must not be empty,
   * leaves these files if it has read a good record, written a row, and filtered a record out.
   */
  public static final String GOOD_MARK = "_read";

  public static final String WRITTEN_MARK = "_written";
  public static final String FILTERED_MARK = "_filtered";

  /** Creates one of the task's files, whose name is relative to the output. */
  interface Folder {
    OutputStream open(String name) throws IOException;
  }

  private final TaskAttemptContext context;
  private final OutputCommitter committer;
  private final Stage stage;
  private final RejectedFile rejected;
  private final Counter peak;
  private final List<PartWriter> parts = new ArrayList<>();
  private final Set<String> marks = new HashSet<>();
  private long generatedIds;

  /** The stage is null in a user's own job. The file of bad records has the name of the part. */
  public TaskHost(TaskAttemptContext context, Stage stage, String part) {
    this(
        context,
        context instanceof TaskInputOutputContext<?, ?, ?, ?> task
            ? task.getOutputCommitter()
            : null,
        stage,
        part);
  }

  /** For a task that has one part. */
  public TaskHost(TaskAttemptContext context, Stage stage) {
    this(context, stage, FileOutputFormat.getUniqueFile(context, "part", ""));
  }

  /** In the old API, the committer is null. The file of bad records has this name. */
  TaskHost(TaskAttemptContext context, OutputCommitter committer, Stage stage, String name) {
    this.context = context;
    this.committer = committer;
    this.stage = stage;
    rejected = new RejectedFile(RejectedFile.folder(context, stage) + "/" + name, this::open);
    peak = context.getCounter(COUNTERS, "NATIVE_PEAK_BYTES");
  }

  /** The folder that the task commits. */
  private Path workPath() throws IOException {
    Path work = committer instanceof PathOutputCommitter files ? files.getWorkPath() : null;
    if (committer == null && context.getConfiguration() instanceof JobConf old) {
      work = org.apache.hadoop.mapred.FileOutputFormat.getWorkOutputPath(old);
    }
    if (work == null) {
      throw RejectedFile.noFolder();
    }
    return work;
  }

  /** Creates a file in that folder. */
  private OutputStream open(String name) throws IOException {
    if (committer instanceof TaskManifest manifest) {
      manifest.add(name);
    }
    Path path = new Path(workPath(), name);
    return new NamedOutput(
        path, path.getFileSystem(context.getConfiguration()).create(path, false));
  }

  @Override
  public Host.File create(String name, String codec) throws IOException {
    // A partitioned job writes thousands of files, one after another.
    parts.removeIf(PartWriter::isClosed);
    parts.add(new PartWriter(context, name, this::open, codec, stage));
    return parts.get(parts.size() - 1);
  }

  @Override
  public void keepAlive() throws IOException {
    LocalFailure.rethrow(context.getJobID());
    if (Thread.currentThread().isInterrupted()) {
      throw new InterruptedIOException("the task was interrupted");
    }
    context.progress();
  }

  @Override
  public void count(String name, long amount) throws IOException {
    Counter counter = context.getCounter(COUNTERS, name);
    if (counter != null) {
      counter.increment(amount);
    }
    if (stage != null && name.equals("RECORDS_WRITTEN")) {
      context
          .getCounter(
              stage.parts() > 0
                  ? TaskCounter.REDUCE_OUTPUT_RECORDS
                  : TaskCounter.MAP_OUTPUT_RECORDS)
          .increment(amount);
    }
    generatedIds += name.equals("IDS_GENERATED") ? amount : 0;
    if (stage != null && (stage.skips() || stage.failsIfEmpty())) {
      // Maps that write the output learn only then which records are good.
      if (name.equals(stage.parts() > 0 ? "RECORDS_READ" : "RECORDS_WRITTEN")) {
        leaveMark(GOOD_MARK);
      }
      if (name.equals("RECORDS_WRITTEN")) {
        leaveMark(WRITTEN_MARK);
      } else if (name.equals("RECORDS_FILTERED")) {
        leaveMark(FILTERED_MARK);
      }
    }
  }

  private void leaveMark(String name) throws IOException {
    if (committer instanceof TaskManifest manifest) {
      manifest.add(name);
    } else if (marks.add(name)) {
      Path mark = new Path(workPath(), name);
      // HDFS lets only one of a task's threads have the file open.
      synchronized (TaskHost.class) {
        mark.getFileSystem(context.getConfiguration()).create(mark).close();
      }
    }
  }

  long generatedIds() {
    return generatedIds;
  }

  @Override
  public void notePeak(long bytes) {
    if (peak != null) {
      peak.setValue(Math.max(peak.getValue(), bytes));
    }
  }

  @Override
  public void reject(byte[] lines) throws IOException {
    if (lines.length > 0) {
      rejected.write(lines);
    }
  }

  /** Hadoop counts what a user's RecordWriter writes by itself. */
  @Override
  public void wrote(String name, long bytes) {
    if (stage != null) {
      context.getCounter(FileOutputFormatCounter.BYTES_WRITTEN).increment(bytes);
    }
  }

  @Override
  public void failed(BadInputException failure) {
    LocalFailure.remember(context.getJobID(), failure);
  }

  @Override
  public void close() throws IOException {
    parts.forEach(IOUtils::closeStream);
    rejected.close();
  }
}
