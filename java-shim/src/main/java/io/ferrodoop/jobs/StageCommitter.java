package io.ferrodoop.jobs;

import io.ferrodoop.internal.Settings;
import io.ferrodoop.internal.Stage;
import io.ferrodoop.internal.TargetCollection;
import io.ferrodoop.internal.mapreduce.LocalFailure;
import java.io.IOException;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.JobStatus;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.lib.output.PathOutputCommitter;

/**
 * Commits a built-in job's collection, if it has one. The subclasses also commit a folder.
 *
 * <p>If a master dies during the commit, the next one runs every task again and then commits again.
 */
class StageCommitter extends PathOutputCommitter {
  StageCommitter(TaskAttemptContext context) throws IOException {
    super(null, context);
  }

  /** Takes the step if the job writes to a collection. */
  static void apply(TargetCollection step, JobContext job) throws IOException {
    Stage stage = Stages.of(job);
    if (stage.writesCollection()) {
      // The local runner gives a job its credentials only after it has made the job's context.
      JobConf conf = (JobConf) job.getConfiguration();
      step.apply(stage, Settings.endpoints(conf, conf.getCredentials()));
    }
  }

  /** The number of the job's master, which grows when YARN starts another. */
  static int masterAttempt(JobContext job) {
    return job.getConfiguration().getInt(MRJobConfig.APPLICATION_ATTEMPT_ID, 0);
  }

  @Override
  public void setupJob(JobContext job) throws IOException {
    // Hadoop aborts the job of a dead master unless it recovers it, which drops the collection.
    if (masterAttempt(job) > 1) {
      apply(TargetCollection.SET_UP, job);
    }
  }

  @Override
  public final void commitJob(JobContext job) throws IOException {
    LocalFailure.watch(
        job.getJobID(),
        () -> {
          CommitMarker.COMMIT_BEGUN.set(job);
          commit(job);
        });
  }

  void commit(JobContext job) throws IOException {
    apply(TargetCollection.COMMIT, job);
  }

  @Override
  public void abortJob(JobContext job, JobStatus.State state) throws IOException {
    apply(TargetCollection.ABORT, job);
  }

  @Override
  public final boolean isCommitJobRepeatable(JobContext job) {
    return true;
  }

  @Override
  public boolean isRecoverySupported(JobContext job) throws IOException {
    return !CommitMarker.COMMIT_BEGUN.isSet(job);
  }

  @Override
  public Path getOutputPath() {
    return null;
  }

  @Override
  public Path getWorkPath() throws IOException {
    return null;
  }

  @Override
  public void setupTask(TaskAttemptContext task) throws IOException {}

  @Override
  public boolean needsTaskCommit(TaskAttemptContext task) throws IOException {
    return false;
  }

  @Override
  public void commitTask(TaskAttemptContext task) throws IOException {}

  @Override
  public void abortTask(TaskAttemptContext task) throws IOException {}

  @Override
  public void recoverTask(TaskAttemptContext task) throws IOException {}
}
