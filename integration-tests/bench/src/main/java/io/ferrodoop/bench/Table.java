package io.ferrodoop.bench;

import io.ferrodoop.bench.Comparison.Heading;
import io.ferrodoop.bench.Program.Role;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Collectors;

/** The rows of one comparison, and their Markdown, which is aligned to read in a terminal too. */
record Table(List<Row> rows) {
  static List<Table> group(List<Row> rows) {
    return rows.stream()
        .collect(Collectors.groupingBy(Row::heading, LinkedHashMap::new, Collectors.toList()))
        .values()
        .stream()
        .map(Table::new)
        .toList();
  }

  Heading heading() {
    return rows.get(0).heading();
  }

  /** Ferrodoop as it comes, which is the first of its rows; for the other roles, the fastest. */
  Optional<Row> of(Role role) {
    return rows.stream()
        .filter(row -> row.role() == role)
        .min(Comparator.comparingDouble(row -> role == Role.FERRODOOP ? 0 : row.figure()));
  }

  /** Whether it has Ferrodoop and something to rank it against. */
  boolean isContest() {
    return of(Role.FERRODOOP).isPresent() && of(Role.JAVA).or(() -> of(Role.PEER)).isPresent();
  }

  /**
   * How many times as fast as that program Ferrodoop is. A Mapper's CPU counts beyond an empty
   * job's.
   */
  double speedAgainst(Row other) {
    boolean isCpu = heading().kind() == Comparison.Kind.MAPPER;
    double fixed = isCpu ? of(Role.EMPTY).map(Row::figure).orElse(0.0) : 0;
    return (other.figure() - fixed) / (of(Role.FERRODOOP).orElseThrow().figure() - fixed);
  }

  String markdown() {
    Heading heading = heading();
    List<String> header =
        new ArrayList<>(
            List.of("Program", "Runs", "Wall s", "Ratio", "CPU s", "Ratio", "Peak MB", "Ratio"));
    if (heading.kind().hasMongod()) {
      header.addAll(List.of("mongod CPU s", "mongod's share"));
    }
    List<List<String>> cells = new ArrayList<>(List.of(header));
    List<Row> shown = rows.stream().filter(row -> row.role() != Role.CHECK).toList();
    for (Row row : shown) {
      Measurement first = shown.get(0).median();
      Measurement its = row.median();
      cells.add(
          List.of(
                  row.program(),
                  Integer.toString(row.runs()),
                  number(its.wall() < 0.1 ? "%.3f" : "%.2f", its.wall()),
                  number("%.2fx", its.wall() / first.wall()),
                  number("%.2f", its.cpu()),
                  number("%.2fx", its.cpu() / first.cpu()),
                  number("%.0f", its.peakMb()),
                  number("%.2fx", its.peakMb() / first.peakMb()),
                  number("%.2f", its.mongodCpu()),
                  number("%.0f%%", 100 * its.mongodCpu() / (its.mongodCpu() + its.cpu())))
              .subList(0, header.size()));
    }
    return "### %s\n\n%s.%s\n%s\n\n%s"
        .formatted(heading.title(), heading.input(), heading.kind().note, verdict(), grid(cells));
  }

  /** A row is saved only after its check, but with {@code --only} it may have had none to equal. */
  private String verdict() {
    boolean compared =
        rows.stream()
            .filter(row -> row.role() != Role.EMPTY && row.role() != Role.PART)
            .collect(Collectors.groupingBy(Row::question, Collectors.counting()))
            .values()
            .stream()
            .allMatch(programs -> programs > 1);
    return "Medians, with ratios to the first row. "
        + (compared ? "All results are equal." : "No other program has checked the result.");
  }

  /** The first table of the report: a line for each contest. */
  static String summary(List<Table> contests) {
    List<List<String>> cells = new ArrayList<>();
    cells.add(
        List.of("Case", "Input", "Ferrodoop", "Best Java", "Ratio", "Best peer", "Ratio", "Empty"));
    for (Table table : contests) {
      cells.add(
          List.of(
              "`" + table.heading().title() + "`",
              table.heading().input(),
              table.seconds(Role.FERRODOOP),
              table.seconds(Role.JAVA),
              table.ratio(Role.JAVA),
              table.of(Role.PEER).map(peer -> peer.program() + ": ").orElse("")
                  + table.seconds(Role.PEER),
              table.ratio(Role.PEER),
              table.seconds(Role.EMPTY)));
    }
    return grid(cells);
  }

  private String seconds(Role role) {
    String unit = heading().kind() == Comparison.Kind.MAPPER ? " s of CPU" : " s";
    return of(role)
        .map(row -> number(row.figure() < 0.1 ? "%.3f" : "%.1f", row.figure()) + unit)
        .orElse("");
  }

  private String ratio(Role role) {
    return of(role).map(row -> times(speedAgainst(row))).orElse("");
  }

  static String times(double ratio) {
    return number(ratio < 2 ? "%.2fx" : "%.1fx", ratio);
  }

  private static String number(String format, double value) {
    return Double.isFinite(value) ? String.format(Locale.ROOT, format, value) : "";
  }

  private static String grid(List<List<String>> cells) {
    int[] widths = new int[cells.get(0).size()];
    for (List<String> line : cells) {
      for (int column = 0; column < widths.length; column++) {
        widths[column] = Math.max(widths[column], line.get(column).length());
      }
    }
    StringBuilder text = new StringBuilder();
    for (int line = 0; line < cells.size(); line++) {
      for (int column = 0; column < widths.length; column++) {
        String cell = cells.get(line).get(column);
        text.append("| ").append(cell).append(" ".repeat(widths[column] - cell.length() + 1));
      }
      text.append("|\n");
      if (line == 0) {
        for (int width : widths) {
          text.append('|').append("-".repeat(width + 2));
        }
        text.append("|\n");
      }
    }
    return text.toString();
  }
}
