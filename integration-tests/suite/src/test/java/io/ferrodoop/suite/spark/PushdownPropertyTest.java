package io.ferrodoop.suite.spark;

import static org.assertj.core.api.Assertions.assertThat;

import io.ferrodoop.suite.support.Spark;
import java.io.IOException;
import java.util.List;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.Document;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Random predicates give the same rows with pushdown as without. This covers complaint 12. */
class PushdownPropertyTest extends WithMongo {
  private static final String ID = "65a00000000000000000000";

  /**
   * Values that a column of the type takes, values that it does not, and literals to compare with.
   */
  private record Column(
      String name, String type, String fitting, String misfits, String literals) {}

  private static final List<Column> COLUMNS =
      List.of(
          new Column(
              "i",
              "int",
              "1|2|-3|NumberLong(2)|3.0|NumberDecimal('1')|'2'|''",
              "1.5|'x'|[2]|{a: 1}|true",
              "1|2|3|-3"),
          new Column(
              "x",
              "double",
              "0.1|-0.0|0|2|NaN|Infinity|NumberDecimal('0.1')|'2.0'",
              "[0.1]|'x'",
              "0.1D|0D|2D|double('NaN')|double('Infinity')"),
          new Column(
              "d",
              "decimal(38,2)",
              "NumberDecimal('0.10')|0.1|2|'2.50'|NumberDecimal('-1')",
              "0.125|[2]",
              "0.10|2.00|2.50|-1.00"),
          new Column(
              "s",
              "string",
              "'a'|'A'|'b'|'ab'|'a.'|'é'|''|'a\\n'|10|9|true|ObjectId('" + ID + "1')|'" + ID + "2'",
              "['a']|{a: 1}",
              "'a'|'A'|'B'|'a.'|'é'|''|'10'|'true'|'65a'|'65b'|'" + ID + "1'|'" + ID + "2'"),
          new Column(
              "o",
              "string",
              "ObjectId('"
                  + ID
                  + "1')|ObjectId('"
                  + ID
                  + "a')|ObjectId('ffffffffffffffffffffffff')",
              "[]",
              "'" + ID + "1'|'" + ID + "A'|'" + ID + "a'|'6'|'g'|'" + ID + "10'"),
          new Column(
              "t",
              "timestamp",
              "ISODate('2026-03-01T00:00:00Z')|ISODate('2026-03-01T00:00:00.001Z')|ISODate('1969-12-31T23:59:59.999Z')|'2026-03-01T00:00:00Z'",
              "5|'x'",
              "timestamp'2026-03-01 00:00:00'|timestamp'2026-03-01 00:00:00.0005'|timestamp'1969-12-31 23:59:59.9995'"),
          new Column("b", "boolean", "true|false", "1|'true'|[true]", "true|false"));

  private final Random random = new Random(18);

  private String pick(String choices) {
    String[] each = choices.split("\\|", -1);
    return each[random.nextInt(each.length)];
  }

  private String fields(boolean withMisfits) {
    return COLUMNS.stream()
        .filter(_ -> random.nextInt(8) > 0)
        .map(it ->
            it.name
                + ": "
                + pick(withMisfits && random.nextInt(12) == 0 ? it.misfits : it.fitting + "|null"))
        .collect(Collectors.joining(", "));
  }

  private Document document(int id, boolean withMisfits) {
    String inner =
        pick("{F}|{F}|{F}|null" + (withMisfits ? "|[{F}]|7" : ""))
            .replace("F", fields(withMisfits));
    return Document.parse("{" + fields(withMisfits) + "}")
        .append("_id", id)
        .append("n", Document.parse("{n: " + inner + "}").get("n"));
  }

  private String predicate(int depth) {
    if (depth > 0 && random.nextBoolean()) {
      return pick("|NOT ")
          + "("
          + predicate(depth - 1)
          + pick(" AND | OR ")
          + predicate(depth - 1)
          + ")";
    }
    Column column = COLUMNS.get(random.nextInt(COLUMNS.size()));
    String tests =
        "# = @|# != @|# <=> @|# < @|# <= @|# > @|# >= @|# IN (@, $)|# NOT IN (@, $)|# IN (@, NULL)|# IS NULL|# IS NOT NULL"
            + (column.type.equals("string")
                ? "|startswith(#, @)|endswith(#, @)|contains(#, @)"
                : "");
    return pick(tests)
        .replace("#", pick("|n.") + column.name)
        .replace("@", pick(column.literals))
        .replace("$", pick(column.literals));
  }

  /** Returns how many of the predicates were sent to the server. */
  private long compare(Session spark, int predicates) throws IOException {
    long pushed = 0;
    for (int left = predicates; left > 0; left -= 10) {
      List<String> batch = Stream.generate(() -> predicate(2)).limit(10).toList();
      String query =
          IntStream.range(0, 10)
              .mapToObj(n -> "SELECT " + n + " p, _id FROM TABLE_ WHERE " + batch.get(n))
              .collect(Collectors.joining(" UNION ALL "));
      assertThat(spark.sql(query.replace("TABLE_", "pushed")))
          .as("%s", batch)
          .isEqualTo(spark.sql(query.replace("TABLE_", "plain")));
      String plan = spark.sql("EXPLAIN " + query.replace("TABLE_", "pushed")).getFirst();
      pushed += Pattern.compile("server filter: \\{[^}]").matcher(plan).results().count();
    }
    return pushed;
  }

  private void check(Spark release, String locale, String mode, int predicates) throws IOException {
    command(
        "{create: 'c', collation: "
            + (locale.equals("simple")
                ? "{locale: 'simple'}"
                : "{locale: 'en', strength: 1, numericOrdering: true}")
            + "}");
    command(
        "{createIndexes: 'c', indexes: [{key: {s: 1}, name: 's'}, {key: {i: 1}, name: 'i'}, {key: {'n.x': 1}, name: 'x'}]}");
    boolean isLenient = mode.equals("PERMISSIVE") || mode.equals("DROPMALFORMED");
    String uri =
        mongo.insert("c", IntStream.range(0, 300).mapToObj(id -> document(id, isLenient)).toList());
    String columns =
        COLUMNS.stream().map(it -> it.name + " " + it.type).collect(Collectors.joining(", "));
    String schema = "_id int, " + columns + ", n struct<" + columns + ">";
    Session spark = Session.of(release);
    spark.view("pushed", uri, schema, "mode", mode);
    spark.view("plain", uri, schema, "mode", mode, "pushdown", "false");
    // Otherwise each of the ten branches would have its own generated code to compile.
    spark.sql("SET spark.sql.codegen.wholeStage=false");
    try {
      assertThat(compare(spark, predicates)).isGreaterThan(predicates / 2);
    } finally {
      spark.sql("RESET spark.sql.codegen.wholeStage");
    }
  }

  @ParameterizedTest
  @CsvSource({"FOUR, simple, PERMISSIVE", "FOUR, collated, FAILFAST", "THREE, simple, FAILFAST"})
  void aFewPredicates(Spark release, String locale, String mode) throws Exception {
    check(release, locale, mode, 40);
  }

  @ParameterizedTest
  @Tag("full")
  @CsvSource({
    "FOUR, simple, FAILFAST, 1",
    "FOUR, collated, PERMISSIVE, 2",
    "FOUR, simple, DROPMALFORMED, 3",
    "THREE, collated, FAILFAST, 4"
  })
  void manyPredicates(Spark release, String locale, String mode, long seed) throws Exception {
    random.setSeed(seed);
    check(release, locale, mode, 200);
  }
}
