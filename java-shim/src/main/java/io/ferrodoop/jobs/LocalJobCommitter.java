package io.ferrodoop.jobs;

import io.ferrodoop.internal.mapreduce.LocalFailure;
import java.io.IOException;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.JobStatus;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.task.TaskAttemptContextImpl;

/**
 * The local runner makes a job's committer from settings that it copied before the submission, when
 * the placement was not yet chosen. This makes the real one at the job's setup.
 */
final class LocalJobCommitter extends StageCommitter {
  private final TaskAttemptID attempt;
  private WholeCommitter real;

  LocalJobCommitter(TaskAttemptContext context) throws IOException {
    super(context);
    attempt = context.getTaskAttemptID();
  }

  @Override
  public void setupJob(JobContext job) throws IOException {
    TaskAttemptContext context = new TaskAttemptContextImpl(job.getConfiguration(), attempt);
    LocalFailure.watch(job.getJobID(), () -> real = WholeOutputFormat.committer(context));
    real.setupJob(job);
  }

  @Override
  void commit(JobContext job) throws IOException {
    real.commit(job);
  }

  @Override
  public void abortJob(JobContext job, JobStatus.State state) throws IOException {
    if (real == null) {
      super.abortJob(job, state);
    } else {
      real.abortJob(job, state);
    }
  }
}
