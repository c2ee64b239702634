package io.ferrodoop.suite.sync;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.ferrodoop.suite.spark.Session;
import io.ferrodoop.suite.support.Cluster;
import io.ferrodoop.suite.support.Run;
import io.ferrodoop.suite.support.Spark;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.bson.Document;

/** Iceberg's readers for Spark and for Python. They serve all tests, and end when this JVM does. */
final class Readers {
  private static Readers shared;

  /** Spark has it as the catalog {@code disk}, and the root of HDFS as {@code hdfs}. */
  final Path warehouse = Files.createTempDirectory(Run.ROOT.resolve("target"), "warehouse");

  final Session spark;
  private final Process python;
  private final BufferedReader replies;

  private Readers() throws IOException {
    ProcessBuilder builder =
        new ProcessBuilder("python3", "integration-tests/readers/read_iceberg.py");
    builder.environment().put("PYTHONPATH", Cluster.variable("FERRODOOP_PYICEBERG"));
    python =
        builder
            .directory(Run.ROOT.toFile())
            .redirectError(warehouse.resolve("python.log").toFile())
            .start();
    replies = python.inputReader(UTF_8);
    Object[] settings = {
      "spark.sql.extensions=org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
      catalog("disk", warehouse),
      catalog("hdfs", Cluster.hdfs().getUri() + "/")
    };
    spark =
        new Session(Spark.THREE, warehouse, "local[2]", Run.flat(settings).toArray(String[]::new));
  }

  private static String[] catalog(String name, Object warehouse) {
    String key = "spark.sql.catalog." + name;
    return new String[] {
      key + "=org.apache.iceberg.spark.SparkCatalog",
      key + ".type=hadoop",
      key + ".cache-enabled=false",
      key + ".warehouse=" + warehouse
    };
  }

  static Readers get() throws IOException {
    if (shared == null) {
      shared = new Readers();
    }
    return shared;
  }

  /** The rows, without their nulls and their key. */
  List<Document> bySpark(String table, String filter) throws IOException {
    List<Document> rows =
        spark.sql("SELECT * FROM " + table + " WHERE " + filter).stream()
            // The session has made each double quote a single one.
            .map(row -> Document.parse(row.replace('\'', '"')))
            .toList();
    rows.forEach(row -> row.remove("_ferrodoop_key"));
    return rows;
  }

  List<Document> byPython(Object table, String... filterAndProperties) throws IOException {
    python
        .getOutputStream()
        .write((table + "\t" + String.join("\t", filterAndProperties) + "\n").getBytes(UTF_8));
    python.getOutputStream().flush();
    String reply = replies.readLine();
    assertThat(reply).as(() -> "pyiceberg's reply; see " + warehouse).isNotNull();
    return Document.parse(reply).getList("rows", Document.class);
  }
}
