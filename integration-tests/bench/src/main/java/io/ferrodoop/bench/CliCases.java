package io.ferrodoop.bench;

import io.ferrodoop.bench.Comparison.Heading;
import io.ferrodoop.bench.Comparison.Kind;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** The comparisons of {@code ferrodoop cat} with Hadoop's shell, each on one file on HDFS. */
final class CliCases {
  private static final int FEW = 1000;

  private final Programs cluster;
  private final Data data;
  private final int shrink;
  private final int rounds;

  CliCases(Programs cluster, Data data, int shrink, int rounds) {
    this.cluster = cluster;
    this.data = data;
    this.shrink = shrink;
    this.rounds = rounds;
  }

  List<Comparison> all() throws IOException {
    int brief = Comparison.briefRounds(rounds);
    Path logs = data.logs(10_000_000 / shrink, 1, 1_000_000 / shrink, ".log");
    return List.of(
        cat("small text", data.totals(FEW), "-cat", brief),
        cat("large text", logs, "-cat", rounds),
        cat("small SequenceFile", data.flowBeans(FEW), "-text", brief),
        cat("large SequenceFile", data.flowBeans(23_000_000 / shrink), "-text", rounds));
  }

  private Comparison cat(String title, Path folder, String command, int runs) throws IOException {
    Path file = Data.onlyFile(folder);
    String copy = Storage.cluster().copyOf(folder) + "/" + file.getFileName();
    return new Comparison(
        new Heading(
            "cli: " + title, Inputs.describe("%,d bytes on HDFS", Files.size(file)), Kind.CLI),
        runs,
        List.of(cluster.cat(copy), cluster.shell(command, copy)),
        Result.PRINTED);
  }
}
