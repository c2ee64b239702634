package io.ferrodoop.spark;

import java.util.Map;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableProvider;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.sources.DataSourceRegister;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/** The format {@code ferrodoop}. Spark makes one of these for each read or write. */
public final class FerrodoopSource implements TableProvider, DataSourceRegister {
  private StructType inferred;

  /** For Spark. */
  public FerrodoopSource() {}

  @Override
  public String shortName() {
    return "ferrodoop";
  }

  @Override
  public boolean supportsExternalMetadata() {
    return true;
  }

  @Override
  public StructType inferSchema(CaseInsensitiveStringMap options) {
    inferred = TableOptions.ofSession().with(options).readSchema(null);
    return inferred;
  }

  @Override
  public Table getTable(StructType schema, Transform[] partitions, Map<String, String> options) {
    if (partitions.length > 0) {
      throw new IllegalArgumentException(
          "partitionBy is not supported: MongoDB shards a collection itself");
    }
    return new MongoTable(TableOptions.ofSession().with(options), schema, !schema.equals(inferred));
  }
}
