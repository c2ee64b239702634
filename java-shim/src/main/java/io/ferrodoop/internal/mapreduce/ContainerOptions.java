package io.ferrodoop.internal.mapreduce;

import java.util.Map;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapreduce.MRJobConfig;

/** The JVM options that Ferrodoop gives a job's containers. The user's and the site's win. */
public final class ContainerOptions {
  /**
   * They keep Java 24 and later from printing warnings. The first allows our Rust library, and the
   * second Hadoop's own use of {@code sun.misc.Unsafe}. That one is written as a property, because
   * Java 17 does not know the option that sets it.
   */
  private static final String NO_WARNINGS =
      "--enable-native-access=ALL-UNNAMED -Dsun.misc.unsafe.memory.access=allow";

  /**
   * Twenty times the usual thresholds of the optimizing compiler. It then leaves Hadoop's start-up
   * code alone, and still reaches ciphers and checksums.
   */
  public static final String LATE_OPTIMIZATION =
      "-XX:Tier4InvocationThreshold=100000 -XX:Tier4MinInvocationThreshold=12000"
          + " -XX:Tier4CompileThreshold=300000 -XX:Tier4BackEdgeThreshold=800000";

  /** It has no threads of its own, which would take cores from Rust. */
  private static final String SERIAL_COLLECTOR = "-XX:+UseSerialGC";

  private static final Pattern COLLECTOR = Pattern.compile("-XX:[+-]Use\\w+GC\\b");

  private ContainerOptions() {}

  /** For any job that loads the Rust library. */
  public static void addTo(Configuration conf) {
    prepend(conf, NO_WARNINGS);
  }

  /** For a built-in job, whose JVMs run little Java once they have started. */
  public static void addForStage(Configuration conf) {
    addTo(conf);
    prepend(conf, LATE_OPTIMIZATION);
    // A JVM that is given two collectors does not start, and many keys can name one.
    for (Map.Entry<String, String> setting : conf) {
      if (COLLECTOR.matcher(setting.getValue()).find()) {
        return;
      }
    }
    prepend(conf, SERIAL_COLLECTOR);
  }

  private static void prepend(Configuration conf, String options) {
    String forAllTasks = conf.getRaw("mapred.child.java.opts");
    prepend(conf, options, MRJobConfig.MAP_JAVA_OPTS, forAllTasks);
    prepend(conf, options, MRJobConfig.REDUCE_JAVA_OPTS, forAllTasks);
    prepend(conf, options, MRJobConfig.MR_AM_COMMAND_OPTS, MRJobConfig.DEFAULT_MR_AM_COMMAND_OPTS);
  }

  private static void prepend(Configuration conf, String ours, String key, String otherwise) {
    String given = conf.getRaw(key) == null ? otherwise : conf.getRaw(key);
    if (given == null || !given.contains(ours)) {
      conf.set(key, given == null ? ours : ours + " " + given);
    }
  }
}
