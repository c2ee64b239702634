package io.ferrodoop.jobs;

import io.ferrodoop.internal.BadInputException;
import io.ferrodoop.internal.Planner;
import io.ferrodoop.internal.Settings;
import io.ferrodoop.internal.Stage;
import io.ferrodoop.internal.TargetCollection;
import io.ferrodoop.internal.mapreduce.LocalFailure;
import io.ferrodoop.internal.mapreduce.RejectedFile;
import io.ferrodoop.internal.mapreduce.TaskHost;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.JobID;
import org.apache.hadoop.mapreduce.JobStatus;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.lib.output.FileOutputCommitter;

/** Commits into a hidden folder beside the output, and renames that into place at the end. */
final class WholeCommitter extends FileOutputCommitter {
  /** The folder of the stage before, whose bad records join those of this one. */
  static final String EARLIER_OUTPUT = Settings.INTERNAL + "earlier_output";

  /** Starts the names of the empty files by which reducers say what types a column has. */
  private static final String COLUMN_MARK = "_column-";

  private final Path out;

  WholeCommitter(Path out, TaskAttemptContext context) throws IOException {
    super(staging(out, context.getJobID()), context);
    this.out = out;
  }

  static Path staging(Path out, JobID job) {
    return beside(out, job.toString());
  }

  /** A name that jobs which read the parent folder pass over. */
  static Path beside(Path out, String purpose) {
    return new Path(out.getParent(), "_ferrodoop-" + purpose);
  }

  @Override
  public void setupJob(JobContext job) throws IOException {
    LocalFailure.watch(job.getJobID(), () -> super.setupJob(job));
  }

  @Override
  public void commitTask(TaskAttemptContext task) throws IOException {
    LocalFailure.watch(task.getJobID(), () -> super.commitTask(task));
  }

  @Override
  public void commitJob(JobContext job) throws IOException {
    LocalFailure.watch(job.getJobID(), () -> commit(job));
  }

  private void commit(JobContext job) throws IOException {
    super.commitJob(job);
    Configuration conf = job.getConfiguration();
    FileSystem fs = out.getFileSystem(conf);
    Path rejected = new Path(getOutputPath(), RejectedFile.FOLDER);
    Stage stage = Stages.of(job);
    checkMarks(fs, stage, rejected);
    String earlier = conf.getRaw(EARLIER_OUTPUT);
    if (earlier != null) {
      copyRejected(new Path(earlier, RejectedFile.FOLDER), rejected, conf);
    }
    CollectionJobCommitter.apply(TargetCollection.COMMIT, job);
    if (!stage.writesCollection()) {
      leaveReceipt(fs, stage);
      if (stage.zoneMark() != null) {
        fs.create(new Path(getOutputPath(), stage.zoneMark())).close();
      }
    } else if (!fs.exists(rejected)) {
      fs.delete(getOutputPath(), true);
      return;
    }
    new Publisher(fs, getOutputPath(), out)
        .publish(
            OutputGuard.mayReplace(conf, stage),
            stage.overwritesPartitions() ? stage.partitionDepth() : 0,
            job.getJobID().toString());
  }

  /** Fails a job whose result is empty by mistake, before that replaces anything. */
  private void checkMarks(FileSystem fs, Stage stage, Path rejected) throws IOException {
    boolean anyGood = fs.delete(new Path(getOutputPath(), TaskHost.GOOD_MARK), false);
    boolean anyWritten = fs.delete(new Path(getOutputPath(), TaskHost.WRITTEN_MARK), false);
    boolean anyFiltered = fs.delete(new Path(getOutputPath(), TaskHost.FILTERED_MARK), false);
    if (!anyWritten && fs.exists(rejected)) {
      // A reducer's rejected records are rows that its sink has refused.
      boolean refusedRows = fs.listStatus(rejected, it -> it.getName().contains("-r-")).length > 0;
      if (refusedRows || !(anyGood || anyFiltered)) {
        throw new BadInputException(
            "every record was rejected; run without --on-bad-record skip to see why");
      }
    }
    if (stage.failsIfEmpty() && !(anyGood && anyWritten)) {
      throw new BadInputException(
          "--fail-if-empty: " + (anyGood ? "no row was written" : "no record was read"));
    }
  }

  /** Both stages may have a file of the same name, so the earlier one then gets a suffix. */
  private static void copyRejected(Path from, Path to, Configuration conf) throws IOException {
    FileSystem source = from.getFileSystem(conf);
    FileSystem target = to.getFileSystem(conf);
    if (!source.exists(from)) {
      return;
    }
    for (FileStatus file : source.listStatus(from)) {
      Path copy = new Path(to, file.getPath().getName());
      if (!FileUtil.copy(
          source,
          file,
          target,
          target.exists(copy) ? copy.suffix("-earlier") : copy,
          false,
          false,
          conf)) {
        throw new IOException("cannot copy " + file.getPath());
      }
    }
  }

  private void leaveReceipt(FileSystem fs, Stage stage) throws IOException {
    List<FileStatus> files = Stream.of(fs.listStatus(getOutputPath())).sorted().toList();
    long[] sizes =
        files.stream()
            .filter(file -> file.getPath().getName().startsWith("part-"))
            .mapToLong(FileStatus::getLen)
            .toArray();
    String[] marks =
        files.stream()
            .map(file -> file.getPath().getName())
            .filter(name -> name.startsWith(COLUMN_MARK))
            .toArray(String[]::new);
    for (String mark : marks) {
      fs.delete(new Path(getOutputPath(), mark), false);
    }
    String[] names = Planner.receiptNames(stage, sizes, marks);
    for (String partition :
        names.length == 0
            ? List.<String>of()
            : Publisher.partitions(fs, getOutputPath(), stage.partitionDepth())) {
      for (String name : names) {
        fs.create(new Path(getOutputPath(), partition + name)).close();
      }
    }
  }

  @Override
  public void abortJob(JobContext job, JobStatus.State state) throws IOException {
    out.getFileSystem(job.getConfiguration()).delete(getOutputPath(), true);
    CollectionJobCommitter.apply(TargetCollection.ABORT, job);
  }
}
