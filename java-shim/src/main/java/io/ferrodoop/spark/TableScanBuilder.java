package io.ferrodoop.spark;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.ferrodoop.internal.SparkTable;
import java.util.stream.Stream;
import org.apache.spark.sql.connector.expressions.Expression;
import org.apache.spark.sql.connector.expressions.GeneralScalarExpression;
import org.apache.spark.sql.connector.expressions.Literal;
import org.apache.spark.sql.connector.expressions.NamedReference;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.read.SupportsPushDownLimit;
import org.apache.spark.sql.connector.read.SupportsPushDownRequiredColumns;
import org.apache.spark.sql.connector.read.SupportsPushDownV2Filters;
import org.apache.spark.sql.types.StructType;

/** Takes what Spark offers to push down. Spark still applies every filter and limit itself. */
final class TableScanBuilder
    implements SupportsPushDownV2Filters, SupportsPushDownRequiredColumns, SupportsPushDownLimit {
  private final TableOptions options;
  private final StructType table;
  private final boolean isDeclared;
  private StructType wanted;
  private byte[] filter = new byte[0];
  private int limit = -1;

  TableScanBuilder(TableOptions options, StructType table, boolean isDeclared) {
    this.options = options;
    this.table = table;
    this.isDeclared = isDeclared;
    wanted = table;
  }

  private SparkTable.Scan scan() {
    return new SparkTable.Scan(
        options.pairs(), table.json(), isDeclared, wanted.json(), filter, limit);
  }

  private static JsonNode json(Expression expression) {
    ObjectNode node = JsonNodeFactory.instance.objectNode();
    if (expression instanceof GeneralScalarExpression call) {
      ArrayNode arguments = node.putArray("call").add(call.name()).addArray();
      Stream.of(call.children()).forEach(child -> arguments.add(json(child)));
    } else if (expression instanceof NamedReference column) {
      Stream.of(column.fieldNames()).forEach(node.putArray("column")::add);
    } else if (expression instanceof Literal<?> literal && literal.value() != null) {
      node.put("literal", literal.value().toString());
    } else {
      node.putNull("other");
    }
    return node;
  }

  @Override
  public Predicate[] pushPredicates(Predicate[] predicates) {
    String[] texts = Stream.of(predicates).map(it -> json(it).toString()).toArray(String[]::new);
    filter = Calls.get(() -> SparkTable.filter(scan(), texts));
    return predicates;
  }

  @Override
  public Predicate[] pushedPredicates() {
    return new Predicate[0];
  }

  @Override
  public boolean pushLimit(int rows) {
    limit = Calls.get(() -> SparkTable.pushesLimit(scan())) ? rows : -1;
    return limit >= 0;
  }

  @Override
  public void pruneColumns(StructType required) {
    wanted = Calls.get(() -> SparkTable.prunesColumns(scan())) ? required : table;
  }

  @Override
  public Scan build() {
    return new TableScan(options, scan(), wanted);
  }
}
