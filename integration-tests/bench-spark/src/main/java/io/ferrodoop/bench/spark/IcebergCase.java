package io.ferrodoop.bench.spark;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.spark.api.java.function.VoidFunction2;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.Trigger;

/**
 * Spark 3.5 with Iceberg's runtime. Arguments: {@code merge}, the orders' URI, the second at which
 * their changes start, and the table's folder; or {@code iceberg} or {@code parquet}, the folder to
 * read, and the file for the result.
 */
public final class IcebergCase {
  private static final String COLUMNS =
      "_id, customer, status, placed, total, items, weight, paid, address, tags";

  private IcebergCase() {}

  private static void merge(SparkSession spark, String uri, String start, Path table)
      throws Exception {
    String name = table.getFileName().toString();
    String merge =
        """
        MERGE INTO lake.`%s` t USING (
          SELECT documentKey._id id, max_by(fullDocument, _id._data) d FROM global_temp.events GROUP BY 1) e
        ON t._id = e.id
        WHEN MATCHED AND e.d IS NULL THEN DELETE
        WHEN MATCHED THEN UPDATE SET %s
        WHEN NOT MATCHED AND e.d IS NOT NULL THEN INSERT (%s, _ferrodoop_key) VALUES (%s, NULL)\
        """
            .formatted(
                name,
                COLUMNS.replaceAll("\\w+", "$0 = e.d.$0"),
                COLUMNS,
                COLUMNS.replaceAll("\\w+", "e.d.$0"));
    spark.sql(
        "ALTER TABLE lake.`"
            + name
            + "` SET TBLPROPERTIES ('write.merge.mode' = 'merge-on-read', 'write.parquet.compression-codec' = 'snappy')");
    VoidFunction2<Dataset<Row>, Long> apply =
        (events, batch) -> {
          // A merge reads its source more than once.
          events.persist().createOrReplaceGlobalTempView("events");
          spark.sql(merge);
          events.unpersist();
        };
    spark
        .readStream()
        .format("mongodb")
        .options(
            Map.of(
                "connection.uri",
                uri,
                "change.stream.lookup.full.document",
                "updateLookup",
                "change.stream.startup.mode",
                "timestamp",
                "change.stream.startup.mode.timestamp.start.at.operation.time",
                start))
        .schema(
            "_id struct<_data: string>, documentKey struct<_id: string>, fullDocument struct<"
                + ConnectorParquet.ORDER
                + ">")
        .load()
        .writeStream()
        .foreachBatch(apply)
        .trigger(Trigger.AvailableNow())
        .start()
        .awaitTermination();
  }

  /** Times the last of three scans of every column. */
  private static void read(SparkSession spark, String format, String folder, Path out)
      throws Exception {
    long start = 0;
    for (int scan = 0; scan < 3; scan++) {
      start = System.nanoTime();
      Dataset<Row> rows = spark.read().format(format).load(folder);
      String hash = "sum(hash(" + COLUMNS + "))";
      Files.writeString(out, rows.selectExpr("count(*)", hash).collectAsList().toString());
    }
    System.out.println("timed " + (System.nanoTime() - start) / 1e9);
  }

  public static void main(String[] args) throws Exception {
    Path out = Path.of(args[args.length - 1]);
    int cores = Runtime.getRuntime().availableProcessors();
    System.getProperties()
        .putAll(
            Map.of(
                "spark.master", "local[" + cores + "]",
                "spark.driver.host", "127.0.0.1",
                "spark.ui.enabled", "false",
                "spark.log.level", "WARN",
                "spark.sql.shuffle.partitions", "" + cores,
                "spark.sql.extensions",
                    "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
                "spark.sql.catalog.lake", "org.apache.iceberg.spark.SparkCatalog",
                "spark.sql.catalog.lake.type", "hadoop",
                "spark.sql.catalog.lake.warehouse", "file:" + out.getParent()));
    // A table that is read by its path goes through this catalog, which would need Hive.
    for (String key : new String[] {"", ".type", ".warehouse"}) {
      System.setProperty(
          "spark.sql.catalog.default_iceberg" + key,
          System.getProperty("spark.sql.catalog.lake" + key));
    }
    try (SparkSession spark = SparkSession.builder().getOrCreate()) {
      if (args[0].equals("merge")) {
        merge(spark, args[1], args[2], out);
      } else {
        read(spark, args[0], args[1], out);
      }
    }
  }
}
