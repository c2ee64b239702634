package io.ferrodoop.spark;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GetArrayStructFields;
import org.apache.spark.sql.catalyst.expressions.GetStructField;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.OuterReference;
import org.apache.spark.sql.catalyst.expressions.ScalarSubquery;
import org.apache.spark.sql.catalyst.expressions.UpdateFields;
import org.apache.spark.sql.catalyst.plans.logical.CTERelationDef;
import org.apache.spark.sql.catalyst.plans.logical.CTERelationRef;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.V2WriteCommand;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SQLExecution;

/** Lists the operators of an analyzed plan, bottom-up, for {@code spark/lineage.rs}. */
final class PlanJson {
  static final String NONE = "[]";

  private final ArrayNode operators = JsonNodeFactory.instance.arrayNode();
  private final Map<Long, LogicalPlan> namedQueries = new HashMap<>();

  private PlanJson() {}

  /** The plan of the query whose rows this thread is about to write. */
  static String ofCurrentWrite() {
    String id =
        SparkSession.active().sparkContext().getLocalProperty(SQLExecution.EXECUTION_ID_KEY());
    QueryExecution execution =
        id == null ? null : SQLExecution.getQueryExecution(Long.parseLong(id));
    if (execution == null || !(execution.analyzed() instanceof V2WriteCommand write)) {
      return NONE;
    }
    PlanJson json = new PlanJson();
    json.addOperator(write.query());
    return json.operators.toString();
  }

  /** Calls a method that returns a {@code Seq}, which is another class in each version of Scala. */
  private static <T> List<T> list(Object node, String method, Class<T> type) {
    try {
      var seq = (scala.collection.Iterable<?>) node.getClass().getMethod(method).invoke(node);
      List<T> items = new ArrayList<>();
      for (var all = seq.iterator(); all.hasNext(); ) {
        items.add(type.cast(all.next()));
      }
      return items;
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("cannot read the plan of this version of Spark", e);
    }
  }

  private static void addOutput(LogicalPlan plan, ArrayNode ids) {
    list(plan, "output", Attribute.class).forEach(column -> ids.add(column.exprId().id()));
  }

  private void addOperator(LogicalPlan plan) {
    List<LogicalPlan> children = list(plan, "children", LogicalPlan.class);
    children.forEach(this::addOperator);
    ObjectNode operator = operators.objectNode().put("node", plan.nodeName());
    addOutput(plan, operator.putArray("output"));
    ArrayNode sides = operator.putArray("sides");
    if (plan instanceof CTERelationDef named) {
      namedQueries.put(named.id(), named);
    } else if (plan instanceof CTERelationRef name && namedQueries.containsKey(name.cteId())) {
      addOutput(namedQueries.get(name.cteId()), sides.addArray());
    } else if (plan.nodeName().startsWith("Union")) {
      children.forEach(side -> addOutput(side, sides.addArray()));
    } else if (children.isEmpty()) {
      operator.put("schema", plan.schema().json());
    }
    ArrayNode terms = operator.putArray("terms");
    list(plan, "expressions", Expression.class).forEach(it -> addTerm(it, terms));
    operators.add(operator);
  }

  private void addTerm(Expression expression, ArrayNode terms) {
    if (expression instanceof UpdateFields update) {
      addTerm(update.evalExpr(), terms);
      return;
    }
    // A window's frame has no type, and no condition passes a value on.
    String type =
        expression.nodeName().matches(".*(WindowSpecDefinition|Frame)")
            ? "boolean"
            : expression.dataType().typeName();
    List<Expression> arguments =
        type.equals("boolean") ? List.of() : list(expression, "children", Expression.class);
    arguments.forEach(argument -> addTerm(argument, terms));
    ObjectNode term = terms.addObject().put("node", expression.getClass().getSimpleName());
    term.put("type_name", type).put("arguments", arguments.size());
    if (expression instanceof Alias alias) {
      term.put("id", alias.exprId().id()).put("metadata", alias.metadata().json());
    } else if (expression instanceof Attribute column) {
      term.put("id", column.exprId().id());
    } else if (expression instanceof OuterReference column) {
      term.put("id", column.exprId().id());
    } else if (expression instanceof ScalarSubquery query) {
      addOperator(query.plan());
      term.put("id", list(query.plan(), "output", Attribute.class).get(0).exprId().id());
    } else if (expression instanceof GetStructField field) {
      term.put("ordinal", field.ordinal());
    } else if (expression instanceof GetArrayStructFields field) {
      term.put("ordinal", field.ordinal());
    } else if (expression instanceof Literal literal && literal.value() != null) {
      term.put("literal", literal.value().toString());
    }
  }
}
