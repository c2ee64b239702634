package io.ferrodoop.jobs;

import io.ferrodoop.internal.Schedule;
import io.ferrodoop.internal.Settings;
import io.ferrodoop.internal.mapreduce.JobSettings;
import io.ferrodoop.sort.BlockCollector;
import io.ferrodoop.sort.BlockShuffle;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapreduce.MRJobConfig;

/** Better values for Hadoop's settings. A value that the user or the site has set stays. */
final class Tuning {
  /**
   * A local task's share of the heap's limit, which stands for the memory that the job may take.
   */
  private static final long HEAP_PER_LOCAL_TASK = 256 << 20;

  private static final String SENT_TO_MASTER = Settings.INTERNAL + "sent_to_master";

  private Tuning() {}

  /** Whether the planner, and not the user, has put this job's task in its master. */
  static boolean isSentToMaster(Configuration conf) {
    return conf.getBoolean(SENT_TO_MASTER, false);
  }

  private static int localSlots() {
    Runtime jvm = Runtime.getRuntime();
    return (int)
        Math.max(1, Math.min(jvm.availableProcessors(), jvm.maxMemory() / HEAP_PER_LOCAL_TASK));
  }

  static void apply(Configuration conf) {
    // Rust's memory lies outside the heap, and inside the container. Where the heap's size is
    // given, Hadoop would use this ratio to enlarge the container instead.
    if (Stream.of("mapred.child", "mapreduce.map", "mapreduce.reduce")
        .noneMatch(task -> conf.get(task + ".java.opts", "").contains("-Xmx"))) {
      prefer(conf, "mapreduce.job.heap.memory-mb.ratio", 0.5);
    }
    // Records are too small to compress one by one.
    prefer(conf, "mapreduce.output.fileoutputformat.compress.type", "BLOCK");
    prefer(conf, "io.file.buffer.size", 128 << 10);
    // Shuffled blocks that fit in memory need not go through the disk.
    prefer(conf, "mapreduce.reduce.input.buffer.percent", 0.7);
    prefer(conf, "mapreduce.task.io.sort.factor", 100);
    prefer(conf, "mapreduce.job.map.output.collector.class", BlockCollector.class.getName());
    if (JobSettings.isLocal(conf)) {
      prefer(
          conf, "mapreduce.job.reduce.shuffle.consumer.plugin.class", BlockShuffle.class.getName());
      prefer(conf, "mapreduce.local.map.tasks.maximum", localSlots());
      prefer(conf, "mapreduce.local.reduce.tasks.maximum", localSlots());
    }
  }

  /** Asks YARN for the tasks that Rust has chosen. */
  static void apply(Configuration conf, Schedule schedule) {
    if (schedule.reducersWait()) {
      prefer(conf, MRJobConfig.COMPLETED_MAPS_FOR_REDUCE_SLOWSTART, 1);
    }
    conf.setBoolean(SENT_TO_MASTER, schedule.masterCores() > 0);
    if (schedule.masterCores() > 0) {
      prefer(conf, MRJobConfig.JOB_UBERTASK_ENABLE, true);
      prefer(conf, MRJobConfig.JOB_UBERTASK_MAXBYTES, Long.MAX_VALUE);
      // The rest of the container is for Rust.
      prefer(conf, MRJobConfig.MR_AM_COMMAND_OPTS, "-Xmx384m");
      // Hadoop keeps a task out of a master that has fewer cores than the task asks for.
      int cores = Math.max(schedule.masterCores(), conf.getInt(MRJobConfig.MAP_CPU_VCORES, 1));
      prefer(conf, MRJobConfig.MR_AM_CPU_VCORES, cores);
    }
  }

  static void prefer(Configuration conf, String key, Object value) {
    if (Settings.isDefault(conf, key)) {
      conf.set(key, value.toString());
    }
  }
}
