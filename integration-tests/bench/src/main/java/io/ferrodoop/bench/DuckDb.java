package io.ferrodoop.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ferrodoop.bench.Program.Role;
import java.io.IOException;

/** DuckDB, as a peer and as a reader of results. */
final class DuckDb {
  private static final String LOG_COLUMNS =
      "stamp: 'BIGINT', phone: 'BIGINT', mac: 'TEXT', ip: 'TEXT', site: 'TEXT', kind: 'TEXT',"
          + " sent: 'INT', received: 'INT', up: 'INT', down: 'INT', status: 'INT'";
  private static final String TOTALS_COLUMNS = "phone: 'BIGINT', up: 'INT', down: 'INT'";
  private static final String TABLE_COLUMNS =
      "who: 'TEXT', bytes: 'INT', a: 'TEXT', b: 'TEXT', c: 'TEXT', d: 'TEXT', e: 'TEXT',"
          + " f: 'TEXT', g: 'TEXT', h: 'TEXT', i: 'TEXT', j: 'TEXT'";
  private static final String SUMS =
      "SELECT phone, sum(up)::BIGINT, sum(down)::BIGINT, (sum(up) + sum(down))::BIGINT AS total"
          + " FROM %s GROUP BY phone ORDER BY ";

  private DuckDb() {}

  /**
   * DuckDB doing the work of a Ferrodoop command. It is told the layout and the types of all but
   * the wide table.
   */
  static Program doing(String command, String folder) throws IOException {
    String query =
        switch (command) {
          case "flow" -> SUMS.formatted(csv(folder, false, LOG_COLUMNS)) + "total DESC, phone";
          case "flow-sum" -> SUMS.formatted(csv(folder, false, LOG_COLUMNS)) + "phone";
          case "flow-sort" ->
              "SELECT *, up + down AS total FROM %s ORDER BY total DESC, phone"
                  .formatted(csv(folder, false, TOTALS_COLUMNS));
          case "aggregate" ->
              "SELECT who, count(*), sum(bytes)::BIGINT FROM %s GROUP BY who ORDER BY who"
                  .formatted(csv(folder, true, TABLE_COLUMNS));
          case "sort" ->
              "SELECT * FROM %s ORDER BY who".formatted(csv(folder, true, TABLE_COLUMNS));
          case "wide" ->
              "SELECT c100, count(*), sum(c199)::BIGINT FROM read_csv(%s) GROUP BY c100 ORDER BY c100"
                  .formatted(quoted(folder + "/[0-9]*"));
          default -> throw new IllegalArgumentException("there is no query for " + command);
        };
    return querying(query);
  }

  /** It writes the rows as tab-separated text. */
  static Program querying(String query) throws IOException {
    return new Program(
        "DuckDB " + answer("SELECT ltrim(version(), 'v')"),
        Role.PEER,
        out ->
            running(
                "SET threads = %d; COPY (%s) TO %s (FORMAT csv, DELIMITER '\t', HEADER false)"
                    .formatted(Programs.CORES, query, quoted(out))));
  }

  private static String csv(String folder, boolean header, String columns) {
    return "read_csv(%s, delim = '\t', quote = '', auto_detect = false, header = %b, columns = {%s})"
        .formatted(quoted(folder + "/[0-9]*"), header, columns);
  }

  static String quoted(String text) {
    return "'" + text.replace("'", "''") + "'";
  }

  /** What a query prints. */
  static String answer(String sql) throws IOException {
    Process process = running(sql).redirectErrorStream(true).start();
    String printed = new String(process.getInputStream().readAllBytes(), UTF_8).strip();
    if (process.onExit().join().exitValue() != 0) {
      throw new IOException(sql + " failed:\n" + printed);
    }
    return printed;
  }

  private static ProcessBuilder running(String sql) {
    return new ProcessBuilder(
        System.getenv("FERRODOOP_DUCKDB"), "-init", "/dev/null", "-list", "-noheader", "-c", sql);
  }
}
