package io.ferrodoop.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * Runs cases, saves their figures, and writes the report of all that are saved. Arguments: the
 * checkout; how many times smaller than in full the inputs are; the text that a program's name must
 * hold for it to run; the folder of another build to time too, or nothing; and the cases.
 */
public final class Bench {
  private final Path work;
  private final Path results;
  private final String only;
  private final String otherDist;
  private final Path root;
  private final int shrink;

  private Bench(Path root, int shrink, String only, String otherDist) throws IOException {
    this.work = root.resolve("target/bench");
    this.results = Files.createDirectories(work.resolve(shrink == 1 ? "full" : "1-in-" + shrink));
    this.only = only;
    this.otherDist = otherDist;
    this.root = root;
    this.shrink = shrink;
  }

  public static void main(String[] args) throws InterruptedException {
    List<String> names = List.of(args).subList(4, args.length);
    try {
      Bench bench = new Bench(Path.of(args[0]), Integer.parseInt(args[1]), args[2], args[3]);
      for (String name : names) {
        bench.run(name);
        bench.report();
      }
      System.out.println("The report and its chart are in " + bench.results + "\n");
    } catch (IOException e) {
      System.err.println("bench: " + e.getMessage());
      System.exit(1);
    }
  }

  private Path file(String name) {
    return results.resolve(name + ".tsv");
  }

  private void run(String name) throws IOException, InterruptedException {
    boolean member = name.equals("age-count-set") || name.startsWith("sync-");
    Mongod mongod = new Mongod(System.getenv(member ? "FERRODOOP_MEMBER" : "MONGODB_URI"), member);
    Cases cases =
        new Cases(root, new Data(work.resolve("data")), mongod, shrink, shrink == 1 ? 3 : 1);
    List<Row> saved = Row.load(file(name));
    List<Row> rows = new ArrayList<>();
    for (Comparison comparison : cases.named(name)) {
      Comparison timed =
          otherDist.isEmpty()
              ? comparison
              : comparison.against(root.resolve("dist"), Path.of(otherDist));
      List<Row> table = new Runner(timed, mongod, work).run(only, saved);
      if (!table.isEmpty()) {
        System.out.println(new Table(table).markdown());
      }
      rows.addAll(table);
    }
    if (!only.isEmpty()) {
      System.out.println("Rows without \"" + only + "\" in their names are from earlier runs.\n");
    }
    Row.save(rows, file(name));
  }

  private void report() throws IOException {
    List<Table> tables = new ArrayList<>();
    for (String name : Cases.NAMES) {
      tables.addAll(Table.group(Row.load(file(name))));
    }
    List<Table> contests = tables.stream().filter(Table::isContest).toList();
    List<String> parts = new ArrayList<>(List.of(Table.summary(contests)));
    tables.forEach(table -> parts.add(table.markdown()));
    Files.writeString(results.resolve("report.md"), String.join("\n", parts));
    Files.writeString(results.resolve("chart.svg"), Chart.of(contests));
  }
}
