package io.ferrodoop.jobs;

import io.ferrodoop.internal.Planner;
import io.ferrodoop.internal.Settings;
import io.ferrodoop.internal.Stage;
import io.ferrodoop.internal.mapreduce.JobSettings;
import java.io.IOException;
import java.util.Base64;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.MRJobConfig;

/** The stage that a built-in job runs. Reducers and committers find it in the job's settings. */
final class Stages {
  private static final String PLAN = Settings.INTERNAL + "stage";
  private static final String JOB = Settings.INTERNAL + "job";
  private static final String FROM_COLLECTIONS = Settings.INTERNAL + "from_collections";
  private static final String SET_UP = Settings.INTERNAL + "set_up";

  private Stages() {}

  static void set(JobContext job, Stage stage) {
    job.getConfiguration().set(PLAN, Base64.getEncoder().encodeToString(stage.plan()));
    job.getConfiguration().setInt(MRJobConfig.NUM_REDUCES, stage.reducers());
  }

  /**
   * Leaves the planning to the submission, since a program may change its job's settings until
   * then.
   */
  static void setLater(JobContext job, String name, boolean fromCollections) {
    job.getConfiguration().unset(PLAN);
    job.getConfiguration().set(JOB, name);
    job.getConfiguration().setBoolean(FROM_COLLECTIONS, fromCollections);
  }

  /** Notes that the job's submission has come so far that its collection may need cleaning up. */
  static void markSetUp(JobContext job) {
    job.getConfiguration().setBoolean(SET_UP, true);
  }

  static boolean isSetUp(JobContext job) {
    return job.getConfiguration().getBoolean(SET_UP, false);
  }

  static Stage of(JobContext job) throws IOException {
    Configuration conf = job.getConfiguration();
    String plan = conf.getRaw(PLAN);
    return plan != null
        ? Planner.stage(Base64.getDecoder().decode(plan))
        : Planner.stage(
            conf.get(JOB), conf.getBoolean(FROM_COLLECTIONS, false), JobSettings.all(job));
  }
}
