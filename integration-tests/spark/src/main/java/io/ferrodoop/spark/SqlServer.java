package io.ferrodoop.spark;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.hadoop.util.StringUtils;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.DataFrameReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF2;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.streaming.DataStreamReader;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.sql.streaming.Trigger;
import org.apache.spark.sql.types.DataTypes;

/**
 * A session for the tests. It answers each line of JSON with one that has {@code rows} or an {@code
 * error}.
 *
 * <p>A request with {@code read} options makes the {@code view} of a table, with an optional {@code
 * schema}. One with {@code stream} options appends changes {@code into} a folder. Any other has
 * {@code sql}, whose rows it returns, or saves in a {@code mode} with {@code write} options.
 */
public final class SqlServer {
  private static final ObjectMapper JSON = new ObjectMapper();

  private SqlServer() {}

  /** The function {@code trouble(row, kind)}, which hinders the first attempt at a task. */
  private static long trouble(long row, String kind) throws InterruptedException {
    TaskContext task = TaskContext.get();
    if (task.partitionId() == 0 && (task.attemptNumber() == 0 || kind.equals("always"))) {
      switch (kind) {
        case "halt" -> Runtime.getRuntime().halt(1);
        case "slow" -> Thread.sleep(60_000);
        default -> throw new IllegalStateException("trouble at row " + row);
      }
    }
    return row;
  }

  private static Map<String, String> options(JsonNode object) {
    Map<String, String> options = new HashMap<>();
    object.fieldNames().forEachRemaining(key -> options.put(key, object.get(key).asText()));
    return options;
  }

  private static List<String> stream(SparkSession spark, JsonNode request) throws Exception {
    DataStreamReader reader =
        spark.readStream().format("ferrodoop").options(options(request.get("stream")));
    String folder = request.get("into").asText();
    // The method for options has another signature in Spark 3.
    spark.conf().set("spark.sql.streaming.checkpointLocation", folder);
    StreamingQuery query =
        (request.has("schema") ? reader.schema(request.get("schema").asText()) : reader)
            .load()
            .writeStream()
            .queryName("_checkpoint")
            .trigger(Trigger.AvailableNow())
            .start(folder);
    query.awaitTermination();
    return Stream.of(query.recentProgress()).map(batch -> "" + batch.numInputRows()).toList();
  }

  private static List<String> answer(SparkSession spark, JsonNode request) throws Exception {
    if (request.has("stream")) {
      return stream(spark, request);
    } else if (request.has("read")) {
      DataFrameReader reader =
          spark.read().format("ferrodoop").options(options(request.get("read")));
      Dataset<Row> table =
          (request.has("schema") ? reader.schema(request.get("schema").asText()) : reader).load();
      table.createOrReplaceTempView(request.get("view").asText());
      return List.of(table.schema().catalogString());
    }
    Dataset<Row> result = spark.sql(request.get("sql").asText());
    if (!request.has("write")) {
      return result.toJSON().collectAsList();
    }
    result
        .write()
        .format("ferrodoop")
        .options(options(request.get("write")))
        .mode(request.get("mode").asText())
        .save();
    return List.of();
  }

  public static void main(String[] args) throws IOException {
    try (SparkSession spark = SparkSession.builder().getOrCreate()) {
      UDF2<Long, String, Long> trouble = SqlServer::trouble;
      spark
          .udf()
          .register("trouble", functions.udf(trouble, DataTypes.LongType).asNondeterministic());
      BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
      PrintStream out = new PrintStream(System.out, true, UTF_8);
      for (String line = in.readLine(); line != null; line = in.readLine()) {
        ObjectNode reply = JSON.createObjectNode();
        try {
          answer(spark, JSON.readTree(line)).forEach(reply.putArray("rows")::add);
        } catch (Exception | LinkageError e) {
          reply.put("error", StringUtils.stringifyException(e));
        }
        out.println("reply " + reply);
      }
    }
  }
}
