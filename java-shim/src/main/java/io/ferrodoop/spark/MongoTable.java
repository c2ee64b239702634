package io.ferrodoop.spark;

import io.ferrodoop.internal.SparkTable;
import java.io.UncheckedIOException;
import java.util.EnumSet;
import java.util.Set;
import org.apache.spark.sql.connector.catalog.SupportsRead;
import org.apache.spark.sql.connector.catalog.SupportsWrite;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.connector.write.LogicalWriteInfo;
import org.apache.spark.sql.connector.write.WriteBuilder;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/** Collections, or files of documents. */
final class MongoTable implements SupportsRead, SupportsWrite {
  private final TableOptions options;
  private final boolean isDeclared;
  private final StructType schema;
  private String name;

  MongoTable(TableOptions options, StructType schema, boolean isDeclared) {
    this.options = options;
    this.isDeclared = isDeclared;
    this.schema = isDeclared ? completed(schema) : schema;
  }

  /** Spark does not say whether it will read or write. A read reports its own faults later. */
  private StructType completed(StructType given) {
    try {
      return options.readSchema(given);
    } catch (IllegalArgumentException | UncheckedIOException e) {
      return (StructType)
          DataType.fromJson(TableOptions.ofProviders().writeSchema(given, PlanJson.NONE));
    }
  }

  @Override
  public String name() {
    if (name == null) {
      try {
        name = Calls.get(() -> SparkTable.name(options.pairs(), false));
      } catch (IllegalArgumentException onlyForWrites) {
        name = "ferrodoop";
      }
    }
    return name;
  }

  @Override
  public String toString() {
    return name();
  }

  @Override
  @SuppressWarnings("deprecation")
  public StructType schema() {
    return schema;
  }

  @Override
  public Set<TableCapability> capabilities() {
    return EnumSet.of(
        TableCapability.BATCH_READ,
        TableCapability.MICRO_BATCH_READ,
        TableCapability.BATCH_WRITE,
        TableCapability.TRUNCATE);
  }

  @Override
  public ScanBuilder newScanBuilder(CaseInsensitiveStringMap more) {
    return new TableScanBuilder(options.with(more).pinned(), schema, isDeclared);
  }

  @Override
  public WriteBuilder newWriteBuilder(LogicalWriteInfo info) {
    return new TableWrite.Builder(options.with(info.options()), info.schema());
  }
}
