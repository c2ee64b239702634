package io.ferrodoop.bench.spark;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.spark.sql.SparkSession;

/** Writes the rows of a query as tab-separated text. Arguments: the query, and the file. */
public final class Query {
  private Query() {}

  public static void main(String[] args) throws IOException {
    try (SparkSession spark = Connector.session()) {
      spark.conf().set("spark.sql.session.timeZone", "Europe/Berlin");
      spark.conf().set("spark.sql.datetime.java8API.enabled", true);
      spark.conf().set("spark.sql.shuffle.partitions", Runtime.getRuntime().availableProcessors());
      Files.write(
          Path.of(args[1]),
          spark.sql(args[0]).collectAsList().stream().map(row -> row.mkString("\t")).toList());
    }
  }
}
