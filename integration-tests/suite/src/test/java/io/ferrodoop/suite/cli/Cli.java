package io.ferrodoop.suite.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.ferrodoop.internal.CommandLine;
import io.ferrodoop.internal.Planner;
import io.ferrodoop.internal.Settings;
import io.ferrodoop.jobs.Jobs;
import io.ferrodoop.suite.support.Cluster;
import io.ferrodoop.suite.support.Run;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.security.Credentials;
import org.bson.Document;

/** The real binary, and outputs on HDFS for it to look at. */
final class Cli {
  static final String BINARY = "dist/ferrodoop";

  private Cli() {}

  static Run run(Object... arguments) throws Exception {
    return Run.of(BINARY, arguments);
  }

  static String out(Object... arguments) throws Exception {
    return run(arguments).succeeds().out();
  }

  static List<Document> json(Object... arguments) throws Exception {
    return out(arguments, "--json").lines().map(Document::parse).toList();
  }

  /** All that a shell's command sends to a terminal of 80 columns. */
  static Run onTerminal(Object... words) throws Exception {
    String line = Stream.of(words).map(Object::toString).collect(Collectors.joining(" "));
    Run run =
        Run.start(
                Map.of("TERM", "xterm", "SHELL", "/bin/sh", "NO_COLOR", ""),
                "script",
                "-qec",
                "stty cols 80 rows 24; " + line,
                "/dev/null")
            .finish();
    return new Run(run.status(), run.out().replace("\r\n", "\n"), run.err());
  }

  /** The lines that stay on the screen, without their styles and the progress that was erased. */
  static List<String> screen(Object... arguments) throws Exception {
    String line = Stream.of(arguments).map(Object::toString).collect(Collectors.joining(" "));
    String sent = onTerminal(BINARY, line).succeeds().out();
    return sent.replaceAll("(?s).*\033\\[2K", "").replaceAll("\033\\[[01]m", "").lines().toList();
  }

  static Path file(String name, String content) throws IOException {
    return Cluster.put(new Path(Cluster.newFolder(), name), content.getBytes(UTF_8));
  }

  static Path newOutput() throws IOException {
    return Cluster.hdfs().makeQualified(new Path(Cluster.newFolder(), "out"));
  }

  static List<Path> parts(Path out) throws IOException {
    return Stream.of(Cluster.hdfs().globStatus(new Path(out, "part-*")))
        .map(FileStatus::getPath)
        .toList();
  }

  /** Runs a command of the jar on the local runner, in this JVM unless it has two jobs. */
  static Path job(String command, Object source, String... more) throws Exception {
    Path out = newOutput();
    Object from = source instanceof Path path ? Cluster.hdfs().makeQualified(path) : source;
    String[] words =
        Stream.of(command.split(" "), more, new String[] {from.toString(), out.toString()})
            .flatMap(Stream::of)
            .toArray(String[]::new);
    CommandLine line = Planner.commandLine(words, System.out).orElseThrow();
    Configuration conf = Cluster.conf();
    for (int key = 0; key < line.settings().length; key += 2) {
      conf.set(line.settings()[key], line.settings()[key + 1]);
    }
    if (Planner.stages(words, Settings.of(conf, new Credentials()), false).size() > 1) {
      Run.local((Object) words).succeeds();
      return out;
    }
    conf.set("mapreduce.framework.name", "local");
    conf.setInt("mapreduce.client.completion.pollinterval", 10);
    conf.setInt("mapreduce.task.io.sort.mb", 4);
    Job job =
        from instanceof Path path
            ? Jobs.overFiles(words[0], conf, out, path)
            : Jobs.overCollections(words[0], conf, from.toString(), out);
    // Its classes are here already, and a copy of the jar would take most of the time.
    job.getConfiguration().unset("mapreduce.job.jar");
    assertThat(job.waitForCompletion(false)).as(command).isTrue();
    return out;
  }
}
