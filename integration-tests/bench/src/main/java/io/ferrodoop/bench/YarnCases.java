package io.ferrodoop.bench;

import io.ferrodoop.bench.Comparison.Heading;
import io.ferrodoop.bench.Comparison.Kind;
import io.ferrodoop.bench.Inputs.Input;
import io.ferrodoop.bench.Program.Role;
import io.ferrodoop.bench.Programs.Needs;
import io.ferrodoop.internal.mapreduce.ContainerOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The cases that run on HDFS and YARN. */
final class YarnCases {
  private static final String BASELINE = "io.ferrodoop.bench.baseline.";
  private static final String SHORT_LIVED_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC";

  private final Programs yarn;
  private final Inputs inputs;
  private final int rounds;

  YarnCases(Programs yarn, Inputs inputs, int rounds) {
    this.yarn = yarn;
    this.inputs = inputs;
    this.rounds = rounds;
  }

  /** An identity job with one map and one reducer. */
  Program empty() throws IOException {
    return yarn.empty(Storage.cluster().copyOf(inputs.tenLogLines()));
  }

  private Comparison compare(String title, String input, Program... programs) {
    return new Comparison(
        new Heading(title, input + ", on HDFS and YARN", Kind.YARN), rounds, List.of(programs));
  }

  /**
   * The settings with which a Java job has run fastest: a split for each core, a quick start for
   * the JVMs that do little, and a job under a block's size inside its master.
   */
  private Program best(Path folder, String main, String... arguments) throws IOException {
    long bytes;
    try (Stream<Path> files = Files.list(folder)) {
      bytes = files.mapToLong(file -> file.toFile().length()).sum();
    }
    List<String> line = new ArrayList<>();
    Stream.of(
            "mapreduce.input.fileinputformat.split.maxsize=" + (bytes / Programs.CORES + 1),
            "mapreduce.job.ubertask.enable=true",
            "yarn.app.mapreduce.am.resource.mb=2048",
            "yarn.app.mapreduce.am.command-opts=-Xmx1024m " + SHORT_LIVED_JVM,
            "mapred.child.java.opts=-XX:+UseSerialGC " + ContainerOptions.LATE_OPTIMIZATION,
            "baseline.reducers=1")
        .forEach(setting -> line.add("-D" + setting));
    line.addAll(List.of(arguments));
    Program job =
        yarn.job(
            "Tuned Java, best settings",
            Role.JAVA,
            Needs.NOTHING,
            BASELINE + main,
            line.toArray(String[]::new));
    return Programs.withClientOptions(job, SHORT_LIVED_JVM);
  }

  Comparison flow(String title, Input logs) throws IOException {
    String copy = Storage.cluster().copyOf(logs.folder());
    return compare(
        title,
        logs.description(),
        yarn.ferrodoop("flow", copy),
        yarn.job(
            "Tuned Java, 256 MB splits",
            Role.JAVA,
            Needs.NOTHING,
            BASELINE + "TunedFlow",
            "table",
            copy),
        best(logs.folder(), "TunedFlow", "table", copy));
  }

  Comparison table(String command, Input rows) throws IOException {
    String copy = Storage.cluster().copyOf(rows.folder());
    String buffer = "-Dmapreduce.task.io.sort.mb=" + (command.equals("sort") ? 600 : 100);
    return compare(
        command + "-yarn",
        rows.description(),
        Cases.ours(yarn, command, copy),
        best(rows.folder(), "TunedTable", buffer, command, copy));
  }

  Comparison tenLines() throws IOException {
    String copy = Storage.cluster().copyOf(inputs.tenLogLines());
    Program check =
        yarn.job("Tuned Java", Role.CHECK, Needs.NOTHING, BASELINE + "TunedFlow", "table", copy);
    return compare("ten-lines-yarn", "10 lines", empty(), yarn.ferrodoop("flow", copy), check);
  }

  /** A command on YARN, the same on the local runner with HDFS, and Hadoop's fixed cost. */
  Comparison transfer(String input, Result result, String command, String... arguments)
      throws IOException {
    String[] locally =
        Stream.concat(Stream.of("-Dmapreduce.framework.name=local"), Stream.of(arguments))
            .toArray(String[]::new);
    Comparison three =
        compare(
            command + "-yarn",
            input,
            yarn.ferrodoop(command, arguments),
            yarn.ferrodoop(command, locally).named("Ferrodoop, local runner"),
            empty());
    return new Comparison(three.heading(), rounds, three.programs(), result);
  }
}
