package io.ferrodoop.bench.spark;

import java.io.IOException;
import org.apache.spark.sql.SparkSession;

/**
 * Writes the orders as Parquet with the MongoDB Spark connector. Arguments: the collection's URI,
 * and the output folder.
 */
public final class ConnectorParquet {
  static final String ORDER =
      "_id string, customer string, status string, placed timestamp, total decimal(9,2),"
          + " items int, weight double, paid boolean,"
          + " address struct<street: string, city: string, zip: int>, tags array<string>";

  private ConnectorParquet() {}

  public static void main(String[] args) throws IOException {
    try (SparkSession spark = Connector.session()) {
      Connector.read(spark, args[0], ORDER)
          .write()
          .option("compression", "snappy")
          .parquet(args[1]);
    }
  }
}
