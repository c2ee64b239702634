package io.ferrodoop.spark;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.spark.sql.SparkSession;

/** Runs a CREATE TABLE for a partitioned folder, and prints the table's rows as JSON. */
public final class PrintTable {
  private PrintTable() {}

  public static void main(String[] args) throws IOException {
    Path warehouse = Files.createTempDirectory("warehouse");
    try (SparkSession spark =
        SparkSession.builder()
            .config("spark.sql.warehouse.dir", warehouse.toString())
            .getOrCreate()) {
      spark.sql(args[0]);
      String table = spark.catalog().listTables().first().name();
      spark.sql("MSCK REPAIR TABLE " + table);
      spark.table(table).toJSON().collectAsList().forEach(System.out::println);
    } finally {
      Files.delete(warehouse);
    }
  }
}
