package io.ferrodoop.suite.support;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.hadoop.conf.Configuration;

/**
 * A cluster with options, for one test class. Hadoop has one login for a JVM, and the tests' JVM
 * has none, so everything reaches this cluster through a command.
 */
public final class OwnCluster implements AutoCloseable {
  public final Path state;
  private final Map<String, String> variables = new HashMap<>();

  public OwnCluster(Path folder, String options) throws Exception {
    state = folder.resolve("cluster");
    variables.put("FERRODOOP_CLUSTER_DIR", state.toString());
    run("scripts/cluster", "start", options.split(" ", -1)).succeeds();
    String exported = run("bash", "-c", "eval \"$(scripts/cluster env)\"; env -0").succeeds().out();
    for (String variable : exported.split("\0", -1)) {
      if (variable.matches("(?s)(HADOOP|KRB5|MONGODB)[A-Z_]*=.*")) {
        variables.put(variable.split("=", 2)[0], variable.split("=", 2)[1]);
      }
    }
    variables.merge(
        "HADOOP_CLASSPATH", Run.JAR + ":" + Run.CLUSTER_JAR, (old, more) -> old + ":" + more);
  }

  public void startDeadNodes() throws Exception {
    run("scripts/cluster", "start").succeeds();
  }

  public String variable(String name) {
    return variables.get(name);
  }

  /** A value of its {@code core-site.xml}. */
  public String setting(String key) {
    Configuration conf = new Configuration(false);
    conf.addResource(new org.apache.hadoop.fs.Path(state + "/conf/core-site.xml"));
    return conf.get(key);
  }

  /** Starts a command as alice, with these variables changed. */
  public Run.Started start(Map<String, String> changed, Object... command) throws IOException {
    Map<String, String> all = new HashMap<>(variables);
    all.putAll(changed);
    return Run.start(all, command);
  }

  public Run run(Object... command) throws Exception {
    return start(Map.of(), command).finish();
  }

  public Run.Started startJob(Object command, Object... arguments) throws IOException {
    return start(Map.of(), "scripts/hadoop", "jar", Run.JAR, command, Run.quickTasks(), arguments);
  }

  /** Starts a user's job from its own jar. */
  public Run.Started startExample(String name, Object... arguments) throws IOException {
    return start(Map.of(), Run.exampleCommand(name, arguments));
  }

  public Run job(Object command, Object... arguments) throws Exception {
    return startJob(command, arguments).finish();
  }

  /** Runs lines of the cluster's {@code Shell} as this user, and returns what they print. */
  public String shell(String user, String... lines) throws Exception {
    Map<String, String> ticket = Map.of("KRB5CCNAME", state + "/kdc/" + user + ".ticket");
    Run run =
        start(ticket, "scripts/hadoop", "jar", Run.CLUSTER_JAR, "io.ferrodoop.cluster.Shell", lines)
            .finish();
    assertThat(run.status()).as("status, after:%n%s", run.err()).isZero();
    return run.out();
  }

  /** Kills a server, such as {@code DataNode-2}. */
  public void kill(String server) throws IOException {
    kill(state.resolve(server + ".pid"));
  }

  /** Kills the process that a file names. A container's is a shell, whose child goes too. */
  private static void kill(Path idFile) throws IOException {
    ProcessHandle process =
        ProcessHandle.of(Long.parseLong(Files.readString(idFile).trim())).orElseThrow();
    boolean isContainer = idFile.getFileName().toString().startsWith("container");
    if (isContainer) {
      process.descendants().forEach(ProcessHandle::destroyForcibly);
    }
    process.destroyForcibly();
  }

  /** Kills a job's first master. */
  public void killMaster(String job) throws IOException {
    String name = job.replace("job", "container") + "_01_000001.pid";
    kill(files().stream().filter(file -> file.endsWith(name)).findAny().orElseThrow());
  }

  /** The files of all of its servers. */
  public List<Path> files() {
    return Folders.files(state);
  }

  /** The log of one of a job's masters, from 1. It is empty until that has started. */
  public String masterLog(String job, int attempt) throws IOException {
    String container = "%s_%02d_000001".formatted(job.replace("job", "container"), attempt);
    Optional<Path> log =
        files().stream().filter(it -> it.endsWith(container + "/syslog")).findAny();
    return log.isPresent() ? Files.readString(log.get()) : "";
  }

  @Override
  public void close() throws IOException {
    try {
      Run.start(variables, "scripts/cluster", "stop").finish().succeeds();
    } catch (InterruptedException e) {
      throw new IOException(e);
    }
  }
}
