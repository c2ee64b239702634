package io.ferrodoop.suite.support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A command that has ended. */
public record Run(int status, String out, String err) {
  public static final Path ROOT = Path.of(System.getProperty("project.root"));
  public static final Path JAR = ROOT.resolve("dist/ferrodoop.jar");
  public static final Path CLUSTER_JAR =
      ROOT.resolve("integration-tests/cluster/target/cluster.jar");
  public static final Path DATA = ROOT.resolve("integration-tests/data");

  /** The tests' JVMs live for seconds, and start sooner with these options. */
  private static final String QUICK_START = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC";

  private static Path classArchive;

  /** A command that is still running. */
  public record Started(Process process, Path outFile, Path errFile) {
    public String errSoFar() throws IOException {
      return new String(Files.readAllBytes(errFile), UTF_8);
    }

    public Run finish() throws IOException, InterruptedException {
      try {
        assertThat(process.waitFor(5, TimeUnit.MINUTES)).as("it ends: %s", errSoFar()).isTrue();
        return new Run(
            process.exitValue(), new String(Files.readAllBytes(outFile), UTF_8), errSoFar());
      } finally {
        process.destroyForcibly();
        Files.delete(outFile);
        Files.delete(errFile);
      }
    }
  }

  /** Starts a command in the checkout. An empty value removes that variable. */
  public static Started start(Map<String, String> variables, Object... command) throws IOException {
    ProcessBuilder builder = new ProcessBuilder(flat(command).toList()).directory(ROOT.toFile());
    builder.environment().put("HADOOP_CLIENT_OPTS", QUICK_START);
    builder.environment().putAll(variables);
    builder.environment().values().removeIf(String::isEmpty);
    Path out = Files.createTempFile("run", ".out");
    Path err = Files.createTempFile("run", ".err");
    return new Started(
        builder.redirectOutput(out.toFile()).redirectError(err.toFile()).start(), out, err);
  }

  public static Stream<String> flat(Object word) {
    return word instanceof Object[] words
        ? Stream.of(words).flatMap(Run::flat)
        : Stream.of(word.toString());
  }

  /** Runs a command with the cluster's settings. */
  public static Run of(Object... command) throws IOException, InterruptedException {
    return start(Map.of(), command).finish();
  }

  private static Run onThisMachine(String javaOptions, Object... command)
      throws IOException, InterruptedException {
    String options = "-Xcheck:jni " + QUICK_START + " " + javaOptions;
    return start(Map.of("HADOOP_CONF_DIR", "", "HADOOP_CLIENT_OPTS", options), command).finish();
  }

  /** Runs a command without them, and with JNI's checks on. */
  public static Run withoutCluster(Object... command) throws IOException, InterruptedException {
    return onThisMachine("", command);
  }

  /** The first run archives Hadoop's classes, which makes each later one start sooner. */
  public static Run local(Object... arguments) throws IOException, InterruptedException {
    synchronized (Run.class) {
      if (classArchive == null) {
        classArchive = ROOT.relativize(archiveClasses());
      }
    }
    String options = "-Xlog:cds*=off -XX:SharedArchiveFile=" + classArchive;
    return onThisMachine(options, "scripts/hadoop", "jar", JAR, arguments);
  }

  /**
   * Java refuses an archive that was made with a folder on the class path, so this has only jars.
   */
  private static Path archiveClasses() throws IOException, InterruptedException {
    Path folder = Files.createTempDirectory(ROOT.resolve("target"), "classes");
    Path archive = folder.resolve("hadoop.jsa");
    String jars = withoutCluster("scripts/hadoop", "classpath").out().split(":", 2)[0];
    Object[] job = {"flow", DATA.resolve("flow/same"), folder.resolve("out")};
    Object[] java = {
      "java", "-XX:+UseSerialGC", "-XX:ArchiveClassesAtExit=" + archive, "-cp", jars
    };
    withoutCluster(java, "org.apache.hadoop.util.RunJar", JAR, job);
    return archive;
  }

  public static Run yarn(Object... arguments) throws IOException, InterruptedException {
    Cluster.variable("HADOOP_CONF_DIR");
    return of("scripts/hadoop", "jar", JAR, arguments);
  }

  /** Runs a user's job from its own jar, with ours beside it. */
  public static Run example(String name, Object... arguments)
      throws IOException, InterruptedException {
    return start(Map.of("HADOOP_CLASSPATH", JAR.toString()), exampleCommand(name, arguments))
        .finish();
  }

  static Object[] exampleCommand(String name, Object... arguments) {
    Object[] jar = {"scripts/hadoop", "jar", "integration-tests/examples/target/examples.jar"};
    return new Object[] {
      jar, "io.ferrodoop.examples." + name, "-libjars", JAR, quickTasks(), arguments
    };
  }

  /** The options that make a job's master and tasks start sooner. */
  static String[] quickTasks() {
    return new String[] {
      "-Dyarn.app.mapreduce.am.command-opts=" + QUICK_START,
      "-Dmapred.child.java.opts=" + QUICK_START
    };
  }

  /** The options that halt a job's JVM before a change to HDFS. It needs {@link #CLUSTER_JAR}. */
  public static String[] haltBefore(String pattern, int skipped) {
    return new String[] {
      "-Dfs.hdfs.impl=io.ferrodoop.cluster.HaltingFileSystem",
      "-Dhalt.before=" + pattern,
      "-Dhalt.skip=" + skipped
    };
  }

  public Run succeeds() {
    assertThat(status).as("status, after:%n%s", err).isZero();
    assertThat(out + err).doesNotContain("WARNING");
    return this;
  }

  /** It ended with this status and one message, which has these parts. */
  public void fails(int expected, String... parts) {
    assertThat(status).as("status, after:%n%s", err).isEqualTo(expected);
    assertThat(
            err.lines()
                .filter(line -> !line.matches("[a-z-]+: (running as job_|[\\d,]+ records read).*")))
        .singleElement()
        .asString()
        .startsWith("ferrodoop: ")
        .contains(parts)
        .doesNotContain("Exception");
  }

  /** The ids of the YARN jobs that it started. */
  public List<String> jobs() {
    return jobsIn(err);
  }

  public static List<String> jobsIn(String output) {
    return Pattern.compile("running as (job_\\w+)")
        .matcher(output)
        .results()
        .map(found -> found.group(1))
        .toList();
  }

  /** Waits for something that is bound to happen. */
  public static void await(String what, Callable<Boolean> happened) throws Exception {
    Instant deadline = Instant.now().plusSeconds(120);
    while (!happened.call()) {
      assertThat(Instant.now()).as(what).isBefore(deadline);
      Thread.sleep(50);
    }
  }
}
