package io.ferrodoop.suite.reports;

import static org.assertj.core.api.Assertions.assertThat;

import io.ferrodoop.internal.CommandLine;
import io.ferrodoop.internal.Planner;
import io.ferrodoop.internal.mapreduce.LocalFailure;
import io.ferrodoop.jobs.Jobs;
import io.ferrodoop.suite.support.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapreduce.Job;

/** Runs commands on local files. */
final class Local {
  private Local() {}

  /** Runs a command without {@code --order-by} in this JVM, which saves starting another. */
  static Job job(Object... arguments) throws Exception {
    String[] words =
        Stream.of(arguments)
            .flatMap(it -> it instanceof Object[] all ? Stream.of(all) : Stream.of(it))
            .map(Object::toString)
            .toArray(String[]::new);
    CommandLine line = Planner.commandLine(words, System.out).orElseThrow();
    Configuration conf = new Configuration();
    for (int key = 0; key < line.settings().length; key += 2) {
      conf.set(line.settings()[key], line.settings()[key + 1]);
    }
    conf.set("fs.defaultFS", "file:///");
    conf.set("mapreduce.framework.name", "local");
    conf.setInt("mapreduce.client.completion.pollinterval", 5);
    var out = new org.apache.hadoop.fs.Path(line.out());
    String source = line.sources()[0];
    Job job =
        source.startsWith("mongodb:")
            ? Jobs.overCollections(words[0], conf, source, out)
            : Jobs.overFiles(words[0], conf, out, new org.apache.hadoop.fs.Path(source));
    job.getConfiguration().unset("mapreduce.job.jar");
    assertThat(job.waitForCompletion(false))
        .as(() -> String.join(" ", words) + ": " + LocalFailure.of(job.getJobID()))
        .isTrue();
    return job;
  }

  static long counter(Job job, String name) throws IOException {
    return job.getCounters().findCounter("Ferrodoop", name).getValue();
  }

  static Run cli(Object... arguments) throws Exception {
    return Run.withoutCluster("dist/ferrodoop", arguments);
  }

  /** Writes JSON Lines. Apostrophes stand for quotes. */
  static Path json(Path file, String... documents) throws IOException {
    return Files.write(file, Stream.of(documents).map(it -> it.replace('\'', '"')).toList());
  }

  /** The paths of all data files below a folder. */
  static List<String> files(Path folder) throws IOException {
    try (Stream<Path> all = Files.walk(folder)) {
      return all.filter(it -> it.getFileName().toString().startsWith("part-"))
          .map(it -> folder.relativize(it).toString())
          .sorted()
          .toList();
    }
  }
}
