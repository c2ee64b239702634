package io.ferrodoop.iceberg;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.Closeable;
import java.io.IOException;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.Transaction;
import org.apache.iceberg.Transactions;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.hadoop.HadoopCatalog;
import org.apache.iceberg.hadoop.HadoopTables;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.JsonUtil;

/** A table in a folder or in a catalog, which may not exist yet. */
public final class SyncedTable implements Closeable {
  /** A table that gets a commit every few minutes would otherwise gather metadata files. */
  private static final Map<String, String> FOR_A_NEW_TABLE =
      Map.of(
          TableProperties.FORMAT_VERSION, "2",
          TableProperties.METADATA_DELETE_AFTER_COMMIT_ENABLED, "true",
          TableProperties.MANIFEST_MIN_MERGE_COUNT, "8");

  private final HadoopTables folders;
  private final Catalog catalog;
  private final String name;
  private String location;
  private Table table;
  private TableDescription description;

  /** Without a catalog's name, which may be null, the table's name is its folder. */
  public SyncedTable(
      Configuration conf, String name, String catalogName, Map<String, String> properties) {
    this.name = name;
    folders = new HadoopTables(conf);
    catalog =
        catalogName == null ? null : CatalogUtil.buildIcebergCatalog(catalogName, properties, conf);
  }

  /** Whether a commit is the rename of a file, which not every file system does atomically. */
  public boolean commitsByRename() {
    return catalog == null || catalog instanceof HadoopCatalog;
  }

  private Table load() {
    try {
      return catalog == null ? folders.load(name) : catalog.loadTable(TableIdentifier.parse(name));
    } catch (NoSuchTableException e) {
      return null;
    }
  }

  private Catalog.TableBuilder builder(Schema schema) {
    return catalog == null
        ? folders.buildTable(name, schema)
        : catalog.buildTable(TableIdentifier.parse(name), schema);
  }

  /** Reads the table's current state, and returns whether it exists. */
  public boolean refresh() {
    table = load();
    if (table != null) {
      location = table.location();
    } else if (catalog == null) {
      location = name;
    } else {
      // Only a transaction says where the catalog would put it.
      Schema any = new Schema(Types.NestedField.optional(1, "any", Types.LongType.get()));
      location = builder(any).createTransaction().table().location();
    }
    return table != null;
  }

  public String location() {
    return location;
  }

  /** What {@link #refresh} has found. */
  public String describe(boolean withFiles) throws IOException {
    description = new TableDescription(table, withFiles);
    return description.json();
  }

  /** Returns false if another writer has changed the table since it was described. */
  public boolean commit(String json) throws IOException {
    JsonNode wanted = JsonUtil.mapper().readTree(json);
    Commit commit = new Commit(wanted, description);
    try {
      boolean isLoad = !wanted.get("loadSchema").isNull();
      Transaction transaction = isLoad ? startLoad(commit) : startUpdate();
      // Iceberg numbers a load's columns itself, as Rust has foreseen unless the table has changed.
      if (isLoad
          && !transaction.table().schema().asStruct().equals(commit.loadSchema().asStruct())) {
        return false;
      }
      setSchema(transaction, commit.schema());
      commit.addTo(transaction);
      transaction.commitTransaction();
      return true;
    } catch (AlreadyExistsException | CommitFailedException | PinnedOperations.Overtaken e) {
      return false;
    }
  }

  /** A load replaces the rows and the position together, so it may follow any other commit. */
  private Transaction startLoad(Commit commit) {
    Catalog.TableBuilder builder = builder(commit.loadSchema()).withPartitionSpec(commit.spec());
    return table == null
        ? builder
            .withLocation(commitsByRename() ? null : location)
            .withProperties(FOR_A_NEW_TABLE)
            .createTransaction()
        : builder.replaceTransaction();
  }

  private Transaction startUpdate() {
    TableOperations pinned = new PinnedOperations(operations(table), description.metadata());
    return Transactions.newTransaction(table.name(), pinned);
  }

  /** The files have their field ids already, and UpdateSchema would choose its own. */
  private static void setSchema(Transaction transaction, Schema schema) {
    TableOperations pending = operations(transaction.table());
    TableMetadata before = pending.current();
    if (!before.schema().asStruct().equals(schema.asStruct())) {
      pending.commit(before, before.updateSchema(schema));
    }
  }

  static TableOperations operations(Table table) {
    return ((HasTableOperations) table).operations();
  }

  @Override
  public void close() throws IOException {
    if (catalog instanceof Closeable open) {
      open.close();
    }
  }
}
