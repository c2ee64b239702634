package io.ferrodoop.suite.spark;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.ferrodoop.suite.support.Cluster;
import io.ferrodoop.suite.support.Run;
import io.ferrodoop.suite.support.Spark;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.bson.Document;

/** A running {@code SqlServer}. A failed request throws an {@link IllegalStateException}. */
public final class Session implements AutoCloseable {
  private static final Map<Spark, Session> SHARED = new HashMap<>();

  private final Process process;
  private final BufferedReader replies;
  final Path log;

  /** The folder takes its log, and serves executors in JVMs of their own as Spark's home. */
  public Session(Spark spark, Path folder, String master, String... settings) throws IOException {
    Files.createSymbolicLink(folder.resolve("jars"), spark.jars());
    Files.createFile(folder.resolve("RELEASE"));
    log = folder.resolve("driver.log");
    ProcessBuilder builder =
        new ProcessBuilder(Run.flat(spark.submit("SqlServer", master, settings)).toList());
    builder.environment().remove("HADOOP_CONF_DIR");
    builder.environment().put("JAVA_HOME", spark.javaHome().toString());
    builder.environment().put("SPARK_HOME", folder.toString());
    builder.environment().put("SPARK_LOCAL_IP", "127.0.0.1");
    builder.environment().put("SPARK_SCALA_VERSION", spark == Spark.THREE ? "2.12" : "2.13");
    process = builder.directory(Run.ROOT.toFile()).redirectError(log.toFile()).start();
    replies = process.inputReader(UTF_8);
  }

  /**
   * One session for many tests, which tries a task twice. It ends with its input, when this JVM
   * does.
   */
  public static Session of(Spark spark) throws IOException {
    if (!SHARED.containsKey(spark)) {
      Path folder = Files.createTempDirectory(Run.ROOT.resolve("target"), "spark");
      String catalog = "spark.sql.catalog.mongo";
      SHARED.put(
          spark,
          new Session(
              spark,
              folder,
              "local[2,2]",
              catalog + "=io.ferrodoop.spark.MongoCatalog",
              catalog + ".uri=" + Cluster.variable("MONGODB_URI")));
    }
    return SHARED.get(spark);
  }

  private List<String> ask(Document request) throws IOException {
    process.getOutputStream().write((request.toJson() + "\n").getBytes(UTF_8));
    process.getOutputStream().flush();
    String line;
    do {
      line = replies.readLine();
      assertThat(line).as("a reply; see %s", log).isNotNull();
    } while (!line.startsWith("reply "));
    Document reply = Document.parse(line.substring("reply ".length()));
    if (reply.containsKey("error")) {
      throw new IllegalStateException(reply.getString("error"));
    }
    return reply.getList("rows", String.class);
  }

  private static Document options(Object path, String... pairs) {
    Document options = path == null ? new Document() : new Document("path", path.toString());
    for (int i = 0; i < pairs.length; i += 2) {
      options.append(pairs[i], pairs[i + 1]);
    }
    return options;
  }

  /** Makes a view, and returns its schema. The path and the given schema may be null. */
  String view(String name, Object path, String schema, String... options) throws IOException {
    Document request = new Document("view", name).append("read", options(path, options));
    return ask(schema == null ? request : request.append("schema", schema)).getFirst();
  }

  /** The rows as JSON, with single quotes, in order of their text. */
  public List<String> sql(String query) throws IOException {
    return ask(new Document("sql", query)).stream()
        .map(row -> row.replace('"', '\''))
        .sorted()
        .toList();
  }

  void write(String query, String mode, String uri, String... options) throws IOException {
    ask(new Document("sql", query).append("mode", mode).append("write", options(uri, options)));
  }

  /**
   * Appends the changes so far to the Parquet files in a folder, which also gets the checkpoint.
   * Returns the number of rows in each batch.
   */
  public List<String> stream(String uri, String schema, Path folder, String... options)
      throws IOException {
    Document request =
        new Document("into", folder.toString()).append("stream", options(uri, options));
    return ask(schema == null ? request : request.append("schema", schema));
  }

  @Override
  public void close() throws IOException {
    process.getOutputStream().close();
    process.onExit().join();
  }
}
