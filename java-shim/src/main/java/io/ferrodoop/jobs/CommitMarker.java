package io.ferrodoop.jobs;

import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.MRJobConfig;

/**
 * What a job's master tells the next one, which YARN starts if it dies. Each is an empty file in
 * the folder that Hadoop keeps for the job's own files.
 */
enum CommitMarker {
  /** The commit has begun, and has used up what the tasks wrote. */
  COMMIT_BEGUN,

  /** The output did not exist, so whatever is there now is this job's. */
  OUTPUT_CLAIMED;

  private Path path(Configuration conf) {
    return new Path(conf.get(MRJobConfig.MAPREDUCE_JOB_DIR), "FERRODOOP_" + name());
  }

  void set(JobContext job) throws IOException {
    Path path = path(job.getConfiguration());
    path.getFileSystem(job.getConfiguration()).create(path).close();
  }

  boolean isSet(JobContext job) throws IOException {
    Path path = path(job.getConfiguration());
    return path.getFileSystem(job.getConfiguration()).exists(path);
  }
}
