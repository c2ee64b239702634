package io.ferrodoop.cluster;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.hdfs.protocol.HdfsConstants.DatanodeReportType;
import org.apache.hadoop.mapreduce.v2.MiniMRYarnCluster;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.util.StringUtils;

/**
 * Runs HDFS and YARN until it is killed. It writes client settings to {@code conf/}, and then the
 * file {@code ready}.
 *
 * <p>Its arguments are the state folder, the folder that holds this module's build, the number of
 * nodes that will run in processes of their own, the tasks' further class path, and files of
 * further settings. With no such nodes, it runs one itself.
 */
public final class Cluster {
  private static final String[] YARN_ADDRESSES = {
    "yarn.resourcemanager.address",
    "yarn.resourcemanager.scheduler.address",
    "yarn.resourcemanager.resource-tracker.address",
    "yarn.resourcemanager.webapp.address",
    "mapreduce.jobhistory.address",
    "mapreduce.jobhistory.webapp.address"
  };

  private Cluster() {}

  public static void main(String[] args) {
    try {
      Configuration more = new Configuration(false);
      Stream.of(args).skip(4).map(org.apache.hadoop.fs.Path::new).forEach(more::addResource);
      start(Path.of(args[0]), Path.of(args[1]), Integer.parseInt(args[2]), args[3], more);
    } catch (Exception | LinkageError e) {
      System.err.println(StringUtils.stringifyException(e));
      // Half-started services have threads that would keep the JVM alive.
      System.exit(1);
    }
  }

  private static void start(Path state, Path build, int nodes, String libraries, Configuration more)
      throws Exception {
    Configuration core = new Configuration(false);
    // This substitutes our system properties, which the other JVMs lack.
    more.forEach(setting -> core.set(setting.getKey(), more.get(setting.getKey())));
    core.set("hadoop.tmp.dir", state.resolve("tmp").toString());
    core.setInt("dfs.replication", nodes > 1 ? 2 : 1);
    // Closing a file would often sleep for 400 ms.
    core.setInt("dfs.client.block.write.locateFollowingBlock.initial.delay.ms", 5);
    core.setInt("dfs.client.block.write.locateFollowingBlock.retries", 12);
    UserGroupInformation.setConfiguration(withDefaults(core));

    int ownNodes = nodes == 0 ? 1 : 0;
    MiniDFSCluster hdfs =
        new MiniDFSCluster.Builder(withDefaults(core), state.resolve("hdfs").toFile())
            .numDataNodes(ownNodes)
            .build();
    hdfs.waitActive();
    core.set("fs.defaultFS", "hdfs://127.0.0.1:" + hdfs.getNameNodePort());
    DistributedFileSystem files = hdfs.getFileSystem();
    files.mkdirs(files.getHomeDirectory());
    if (UserGroupInformation.isSecurityEnabled()) {
      for (String user : List.of("alice", "bob")) {
        org.apache.hadoop.fs.Path home = new org.apache.hadoop.fs.Path("/user", user);
        files.mkdirs(home);
        files.setOwner(home, user, "analysts");
      }
    }

    Configuration jobs = jobSettings(state, build, libraries);
    jobs.setInt("mapreduce.client.submit.file.replication", core.getInt("dfs.replication", 1));
    MiniMRYarnCluster yarn = new MiniMRYarnCluster("yarn", ownNodes);
    yarn.init(withDefaults(core, jobs, serverSettings()));
    yarn.start();
    for (String key : YARN_ADDRESSES) {
      jobs.set(key, yarn.getConfig().get(key));
    }

    // Hadoop loads each site file after its own defaults only, so the keys go into two each.
    write(core, state.resolve("conf/core-site.xml"));
    write(core, state.resolve("conf/hdfs-site.xml"));
    write(jobs, state.resolve("conf/mapred-site.xml"));
    write(jobs, state.resolve("conf/yarn-site.xml"));
    Configuration server = serverSettings();
    jobs.forEach(setting -> server.set(setting.getKey(), setting.getValue()));
    core.forEach(setting -> server.set(setting.getKey(), setting.getValue()));
    write(server, Files.createDirectory(state.resolve("node-conf")).resolve("yarn-site.xml"));
    Files.createFile(state.resolve("masters-ready"));
    while (files.getDataNodeStats(DatanodeReportType.LIVE).length < nodes
        || yarn.getResourceManager().getRMContext().getRMNodes().size() < nodes) {
      Thread.sleep(100);
    }
    Files.createFile(state.resolve("ready"));
  }

  /** The class path has Hadoop alone, so a job's classes can only come from the jar it submits. */
  private static Configuration jobSettings(Path state, Path build, String libraries) {
    Configuration conf = new Configuration(false);
    String classpath = state.resolve("conf") + "," + build.resolve("hadoop") + "/*" + libraries;
    String agent = "-javaagent:" + build.resolve("cluster.jar");
    if (UserGroupInformation.isSecurityEnabled()) {
      agent += " -Djava.security.krb5.conf=" + System.getProperty("java.security.krb5.conf");
      conf.set("mapreduce.admin.map.child.java.opts", agent);
      conf.set("mapreduce.admin.reduce.child.java.opts", agent);
    }
    conf.set("mapreduce.framework.name", "yarn");
    conf.set("yarn.application.classpath", classpath);
    conf.set("mapreduce.application.classpath", classpath);
    conf.set("yarn.app.mapreduce.am.staging-dir", "/tmp/staging");
    // Hadoop 3.3's master reflects into java.lang, and unlike later ones does not open it itself.
    conf.set(
        "yarn.app.mapreduce.am.admin-command-opts",
        "--add-opens=java.base/java.lang=ALL-UNNAMED " + agent);
    conf.setInt("yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms", 100);
    return conf;
  }

  private static Configuration serverSettings() {
    Configuration conf = new Configuration(false);
    conf.setBoolean("yarn.minicluster.control-resource-monitoring", true);
    conf.setBoolean("mapreduce.minicluster.control-resource-monitoring", true);
    conf.setBoolean("yarn.nodemanager.pmem-check-enabled", true);
    conf.setBoolean("yarn.nodemanager.vmem-check-enabled", true);
    // Left on, this makes the monitor leave every check to cgroups, which this cluster does not
    // use.
    conf.setBoolean("yarn.nodemanager.resource.memory.enforced", false);
    // Tasks on small inputs would end between two of the usual checks, which are 3 s apart.
    conf.setInt("yarn.nodemanager.container-monitor.interval-ms", 500);
    // An idle task reserves more address space than the default ratio of 2.1 allows.
    conf.setFloat("yarn.nodemanager.vmem-pmem-ratio", 4);
    conf.set("yarn.nodemanager.admin-env", "MALLOC_ARENA_MAX=4");
    // Room for one job's master and two tasks, beside the last job's master as it exits.
    conf.setInt("yarn.minicluster.yarn.nodemanager.resource.memory-mb", 6144);
    conf.setFloat("yarn.scheduler.capacity.maximum-am-resource-percent", 0.7f);
    conf.setInt("yarn.resourcemanager.nodemanagers.heartbeat-interval-ms", 100);
    conf.setInt(
        "yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage", 99);
    return conf;
  }

  private static Configuration withDefaults(Configuration... layers) {
    Configuration conf = new Configuration();
    for (Configuration layer : layers) {
      for (Map.Entry<String, String> setting : layer) {
        conf.set(setting.getKey(), setting.getValue());
      }
    }
    return conf;
  }

  private static void write(Configuration conf, Path file) throws IOException {
    try (OutputStream out = Files.newOutputStream(file)) {
      conf.writeXml(out);
    }
  }
}
