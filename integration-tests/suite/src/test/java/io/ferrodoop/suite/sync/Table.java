package io.ferrodoop.suite.sync;

import static org.assertj.core.api.Assertions.assertThat;

import io.ferrodoop.suite.support.Run;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.bson.Document;
import org.bson.types.ObjectId;

/** A table on the local disk, and the collection that it follows. */
final class Table {
  final Readers readers = Readers.get();
  final String name;
  final Path folder;
  private final String uri;

  Table(String uri) throws IOException {
    this.uri = uri;
    String own = "t" + new ObjectId();
    name = "disk.db." + own;
    folder = readers.warehouse.resolve("db/" + own);
  }

  Run run(Object... options) throws IOException, InterruptedException {
    return Run.local("sync", options, uri, folder);
  }

  /** Returns what it has said. */
  String sync(Object... options) throws IOException, InterruptedException {
    return run(options).succeeds().err();
  }

  Run.Started start(boolean onYarn, Object... options) throws IOException {
    Map<String, String> variables = onYarn ? Map.of() : Map.of("HADOOP_CONF_DIR", "");
    return Run.start(
        variables, "scripts/hadoop", "jar", Run.JAR, "sync", options, uri, folder.toUri());
  }

  /** Texts that are equal for rows with the same values, in any order. */
  static List<String> sorted(Collection<Document> rows) {
    return rows.stream().map(row -> new Document(new TreeMap<>(row)).toJson()).sorted().toList();
  }

  /** Both readers find these rows where the filter holds. */
  void has(String filter, Collection<Document> rows) throws IOException {
    assertThat(sorted(readers.bySpark(name, filter))).as("Spark's rows").isEqualTo(sorted(rows));
    assertThat(sorted(readers.byPython(folder, filter)))
        .as("pyiceberg's rows")
        .isEqualTo(sorted(rows));
  }

  void has(String... rows) throws IOException {
    has("true", Stream.of(rows).map(Document::parse).toList());
  }

  /** The one value of a query in which {@code %s} stands for the table. */
  String value(String query) throws IOException {
    return readers.spark.sql(query.formatted(name)).getFirst().replaceAll("^.*?':'?|'?}$", "");
  }
}
