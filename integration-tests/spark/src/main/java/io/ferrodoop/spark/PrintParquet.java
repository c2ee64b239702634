package io.ferrodoop.spark;

import java.io.IOException;
import org.apache.spark.sql.SparkSession;

/** Prints the rows of a folder of Parquet as JSON, read with Spark's default settings. */
public final class PrintParquet {
  private PrintParquet() {}

  public static void main(String[] args) throws IOException {
    try (SparkSession spark = SparkSession.builder().getOrCreate()) {
      spark.read().parquet(args[0]).toJSON().collectAsList().forEach(System.out::println);
    }
  }
}
