package io.ferrodoop.spark;

import io.ferrodoop.internal.SparkTable;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.catalyst.analysis.NoSuchNamespaceException;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.NamespaceChange;
import org.apache.spark.sql.connector.catalog.SupportsNamespaces;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.sql.connector.catalog.TableChange;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/**
 * A deployment's databases as namespaces, and their collections and views as tables. Its option
 * {@code uri} names the servers. It reads and writes collections, and creates or drops none.
 */
public final class MongoCatalog implements TableCatalog, SupportsNamespaces {
  private String name;
  private Map<String, String> settings;

  /** For Spark. */
  public MongoCatalog() {}

  @Override
  public void initialize(String name, CaseInsensitiveStringMap options) {
    this.name = name;
    settings = options.asCaseSensitiveMap();
  }

  @Override
  public String name() {
    return name;
  }

  private TableOptions options() {
    return TableOptions.ofProviders().with(settings);
  }

  private List<String> names(String database) {
    return List.of(Calls.get(() -> SparkTable.names(options().pairs(), database)));
  }

  @Override
  public String[][] listNamespaces() {
    return names(null).stream().map(database -> new String[] {database}).toArray(String[][]::new);
  }

  @Override
  public String[][] listNamespaces(String[] namespace) throws NoSuchNamespaceException {
    if (namespace.length == 0) {
      return listNamespaces();
    }
    loadNamespaceMetadata(namespace);
    return new String[0][];
  }

  @Override
  public Map<String, String> loadNamespaceMetadata(String[] namespace)
      throws NoSuchNamespaceException {
    listTables(namespace);
    return Map.of();
  }

  /** A database exists as long as it has a collection. */
  @Override
  public Identifier[] listTables(String[] namespace) throws NoSuchNamespaceException {
    List<String> collections = namespace.length == 1 ? names(namespace[0]) : List.of();
    if (collections.isEmpty()) {
      throw new NoSuchNamespaceException(namespace);
    }
    return collections.stream().map(it -> Identifier.of(namespace, it)).toArray(Identifier[]::new);
  }

  @Override
  public boolean tableExists(Identifier table) {
    return table.namespace().length == 1 && names(table.namespace()[0]).contains(table.name());
  }

  @Override
  public Table loadTable(Identifier table) throws NoSuchTableException {
    if (!tableExists(table)) {
      throw new NoSuchTableException(table);
    }
    TableOptions own =
        options().with(Map.of("database", table.namespace()[0], "table", table.name()));
    return new MongoTable(own, own.readSchema(null), false);
  }

  private static UnsupportedOperationException refusal() {
    return new UnsupportedOperationException(
        "this catalog creates, alters and drops nothing; write a new collection with"
            + " df.write.format(\"ferrodoop\")");
  }

  @Override
  @SuppressWarnings("deprecation")
  public Table createTable(
      Identifier table, StructType schema, Transform[] partitions, Map<String, String> properties) {
    throw refusal();
  }

  @Override
  public Table alterTable(Identifier table, TableChange... changes) {
    throw refusal();
  }

  @Override
  public boolean dropTable(Identifier table) {
    throw refusal();
  }

  @Override
  public void renameTable(Identifier from, Identifier to) {
    throw refusal();
  }

  @Override
  public void createNamespace(String[] namespace, Map<String, String> metadata) {
    throw refusal();
  }

  @Override
  public void alterNamespace(String[] namespace, NamespaceChange... changes) {
    throw refusal();
  }

  @Override
  public boolean dropNamespace(String[] namespace, boolean cascade) {
    throw refusal();
  }
}
