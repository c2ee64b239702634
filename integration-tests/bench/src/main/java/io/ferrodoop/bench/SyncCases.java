package io.ferrodoop.bench;

import io.ferrodoop.bench.Comparison.Heading;
import io.ferrodoop.bench.Comparison.Kind;
import io.ferrodoop.bench.Program.Role;
import io.ferrodoop.bench.Programs.Needs;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * The cases of {@code sync}. Each changes its collection, so it is prepared just before it runs.
 */
final class SyncCases {
  private static final String TOTALS =
      """
      import sys, pyarrow.compute, pyiceberg.table
      rows = pyiceberg.table.StaticTable.from_metadata(sys.argv[1]).scan(selected_fields=("items",)).to_arrow()
      print(len(rows), pyarrow.compute.sum(rows["items"]))
      """;

  private final Path root;
  private final Programs local;
  private final Mongod mongod;
  private final int shrink;
  private final int rounds;
  private final String table;
  private final String saved;

  SyncCases(Path root, Programs local, Mongod mongod, int shrink, int rounds) {
    this.root = root;
    this.local = local;
    this.mongod = mongod;
    this.shrink = shrink;
    this.rounds = rounds;
    table = root + "/target/bench/lake/orders";
    saved = root + "/target/bench/lake/saved";
  }

  /** Returns what it prints. */
  private static String run(ProcessBuilder command) throws IOException {
    Process process = command.redirectErrorStream(true).start();
    String printed = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    if (process.onExit().join().exitValue() != 0) {
      throw new IOException(String.join(" ", command.command()) + " failed:\n" + printed);
    }
    return printed.strip();
  }

  /** A table's files never change, so links are as good as copies. */
  private static void copy(String from, String to) throws IOException {
    run(new ProcessBuilder("rm", "-rf", to));
    run(new ProcessBuilder("cp", "-al", from, to));
  }

  private void loadTable(String uri) throws IOException {
    run(new ProcessBuilder("rm", "-rf", table));
    run(local.ferrodoop("sync", uri).launch().apply(table));
  }

  Comparison load() throws IOException, InterruptedException {
    int count = 10_000_000 / shrink;
    String uri = mongod.changingOrders(count);
    return new Comparison(
        new Heading("sync: the first load", Inputs.describe("%,d orders", count), Kind.MONGODB),
        rounds,
        List.of(
            local.ferrodoop("sync", uri),
            local.ferrodoop("export", "--format", "parquet", uri).named("Ferrodoop's export")),
        (storage, out) -> Exports.ofParquet(out + "/**", TransferCases.ORDER_COLUMNS));
  }

  /** Each run starts from the table as it was before the changes. pyiceberg checks its totals. */
  Comparison changes(int orders, int events, boolean withPeers)
      throws IOException, InterruptedException {
    int count = orders / shrink;
    int changes = Math.max(events / shrink, 10);
    String uri = mongod.changingOrders(count);
    loadTable(uri);
    copy(table, saved);
    String start = Long.toString(mongod.changeOrders(count, changes));
    String totals = mongod.totals(count);
    List<Program> programs = new ArrayList<>(List.of(local.ferrodoop("sync", uri)));
    if (withPeers) {
      for (String lookup : List.of("default", "updateLookup")) {
        programs.add(
            new Program(
                "Only draining the stream, with fullDocument=" + lookup,
                Role.PART,
                out ->
                    new ProcessBuilder(
                        System.getProperty("java.home") + "/bin/java",
                        "-cp",
                        root + "/" + Programs.OWN_JAR + ":" + root + "/" + Needs.DRIVER.jars,
                        "io.ferrodoop.bench.baseline.DrainChanges",
                        uri,
                        start,
                        "" + changes,
                        lookup)));
      }
      programs.add(
          onSpark("MongoDB Spark connector and MERGE INTO", Role.PEER, "merge", uri, start));
    }
    Result result =
        new Result() {
          @Override
          public String clear(Storage storage) throws IOException {
            copy(saved, table);
            return table;
          }

          @Override
          public String digest(Storage storage, String out) throws IOException {
            ProcessBuilder python = new ProcessBuilder("python3", "-c", TOTALS, out);
            python.environment().put("PYTHONPATH", System.getenv("FERRODOOP_PYICEBERG"));
            String found = run(python);
            if (!found.equals(totals)) {
              throw new IOException(
                  out + " has the totals " + found + ", and the collection " + totals);
            }
            return found;
          }
        };
    String title = Inputs.describe("sync: %,d changes to %,d orders", changes, count);
    return new Comparison(
        new Heading(title, "80% updates, 10% inserts and 10% deletes", Kind.MONGODB),
        rounds,
        programs,
        result);
  }

  /** Spark scans a table that has had 100 runs, and a fresh export. */
  Comparison aged() throws IOException, InterruptedException {
    int count = 1_000_000 / shrink;
    String uri = mongod.changingOrders(count);
    loadTable(uri);
    for (int run = 0; run < 100; run++) {
      mongod.changeOrders(count, Math.max(count / 500, 10));
      run(local.ferrodoop("sync", uri).launch().apply(table));
    }
    run(local.ferrodoop("export", "--format", "parquet", "--overwrite", uri).launch().apply(saved));
    return new Comparison(
        new Heading(
            "sync: a scan after 100 runs",
            Inputs.describe("%,d orders, of which each run changed 0.2%%", count),
            Kind.SPARK),
        rounds,
        List.of(
            onSpark("The table", Role.FERRODOOP, "iceberg", table),
            onSpark("A fresh export", Role.FERRODOOP, "parquet", saved)));
  }

  /** Iceberg has no runtime for Spark 4.3. */
  private Program onSpark(String name, Role role, String... arguments) {
    String modules = root + "/integration-tests/";
    return new Program(
        name,
        role,
        out -> {
          ProcessBuilder process =
              new ProcessBuilder(
                  System.getenv("FERRODOOP_JDK_17") + "/bin/java",
                  "--add-opens=java.base/java.nio=ALL-UNNAMED",
                  "--add-opens=java.base/sun.nio.ch=ALL-UNNAMED",
                  "--add-opens=java.base/sun.util.calendar=ALL-UNNAMED",
                  "-XX:+UseParallelGC",
                  "-cp",
                  String.join(
                      ":" + modules,
                      modules + "bench-spark/target/bench-spark.jar",
                      "bench-spark/target/spark-3/*",
                      "spark-3/target/dependency/*"),
                  "io.ferrodoop.bench.spark.IcebergCase");
          process.command().addAll(List.of(arguments));
          process.command().add(out);
          return process;
        });
  }
}
