package io.ferrodoop.suite.support;

import java.nio.file.Path;
import java.util.List;

/** DuckDB, as an independent reader of Parquet. */
public final class DuckDb {
  private DuckDb() {}

  /** The rows of a query, in which PARTS stands for the parts of that output. */
  public static List<String> query(Path out, String sql) throws Exception {
    return Run.of(
            Cluster.variable("FERRODOOP_DUCKDB"),
            "-init",
            "/dev/null",
            "-list",
            "-noheader",
            "-nullvalue",
            "NULL",
            "-c",
            "SET autoinstall_known_extensions = false; "
                + sql.replace("PARTS", "'" + out + "/part-*.parquet'"))
        .succeeds()
        .out()
        .lines()
        .toList();
  }
}
