package io.ferrodoop.jobs;

import io.ferrodoop.internal.Resources;
import io.ferrodoop.internal.mapreduce.JobSettings;
import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.LocalDirAllocator;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.MRConfig;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.TaskType;

/** Finds the cores and the memory of the container that a task runs in. */
final class TaskResources {
  private TaskResources() {}

  static boolean isInMaster(TaskAttemptContext context) {
    return context.getConfiguration().getBoolean("mapreduce.task.uberized", false);
  }

  /** The task has no use for more than {@code mostThreads}. */
  static Resources of(TaskAttemptContext context, int mostThreads) throws IOException {
    Configuration conf = context.getConfiguration();
    TaskType type = context.getTaskAttemptID().getTaskType();
    String folder =
        new LocalDirAllocator(MRConfig.LOCAL_DIR)
            .getLocalPathForWrite("spill", conf)
            .getParent()
            .toUri()
            .getPath();
    Runtime jvm = Runtime.getRuntime();
    if (JobSettings.isLocal(conf)) {
      // The heap's limit stands for the memory that the whole job may take.
      int slots = JobSettings.localMaps(conf);
      int tasks = type == TaskType.MAP ? conf.getInt(MRJobConfig.NUM_MAPS, slots) : slots;
      int sharing = Math.max(1, Math.min(tasks, slots));
      return new Resources(
          Math.min(mostThreads, slots / sharing), jvm.maxMemory() / sharing, folder);
    }
    boolean inMaster = isInMaster(context);
    long megabytes =
        inMaster
            ? conf.getInt(MRJobConfig.MR_AM_VMEM_MB, MRJobConfig.DEFAULT_MR_AM_VMEM_MB)
            : new JobConf(conf).getMemoryRequired(type);
    int cores =
        conf.getInt(inMaster ? MRJobConfig.MR_AM_CPU_VCORES : MRJobConfig.MAP_CPU_VCORES, 1);
    int threads = Math.max(1, Math.min(mostThreads, Math.min(cores, jvm.availableProcessors())));
    return new Resources(threads, (megabytes << 20) - jvm.maxMemory(), folder);
  }
}
