package io.ferrodoop.bench.spark;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * Times one piece of work through a source, once Spark has started and run a small query.
 * Arguments: the format, the work, the orders' URI or their number, and where the result goes.
 */
public final class SqlCase {
  private static final String TOTALS =
      "SELECT address.city, count(*), sum(total) FROM orders WHERE status = 'shipped' GROUP BY 1 ORDER BY 1";
  private static final String ONE_CUSTOMER =
      "SELECT _id, total FROM orders WHERE customer = 'u1234@example.com' ORDER BY 1";
  private static final String NEW_ORDERS =
      """
      SELECT id _id, concat('u', id * 7919 % 1000000, '@example.com') customer, 'shipped' status,
        timestamp_millis(1700000000000 + id) placed, CAST(id % 100000 / 100 AS decimal(9,2)) total,
        CAST(id % 20 AS int) items, id % 3000 / 100 weight, id % 10 > 0 paid,
        named_struct('street', concat(id % 200, ' Long Road'), 'city', 'Lisbon', 'zip', CAST(id % 90000 AS int)) address,
        array('gift', 'bulk') tags
      FROM numbers\
      """;

  private SqlCase() {}

  /** The official connector gets the options that make it fastest, and Ferrodoop gets none. */
  private static Dataset<Row> read(SparkSession spark, String format, String work, String uri) {
    Map<String, String> tuning =
        work.equals("index")
            ? Map.of(
                "partitioner",
                "com.mongodb.spark.sql.connector.read.partitioner.SinglePartitionPartitioner")
            : Map.of("partitioner.options.partition.size", "128");
    return spark
        .read()
        .format(format)
        .option("connection.uri", uri)
        .options(format.equals("mongodb") ? tuning : Map.of())
        .schema(ConnectorParquet.ORDER)
        .load();
  }

  private static void run(SparkSession spark, String format, String work, String source, String out)
      throws IOException {
    if (work.equals("write")) {
      Map<String, String> tuning =
          Map.of("operationType", "insert", "ordered", "false", "maxBatchSize", "10000");
      spark.range(Long.parseLong(source)).createOrReplaceTempView("numbers");
      spark
          .sql(NEW_ORDERS)
          .write()
          .format(format)
          .option("connection.uri", out)
          .options(format.equals("mongodb") ? tuning : Map.of())
          .mode("append")
          .save();
    } else if (work.equals("parquet")) {
      read(spark, format, work, source).write().parquet(out);
    } else {
      read(spark, format, work, source).createOrReplaceTempView("orders");
      String rows =
          spark.sql(work.equals("index") ? ONE_CUSTOMER : TOTALS).collectAsList().toString();
      Files.writeString(Path.of(out), rows);
    }
  }

  public static void main(String[] args) throws IOException {
    try (SparkSession spark = Connector.session()) {
      spark
          .sql("SELECT id % 2, sum(id) FROM range(10) WHERE id > 1 GROUP BY 1 ORDER BY 1")
          .collectAsList();
      long start = System.nanoTime();
      run(spark, args[0], args[1], args[2], args[3]);
      System.out.println("timed " + (System.nanoTime() - start) / 1e9);
    }
  }
}
