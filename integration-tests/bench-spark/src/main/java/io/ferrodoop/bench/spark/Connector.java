package io.ferrodoop.bench.spark;

import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Spark on all local cores, reading through the MongoDB connector. */
final class Connector {
  private Connector() {}

  static SparkSession session() {
    return SparkSession.builder()
        .master("local[" + Runtime.getRuntime().availableProcessors() + "]")
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.ui.enabled", false)
        .config("spark.log.level", "WARN")
        .config("spark.sql.shuffle.partitions", 1)
        .config("spark.sql.parquet.outputTimestampType", "TIMESTAMP_MILLIS")
        .getOrCreate();
  }

  /** The given schema spares the connector a sample, and becomes its projection. */
  static Dataset<Row> read(SparkSession spark, String uri, String schema) {
    return spark
        .read()
        .format("mongodb")
        .option("connection.uri", uri)
        .option("partitioner.options.partition.size", 128)
        .schema(schema)
        .load();
  }
}
