package io.ferrodoop.jobs;

import io.ferrodoop.internal.Settings;
import io.ferrodoop.internal.Stage;
import io.ferrodoop.internal.TargetCollection;
import io.ferrodoop.internal.mapreduce.LocalFailure;
import java.io.IOException;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.JobStatus;
import org.apache.hadoop.mapreduce.OutputCommitter;
import org.apache.hadoop.mapreduce.TaskAttemptContext;

/** Ends a built-in job that writes to a collection and has no folder. Its tasks commit nothing. */
final class CollectionJobCommitter extends OutputCommitter {
  /** Takes the step if the job writes to a collection. */
  static void apply(TargetCollection step, JobContext job) throws IOException {
    Stage stage = Stages.of(job);
    if (stage.writesCollection()) {
      // The local runner gives a job its credentials only after it has made the job's context.
      JobConf conf = (JobConf) job.getConfiguration();
      step.apply(stage, Settings.endpoints(conf, conf.getCredentials()));
    }
  }

  @Override
  public void commitJob(JobContext job) throws IOException {
    LocalFailure.watch(job.getJobID(), () -> apply(TargetCollection.COMMIT, job));
  }

  @Override
  public void abortJob(JobContext job, JobStatus.State state) throws IOException {
    apply(TargetCollection.ABORT, job);
  }

  @Override
  public void setupJob(JobContext job) {}

  @Override
  public void setupTask(TaskAttemptContext task) {}

  @Override
  public boolean needsTaskCommit(TaskAttemptContext task) {
    return false;
  }

  @Override
  public void commitTask(TaskAttemptContext task) {}

  @Override
  public void abortTask(TaskAttemptContext task) {}

  @Override
  public boolean isRecoverySupported(JobContext job) {
    return true;
  }

  @Override
  public void recoverTask(TaskAttemptContext task) {}
}
