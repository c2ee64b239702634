package io.ferrodoop.jobs;

import io.ferrodoop.internal.Stage;
import io.ferrodoop.internal.mapreduce.Secrets;
import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputCommitter;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.security.UserGroupInformation;

/**
 * The built-in jobs, ready to submit or to chain in a {@code JobControl}. Each takes its options
 * from the settings that it is given, and reads its input only when it is submitted.
 */
public final class Jobs {
  private Jobs() {}

  /** Counts the people of each age in one or more collections, as {@code age<TAB>count}. */
  public static Job ageCount(Configuration conf, String uri, Path out) throws IOException {
    return overCollections("age-count", conf, uri, out);
  }

  /** Sums traffic logs as {@code phone<TAB>up<TAB>down<TAB>total}. Each part ascends by phone. */
  public static Job flowSum(Configuration conf, Path logs, Path out) throws IOException {
    return overFiles("flow-sum", conf, out, logs);
  }

  /** Ranks such sums by total, largest first, and then by phone. */
  public static Job flowSort(Configuration conf, Path sums, Path out) throws IOException {
    return overFiles("flow-sort", conf, out, sums);
  }

  /**
   * Makes a built-in job that reads collections.
   *
   * @param name {@code age-count}, {@code aggregate}, {@code sort}, {@code export} or {@code
   *     import}
   * @param uris one or more, with spaces between them
   * @param out the folder for the result, or for the bad records of a job that writes to MongoDB
   */
  public static Job overCollections(String name, Configuration conf, String uris, Path out)
      throws IOException {
    Job job = newJob(conf);
    Secrets.setUri(job, uris);
    Stages.setLater(job, name, true);
    return finish(job, out);
  }

  /**
   * Makes a built-in job that reads files.
   *
   * @param name {@code flow-sum}, {@code flow-sort} or any that {@link #overCollections} takes
   * @param out the folder for the result, or for the bad records of a job that writes to MongoDB
   * @param inputs files, folders or globs
   */
  public static Job overFiles(String name, Configuration conf, Path out, Path... inputs)
      throws IOException {
    Job job = newJob(conf);
    FileInputFormat.setInputPaths(job, inputs);
    Stages.setLater(job, name, false);
    return finish(job, out);
  }

  /**
   * A job with credentials of its own. Hadoop would let the jobs of one {@code JobConf} share
   * theirs, but YARN cancels a job's tokens at its end.
   */
  static Job newJob(Configuration conf) throws IOException {
    JobConf own = new JobConf(conf);
    own.setCredentials(new Credentials(own.getCredentials()));
    // A user who has tokens and no ticket could not get new ones.
    if (!UserGroupInformation.getCurrentUser().getTokens().isEmpty()) {
      Tuning.prefer(own, MRJobConfig.JOB_CANCEL_DELEGATION_TOKEN, false);
    }
    return Job.getInstance(own);
  }

  /** Sets a job up for its stage. */
  static Job finish(Job job, Path out) throws IOException {
    Configuration conf = job.getConfiguration();
    Secrets.hideAll(job);
    Stage stage = Stages.of(job);
    conf.setIfUnset(MRJobConfig.JOB_NAME, "ferrodoop " + stage.name());
    job.setJarByClass(Jobs.class);
    job.setInputFormatClass(StageInputFormat.class);
    job.setMapperClass(BlockTasks.Send.class);
    job.setMapOutputKeyClass(BytesWritable.class);
    job.setMapOutputValueClass(BytesWritable.class);
    job.setPartitionerClass(BlockTasks.Route.class);
    job.setReducerClass(BlockTasks.Merge.class);
    // Rust chooses the number of reducers at submission, unless it has been set.
    if (stage.reducers() != job.getNumReduceTasks()) {
      job.setNumReduceTasks(stage.reducers());
    }
    job.setOutputFormatClass(WholeOutputFormat.class);
    FileOutputFormat.setOutputPath(job, out);
    // Version 1 commits a task with one rename, so a failed attempt leaves nothing.
    conf.setInt(FileOutputCommitter.FILEOUTPUTCOMMITTER_ALGORITHM_VERSION, 1);
    Tuning.apply(conf);
    return job;
  }
}
