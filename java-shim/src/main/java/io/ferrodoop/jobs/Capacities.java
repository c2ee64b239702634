package io.ferrodoop.jobs;

import io.ferrodoop.internal.Capacity;
import io.ferrodoop.internal.Settings;
import io.ferrodoop.internal.Stage;
import io.ferrodoop.internal.mapreduce.JobSettings;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalDouble;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.mapreduce.TaskType;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.yarn.api.records.NodeReport;
import org.apache.hadoop.yarn.api.records.NodeState;
import org.apache.hadoop.yarn.api.records.QueueConfigurations;
import org.apache.hadoop.yarn.api.records.QueueInfo;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.slf4j.LoggerFactory;

/** Asks YARN what a job's queue can run at once. */
final class Capacities {
  /** More threads would each have too little of a default master's memory. */
  private static final int MOST_MASTER_CORES = 4;

  /** Too high a guess costs little, since no task is made shorter than its start is worth. */
  private static final int ASSUMED_NODES = 1000;

  private static final long A_MAP_FOR_EACH_SPLIT = Long.MAX_VALUE;

  private Capacities() {}

  static Capacity of(Configuration conf, Stage stage) throws IOException {
    long maps = 0;
    // In a site's files this key is a hint for the old API, and says nothing about one job.
    if (!Settings.source(conf, MRJobConfig.NUM_MAPS).endsWith(".xml")) {
      maps = conf.getInt(MRJobConfig.NUM_MAPS, 0);
    } else if (!stage.readsCollections() && conf.getLong(FileInputFormat.SPLIT_MAXSIZE, 0) > 0) {
      maps = A_MAP_FOR_EACH_SPLIT;
    }
    if (JobSettings.isLocal(conf)) {
      return new Capacity(0, 1, JobSettings.localMaps(conf), 0, maps);
    }
    try (YarnClient yarn = YarnClient.createYarnClient()) {
      yarn.init(conf);
      yarn.start();
      return ofQueue(conf, yarn.getNodeReports(NodeState.RUNNING), queueShare(yarn, conf), maps);
    } catch (YarnException e) {
      LoggerFactory.getLogger(Capacities.class).warn("cannot list the cluster's nodes", e);
      return new Capacity(ASSUMED_NODES, ASSUMED_NODES, 1, 0, maps);
    }
  }

  /** The number of cores among which a small input should divide evenly. */
  static int coresToFill(Capacity capacity) {
    long maps = capacity.maps() == A_MAP_FOR_EACH_SPLIT ? 0 : capacity.maps();
    return (int) Math.max(maps, Math.max(capacity.cores(), capacity.masterCores()));
  }

  /** The most of the cluster that the queue may take. Only the capacity scheduler says. */
  private static OptionalDouble queueShare(YarnClient yarn, Configuration conf) {
    try {
      QueueInfo queue = yarn.getQueueInfo(conf.get(MRJobConfig.QUEUE_NAME, "default"));
      Map<String, QueueConfigurations> partitions =
          queue == null ? null : queue.getQueueConfigurations();
      QueueConfigurations limits = partitions == null ? null : partitions.get("");
      if (limits != null && limits.getAbsoluteMaxCapacity() > 0) {
        return OptionalDouble.of(limits.getAbsoluteMaxCapacity());
      }
    } catch (YarnException | IOException e) {
      // A placement rule may choose or create the queue at submission.
      LoggerFactory.getLogger(Capacities.class).debug("the queue is unknown", e);
    }
    return OptionalDouble.empty();
  }

  private static Capacity ofQueue(
      Configuration conf, List<NodeReport> nodes, OptionalDouble share, long maps) {
    int cores = Math.max(1, conf.getInt(MRJobConfig.MAP_CPU_VCORES, 1));
    long megabytes =
        Math.max(
            new JobConf(conf).getMemoryRequired(TaskType.MAP),
            conf.getInt(YarnConfiguration.RM_SCHEDULER_MINIMUM_ALLOCATION_MB, 1024));
    long containers = 0;
    long allCores = 0;
    int freeCores = 0;
    for (NodeReport node : nodes) {
      Resource whole = node.getCapability();
      containers += Math.min(whole.getMemorySize() / megabytes, whole.getVirtualCores() / cores);
      allCores += whole.getVirtualCores();
      int used = node.getUsed() == null ? 0 : node.getUsed().getVirtualCores();
      freeCores = Math.max(freeCores, whole.getVirtualCores() - used);
    }
    long forMaster = (masterMegabytes(conf) + megabytes - 1) / megabytes;
    // The fair scheduler never starts a master that is over half of its queue, whose size is
    // unknown.
    long offered = Math.min(freeCores, (long) (allCores * share.orElse(0) / 2));
    return new Capacity(
        Math.max(1, nodes.size()),
        (long) (containers * share.orElse(1)) - forMaster,
        cores,
        mayRunInMaster(conf, megabytes) ? masterCores(conf, offered) : 0,
        maps);
  }

  private static int masterMegabytes(Configuration conf) {
    return conf.getInt(MRJobConfig.MR_AM_VMEM_MB, MRJobConfig.DEFAULT_MR_AM_VMEM_MB);
  }

  /** Whether a task in the master would have all that the settings give the maps. */
  private static boolean mayRunInMaster(Configuration conf, long taskMegabytes) {
    if (taskMegabytes > masterMegabytes(conf)) {
      return false;
    } else if (!Settings.isDefault(conf, MRJobConfig.JOB_UBERTASK_ENABLE)) {
      return conf.getBoolean(MRJobConfig.JOB_UBERTASK_ENABLE, false);
    }
    List<String> masters =
        words(
            conf,
            MRJobConfig.MR_AM_COMMAND_OPTS,
            MRJobConfig.MR_AM_ADMIN_COMMAND_OPTS,
            MRJobConfig.MR_AM_ENV,
            MRJobConfig.AM_NODE_LABEL_EXP);
    return conf.getPropsWithPrefix(MRJobConfig.MAP_ENV + ".").isEmpty()
        && words(
                conf,
                MRJobConfig.MAP_JAVA_OPTS,
                "mapred.child.java.opts",
                MRJobConfig.MAP_ENV,
                "mapred.child.env",
                MRJobConfig.MAP_NODE_LABEL_EXP)
            .stream()
            .allMatch(word -> word.startsWith("-Xmx") || masters.contains(word));
  }

  /** The options and the variables in these settings. */
  private static List<String> words(Configuration conf, String... keys) {
    return Stream.of(keys)
        .map(conf::getRaw)
        .filter(Objects::nonNull)
        .flatMap(value -> Stream.of(value.split("[\\s,]+")))
        .filter(word -> !word.isEmpty())
        .toList();
  }

  private static long masterCores(Configuration conf, long offered) {
    if (!Settings.isDefault(conf, MRJobConfig.MR_AM_CPU_VCORES)) {
      return conf.getInt(MRJobConfig.MR_AM_CPU_VCORES, 1);
    }
    int allowed =
        conf.getInt(YarnConfiguration.RM_SCHEDULER_MAXIMUM_ALLOCATION_VCORES, MOST_MASTER_CORES);
    return Math.max(1, Math.min(offered, Math.min(allowed, MOST_MASTER_CORES)));
  }
}
