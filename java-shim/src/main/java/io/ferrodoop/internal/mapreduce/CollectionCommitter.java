package io.ferrodoop.internal.mapreduce;

import java.io.IOException;
import org.apache.hadoop.mapred.FileOutputCommitter;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;

/** Commits a task that writes to MongoDB, and its bad records if the job has a folder for them. */
public final class CollectionCommitter
    extends org.apache.hadoop.mapreduce.lib.output.FileOutputCommitter {
  public CollectionCommitter(TaskAttemptContext attempt) throws IOException {
    super(FileOutputFormat.getOutputPath(attempt), attempt);
  }

  @Override
  public boolean needsTaskCommit(TaskAttemptContext attempt) throws IOException {
    return StaleIdCleanup.await(attempt) || super.needsTaskCommit(attempt);
  }

  @Override
  public void commitTask(TaskAttemptContext attempt) throws IOException {
    StaleIdCleanup.remove(attempt);
    super.commitTask(attempt);
  }

  @Override
  public void abortTask(TaskAttemptContext attempt) throws IOException {
    StaleIdCleanup.forget(attempt);
    super.abortTask(attempt);
  }

  /** The documents are written already, and moving the bad records again does no harm. */
  @Override
  public boolean isCommitJobRepeatable(JobContext job) {
    return true;
  }

  /** The same in the old API. */
  public static final class Old extends FileOutputCommitter {
    @Override
    public boolean isCommitJobRepeatable(org.apache.hadoop.mapred.JobContext job) {
      return true;
    }

    @Override
    public boolean needsTaskCommit(org.apache.hadoop.mapred.TaskAttemptContext attempt)
        throws IOException {
      return StaleIdCleanup.await(attempt) || super.needsTaskCommit(attempt);
    }

    @Override
    public void commitTask(org.apache.hadoop.mapred.TaskAttemptContext attempt) throws IOException {
      StaleIdCleanup.remove(attempt);
      super.commitTask(attempt);
    }

    @Override
    public void abortTask(org.apache.hadoop.mapred.TaskAttemptContext attempt) throws IOException {
      StaleIdCleanup.forget(attempt);
      super.abortTask(attempt);
    }
  }
}
