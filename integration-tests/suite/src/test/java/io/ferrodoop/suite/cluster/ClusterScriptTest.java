package io.ferrodoop.suite.cluster;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.ferrodoop.io.FlowBean;
import io.ferrodoop.suite.support.Cluster;
import io.ferrodoop.suite.support.Run;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.mapreduce.Job;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What scripts/cluster promises. */
class ClusterScriptTest {
  private static List<ProcessHandle> processesOf(Path state) {
    return ProcessHandle.allProcesses()
        .filter(process -> read(process, "cmdline").contains(state + "/"))
        .toList();
  }

  private static String read(ProcessHandle process, String file) {
    try {
      return Files.readString(Path.of("/proc/" + process.pid(), file), ISO_8859_1);
    } catch (IOException exited) {
      return "";
    }
  }

  /** The addresses that the process listens on, as the kernel writes them. */
  private static List<String> listening(ProcessHandle process) throws IOException {
    Set<String> open = new HashSet<>();
    for (File descriptor : new File("/proc/" + process.pid() + "/fd").listFiles()) {
      try {
        open.add(Files.readSymbolicLink(descriptor.toPath()).toString());
      } catch (java.nio.file.NoSuchFileException closed) {
        // It was closed after the listing, so it is no listener.
      }
    }
    return (read(process, "net/tcp") + read(process, "net/tcp6"))
        .lines()
        .map(line -> line.trim().split(" +", -1))
        .filter(row -> row[3].equals("0A") && open.contains("socket:[" + row[9] + "]"))
        .map(row -> row[1])
        .toList();
  }

  @Test
  void listensOnLoopbackAndStopsEveryProcessInMidJob(@TempDir Path folder) throws Exception {
    Path state = folder.resolve("cluster");
    Map<String, String> own =
        Map.of("FERRODOOP_CLUSTER_DIR", state.toString(), "HADOOP_CONF_DIR", state + "/conf");
    Run.Started job = null;
    try {
      Run.start(own, "scripts/cluster", "start").finish().succeeds();
      job =
          Run.start(
              own,
              "scripts/hadoop",
              "jar",
              Run.JAR,
              "flow",
              "-Dmapreduce.job.ubertask.enable=false",
              "file:" + Run.DATA.resolve("flow/same"),
              "out");
      Run.await(
          "a task runs",
          () ->
              processesOf(state).stream()
                  .anyMatch(process -> read(process, "cmdline").contains("YarnChild")));
      List<String> addresses = new ArrayList<>();
      for (ProcessHandle process : processesOf(state)) {
        addresses.addAll(listening(process));
      }
      assertThat(addresses)
          .hasSizeGreaterThan(15)
          .allMatch(address -> address.contains("0100007F:"));
    } finally {
      if (job != null) {
        job.process().destroyForcibly();
        job.finish();
      }
      Run.start(own, "scripts/cluster", "stop").finish().succeeds();
    }
    Run.await("no process is left", () -> processesOf(state).isEmpty());
    assertThat(Run.start(own, "scripts/cluster", "status").finish().status()).isEqualTo(1);
  }

  @Test
  @Tag("full")
  void aContainerOverItsMemoryIsKilled() throws Exception {
    Run.yarn(
            "flow-sum",
            "-Dmapreduce.map.java.opts=-Xms2200m -Xmx2200m -XX:+AlwaysPreTouch -XX:CompressedClassSpaceSize=64m",
            "-Dmapreduce.map.maxattempts=1",
            "-Dmapreduce.map.memory.mb=1024",
            "file:" + Run.DATA.resolve("flow/same"),
            Cluster.newFolder() + "/out")
        .fails(1, "beyond the 'PHYSICAL' memory limit");
  }

  @Test
  void onlyASubmittedJarCanSupplyOurClasses() throws Exception {
    String classpath = Cluster.conf().get("mapreduce.application.classpath").replace(',', ':');
    Path javap = Path.of(System.getProperty("java.home"), "bin/javap");
    Run.of(javap, "-cp", classpath, Job.class.getName()).succeeds();
    assertThat(Run.of(javap, "-cp", classpath, FlowBean.class.getName()).err())
        .contains("class not found");
  }
}
