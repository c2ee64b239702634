package io.ferrodoop.jobs;

import io.ferrodoop.internal.mapreduce.LocalFailure;
import java.io.IOException;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.JobStatus;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.lib.output.PathOutputCommitter;

/**
 * Commits a built-in job's folder, with {@code _SUCCESS} last. One of Hadoop's committers takes the
 * tasks' files, and a subclass puts them in place.
 */
abstract class WholeCommitter extends StageCommitter {
  final Path out;
  final FileSystem fs;
  final PathOutputCommitter tasks;

  WholeCommitter(Path out, PathOutputCommitter tasks, TaskAttemptContext context)
      throws IOException {
    super(context);
    this.out = out;
    this.tasks = tasks;
    fs = out.getFileSystem(context.getConfiguration());
  }

  /** Gathers the tasks' work. It leaves the output as it is. */
  abstract TaskFiles gather(JobContext job) throws IOException;

  abstract void publish(JobContext job, TaskFiles files) throws IOException;

  /** Removes what the job has written. */
  abstract void discard(JobContext job) throws IOException;

  /** Fails if another job has made the output since this one was submitted. */
  final void claim(JobContext job) throws IOException {
    if (!OutputGuard.exists(out, job.getConfiguration())) {
      CommitMarker.OUTPUT_CLAIMED.set(job);
    } else if (!OutputGuard.mayReplace(job) && !CommitMarker.OUTPUT_CLAIMED.isSet(job)) {
      throw new IOException("the output " + out + " appeared while the job ran");
    }
  }

  @Override
  public void setupJob(JobContext job) throws IOException {
    super.setupJob(job);
    LocalFailure.watch(job.getJobID(), () -> tasks.setupJob(job));
  }

  @Override
  final void commit(JobContext job) throws IOException {
    TaskFiles files = gather(job);
    files.checkNotEmpty();
    super.commit(job);
    if (Stages.of(job).writesCollection() && !files.hasRejected()) {
      discard(job);
    } else {
      publish(job, files);
    }
  }

  @Override
  public final void abortJob(JobContext job, JobStatus.State state) throws IOException {
    try {
      discard(job);
    } finally {
      super.abortJob(job, state);
    }
  }

  @Override
  public final Path getOutputPath() {
    return out;
  }

  @Override
  public final Path getWorkPath() throws IOException {
    return tasks.getWorkPath();
  }

  @Override
  public final void setupTask(TaskAttemptContext task) throws IOException {
    LocalFailure.watch(task.getJobID(), () -> tasks.setupTask(task));
  }

  @Override
  public boolean needsTaskCommit(TaskAttemptContext task) throws IOException {
    return tasks.needsTaskCommit(task);
  }

  @Override
  public void commitTask(TaskAttemptContext task) throws IOException {
    LocalFailure.watch(task.getJobID(), () -> tasks.commitTask(task));
  }

  @Override
  public final void abortTask(TaskAttemptContext task) throws IOException {
    tasks.abortTask(task);
  }

  @Override
  public final void recoverTask(TaskAttemptContext task) throws IOException {
    tasks.recoverTask(task);
  }
}
