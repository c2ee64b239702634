package io.ferrodoop.internal.mapreduce;

import io.ferrodoop.internal.NativeLibrary;
import io.ferrodoop.internal.Settings;
import io.ferrodoop.internal.Stage;
import io.ferrodoop.internal.TargetCollection;
import io.ferrodoop.internal.TaskId;
import io.ferrodoop.internal.UsageException;
import java.io.IOException;
import java.time.Instant;
import java.util.Locale;
import java.util.UUID;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.TaskID;
import org.apache.hadoop.mapreduce.TaskType;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.util.ReflectionUtils;

/** The settings that the MapReduce classes themselves read or write. */
public final class JobSettings {
  private static final String VALUE_CLASS = Settings.INTERNAL + "value_class";

  private JobSettings() {}

  public static Settings all(JobContext job) throws IOException {
    return Settings.of(job.getConfiguration(), job.getCredentials());
  }

  public static Settings endpoints(JobContext job) throws IOException {
    return Settings.endpoints(job.getConfiguration(), job.getCredentials());
  }

  /** Whether jobs run on Hadoop's local runner. */
  public static boolean isLocal(Configuration conf) {
    return conf.get("mapreduce.framework.name", "local").equals("local");
  }

  /** How many maps the local runner runs at once. */
  public static int localMaps(Configuration conf) {
    return conf.getInt("mapreduce.local.map.tasks.maximum", 1);
  }

  /** What a job needs in order to write each document to MongoDB once. */
  public static void setUpWriting(JobContext job) throws IOException {
    Configuration conf = job.getConfiguration();
    conf.setIfUnset(Settings.RUN, Instant.now().getEpochSecond() + " " + UUID.randomUUID());
    // Two attempts at once might put different documents under the ids that they generate.
    conf.setBoolean(MRJobConfig.MAP_SPECULATIVE, false);
    conf.setBoolean(MRJobConfig.REDUCE_SPECULATIVE, false);
    Secrets.hideAll(job);
  }

  /** Sets the job up for writing, and refuses a collection that it could not write to. */
  public static void prepareCollection(JobContext job, Stage stage) throws IOException {
    setUpWriting(job);
    ContainerOptions.addTo(job.getConfiguration());
    TargetCollection.CHECK.apply(stage, all(job));
  }

  /** The identity of a task's sink that has this name. */
  public static TaskId taskId(TaskAttemptContext context, String output) {
    return taskId(context, context.getTaskAttemptID().getTaskID(), output);
  }

  private static TaskId taskId(TaskAttemptContext context, TaskID task, String output) {
    TaskAttemptID attempt = context.getTaskAttemptID();
    String run = context.getConfiguration().get(Settings.RUN, "0 ");
    return new TaskId(
        attempt.toString(),
        attempt.getJobID() + " " + task.getTaskType() + " " + run,
        Long.parseLong(run.substring(0, run.indexOf(' '))),
        task.getId(),
        attempt.getId(),
        task.getTaskType() == TaskType.MAP,
        output);
  }

  /**
   * The name that the job gives its files. {@code MultipleOutputs} tells a task's writers apart by
   * it.
   */
  public static String outputName(JobContext job) {
    return job.getConfiguration().get("mapreduce.output.basename", "part");
  }

  /** The identity of a task's sink that writes files such as {@code part-r-00000}. */
  public static TaskId partId(TaskAttemptContext context) {
    return taskId(context, FileOutputFormat.getUniqueFile(context, outputName(context), ""));
  }

  /** The same for a task that does the work of several, one of which has this type and number. */
  public static TaskId partId(TaskAttemptContext context, TaskType type, int number) {
    char letter = TaskID.getRepresentingCharacter(type);
    String name = String.format(Locale.ROOT, "%s-%c-%05d", outputName(context), letter, number);
    return taskId(context, new TaskID(context.getJobID(), type, number), name);
  }

  public static void setValueClass(Configuration conf, Class<?> valueClass) {
    conf.setClass(VALUE_CLASS, valueClass, Writable.class);
  }

  /** A new object of the class that the job's input is decoded into. */
  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
  public static <V> V newValue(JobContext job, Class<?> usual) throws IOException {
    Class<?> valueClass = job.getConfiguration().getClass(VALUE_CLASS, usual);
    if (valueClass == null) {
      throw new UsageException("name the value's class with the input format's setInput");
    }
    NativeLibrary.load();
    return (V) ReflectionUtils.newInstance(valueClass, job.getConfiguration());
  }
}
