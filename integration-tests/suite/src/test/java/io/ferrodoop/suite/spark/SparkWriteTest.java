package io.ferrodoop.suite.spark;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ferrodoop.suite.mongo.Read;
import io.ferrodoop.suite.support.Folders;
import io.ferrodoop.suite.support.Run;
import io.ferrodoop.suite.support.Spark;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.bson.Document;
import org.bson.types.ObjectId;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Writes through Spark SQL. The numbered complaints are those that users have of the official
 * connector.
 */
class SparkWriteTest extends WithMongo {
  private static final int ROWS = 80_000;

  @TempDir Path folder;
  private final Session spark = Session.of(Spark.FOUR);

  SparkWriteTest() throws IOException {}

  /** Complaint 6. */
  @ParameterizedTest
  @EnumSource
  void everyTypeSurvivesAReadAndAWrite(Spark release) throws Exception {
    Session session = Session.of(release);
    String uri =
        insert(
            "c",
            SparkReadTest.ORDER.replace("n: 1,", "n: 1, N: 2, text: '65a000000000000000000007',"));
    session.view("t", uri, null);
    session.write("SELECT * FROM t", "append", mongo.uri("copy"));
    assertThat(Read.raw(mongo.database().getCollection("copy")).find().first())
        .isEqualTo(Read.raw(mongo.database().getCollection("c")).find().first());

    session.view("t", uri, "_id string, text string");
    session.write("SELECT * FROM t", "append", mongo.uri("given"));
    session.write("SELECT concat(_id, '') _id, 'new' text FROM t", "append", mongo.uri("given"));
    assertThat(found("given"))
        .isEqualTo(parse("{_id: ObjectId('65a000000000000000000001'), text: 'new'}"));
  }

  @Test
  void sparksOtherTypes() throws Exception {
    spark.write(
        "SELECT 1 _id, array(-1Y, NULL) a, array(2S) b, array(0.1F) c, array(date'2026-03-01') d, array(-1.50) e,"
            + " map('k', array(true, false)) f, NULL g, array(NULL) h, array(-99999999999999999999.5) i",
        "append",
        mongo.uri("c"));
    assertThat(found("c"))
        .isEqualTo(
            parse(
                "{_id: 1, a: [-1, null], b: [2], c: [0.1], d: [ISODate('2026-03-01T00:00:00Z')], e: [NumberDecimal('-1.50')],"
                    + " f: {k: [true, false]}, g: null, h: [null], i: [NumberDecimal('-99999999999999999999.5')]}"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "timestamp'2026-03-01 00:00:00.0005' | below MongoDB's millisecond",
        "1234567890123456789012345678901234567.0 | 34 digits",
        "INTERVAL 1 DAY | nothing for the type",
        "map(1, 2) | keys must be strings"
      })
  void aValueThatBsonCannotHoldIsRefusedByName(String value, String cause) {
    assertThatThrownBy(() -> spark.write("SELECT " + value + " v", "append", mongo.uri("c")))
        .hasMessageContainingAll("column v: ", cause);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "1 | ObjectId('65a000000000000000000001')",
        "{k: 1} | {k: 'a'}",
        "{k: 1} | {k: '2'}",
        "{a: 1} | {a: 1, b: 2}",
        "{a: 1, b: 2} | {b: 2, a: 1}"
      })
  void idsOfSeveralTypesOrShapesAreWrittenOnlyFromJson(String one, String other) throws Exception {
    String uri = insert("c", "{_id: " + one + "}", "{_id: " + other + "}");
    spark.view("t", uri, null);
    assertThatThrownBy(() -> spark.write("SELECT * FROM t", "append", mongo.uri("copy")))
        .hasMessageContaining("mixedFields=json");
    spark.view("t", uri, null, "mixedFields", "json");
    spark.write("SELECT * FROM t", "append", mongo.uri("copy"));
    assertThat(found("copy")).containsExactlyInAnyOrderElementsOf(found("c"));
  }

  @Test
  void aKeyThatAGivenSchemaConvertsIsRefused() throws Exception {
    String uri = insert("c", "{_id: 1, total: 5}");
    spark.view("t", uri, "_id string, total int");
    assertThatThrownBy(() -> spark.write("SELECT * FROM t", "append", uri))
        .hasMessageContaining("the key _id");
    spark.view("t", uri, "_id int, TOTAL int");
    spark.write("SELECT * FROM t WHERE total = 5", "append", mongo.uri("copy"));
    assertThat(found("copy")).isEqualTo(found("c"));
  }

  @Test
  void jsonThatHasLostItsMetadataIsNotStoredAsText() throws Exception {
    String[] documents = {"{_id: 1, v: {a: 1}}", "{_id: 2, v: 'plain'}"};
    String uri = insert("c", documents);
    spark.view("t", uri, null);
    assertThatThrownBy(() -> spark.write("SELECT _id, concat(v, '') v FROM t", "append", uri))
        .hasMessageContainingAll("column v: ", "ferrodoop.type");
    spark.write("SELECT 2 _id, 'plain' v", "append", uri);
    assertThat(found("c")).isEqualTo(parse(documents));
  }

  /** Each query gives the column v, which {@code ID} stands for in the expected value. */
  private static final Map<String, String> MOVES =
      Map.ofEntries(
          entry("SELECT first(o) v FROM t", "ID"),
          entry("SELECT max_by(o, s) v FROM t", "ID"),
          entry("SELECT coalesce(o, '-1') v FROM t WHERE _id = 1", "ID"),
          entry("SELECT nvl(nullif(o, 'x'), o) v FROM t WHERE _id = 1", "ID"),
          entry("SELECT CASE WHEN s = '123' THEN o END v FROM t WHERE _id = 1", "ID"),
          entry("SELECT collect_list(o) v FROM t", "[ID]"),
          entry("SELECT named_struct('a', max(o), 'b', max(h)) v FROM t", "{a: ID, b: 'HEX'}"),
          entry("SELECT explode(l.k) v FROM t", "ID"),
          entry("SELECT k v FROM t LATERAL VIEW inline(l) x AS k", "ID"),
          entry("SELECT max(o) OVER (ORDER BY _id) v FROM t WHERE _id = 1", "ID"),
          entry("SELECT max(o) v FROM (SELECT o FROM t GROUP BY ROLLUP(o))", "ID"),
          entry("SELECT (SELECT max(o) FROM t) v", "ID"),
          entry("WITH w AS (SELECT max(o) m FROM t) SELECT b.m v FROM w a CROSS JOIN w b", "ID"),
          entry("SELECT NULL v WHERE false UNION ALL SELECT max(o) FROM t", "ID"),
          entry("SELECT first(j) v FROM t WHERE _id = 1", "{a: 1}"),
          entry("SELECT CAST(o AS string) v FROM t WHERE _id = 1", "'HEX'"),
          entry("SELECT coalesce(h, s) v FROM t WHERE _id = 1", "'HEX'"));

  private static final String HEX = "65a000000000000000000001";

  private static String spelled(String json) {
    return json.replace("ID", "ObjectId('HEX')").replace("HEX", HEX);
  }

  private void viewOfEveryString(Session session) throws IOException {
    String first = spelled("{_id: 1, o: ID, h: 'HEX', s: '123', j: {a: 1}, l: [{k: ID}]}");
    session.view("t", insert("c", first, "{_id: 2, j: 5}"), null);
  }

  @ParameterizedTest
  @EnumSource
  void aValueThatSparkOnlyMovesKeepsItsType(Spark release) throws Exception {
    Session session = Session.of(release);
    viewOfEveryString(session);
    for (var move : MOVES.entrySet()) {
      assertThatCode(() -> session.write(move.getKey(), "append", mongo.uri("copy")))
          .as(move.getKey())
          .doesNotThrowAnyException();
      assertThat(found("copy"))
          .as(move.getKey())
          .extracting(it -> it.get("v"))
          .containsExactly(Document.parse(spelled("{v: " + move.getValue() + "}")).get("v"));
      mongo.database().getCollection("copy").drop();
    }
  }

  @Test
  void soDoesOneInARecursion() throws Exception {
    viewOfEveryString(spark);
    spark.write(
        "WITH RECURSIVE r(n, v) AS (SELECT 1, o FROM t WHERE _id = 1 UNION ALL SELECT n + 1, v FROM r WHERE n < 2) SELECT n _id, v FROM r",
        "append",
        mongo.uri("copy"));
    assertThat(found("copy"))
        .extracting(it -> it.get("v"))
        .containsExactly(new ObjectId(HEX), new ObjectId(HEX));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "SELECT j v FROM t UNION ALL SELECT s FROM t | json and string",
        "SELECT s v FROM t UNION ALL SELECT j FROM t | json and string",
        "SELECT v FROM (SELECT j w FROM t UNION SELECT '123') x(v) | json and string",
        "SELECT struct(o) v FROM t UNION ALL SELECT struct(h o) FROM t | objectid and string",
        "SELECT j v FROM t UNION ALL SELECT CAST(5 AS string) | json and string",
        "SELECT coalesce(o, j) v FROM t | json and objectid"
      })
  void stringsOfTwoTypesInOneColumnAreRefused(String query, String types) throws Exception {
    viewOfEveryString(spark);
    assertThatThrownBy(() -> spark.write(query, "append", mongo.uri("copy")))
        .hasMessageContainingAll("column v", "values of the types " + types);
    assertThat(found("copy")).isEmpty();
  }

  /** Complaint 9. */
  @Test
  void replaceUpdateInsertAndNulls() throws Exception {
    String uri = insert("c", "{_id: 1, k: 'a', old: 1, v: 0}");
    spark.write(
        "SELECT 1 _id, 5 v, NULL old",
        "append",
        uri,
        "operationType",
        "update",
        "ignoreNullValues",
        "true");
    assertThat(found("c")).isEqualTo(parse("{_id: 1, k: 'a', old: 1, v: 5}"));
    spark.write(
        "SELECT * FROM VALUES (1, 'a'), (2, 'x'), (2, 'b') t(_id, k) DISTRIBUTE BY 1 SORT BY k DESC",
        "append",
        uri);
    assertThat(found("c"))
        .extracting(Document::keySet)
        .containsExactly(Set.of("_id", "k"), Set.of("_id", "k"));
    spark.write("SELECT 1 _id, 'a' k", "append", uri, "operationType", "insert");
    assertThatThrownBy(
            () -> spark.write("SELECT 1 _id, 'z' k", "append", uri, "operationType", "insert"))
        .hasMessageContainingAll("E11000", "operationType=replace");
    command("{createIndexes: 'c', indexes: [{key: {k: 1}, name: 'k', unique: true}]}");
    spark.write("SELECT 'a' k, 9 v", "append", uri, "idFieldList", "k");
    assertThat(found("c")).hasSize(2).contains(Document.parse("{_id: 1, k: 'a', v: 9}"));
    spark.write("SELECT CAST(NULL AS string) _id, id FROM range(3)", "append", mongo.uri("nulls"));
    assertThat(found("nulls")).hasSize(3).allMatch(it -> it.get("_id") instanceof ObjectId);
  }

  /** Complaint 8. */
  @Test
  void anOverwriteKeepsTheCollectionAndAFailedOneItsDocuments() throws Exception {
    command("{create: 'c', validator: {n: {$gte: 0}}}");
    command("{createIndexes: 'c', indexes: [{key: {n: 1}, name: 'n'}]}");
    String uri = insert("c", "{_id: 1, n: 1}", "{_id: 2, n: 2}");
    List<Document> before = mongo.database().listCollections().into(new ArrayList<>());
    assertThatThrownBy(() -> spark.write("SELECT -1 n", "overwrite", uri))
        .hasMessageContaining("validation");
    spark.view("t", uri, null);
    spark.write("SELECT _id, n * 10 n FROM t WHERE n > 1", "overwrite", uri);
    assertThat(found("c")).isEqualTo(parse("{_id: 2, n: 20}"));
    assertThat(mongo.database().listCollections()).containsExactlyElementsOf(before);
    assertThat(mongo.database().getCollection("c").listIndexes()).hasSize(2);
  }

  /**
   * Rows without ids, of which each attempt gets other values. The trouble comes after some are
   * written.
   */
  private static String troubled(String kind) {
    return "SELECT if(id = 35000, trouble(id, '%s'), id) n, reflect('java.util.UUID', 'randomUUID') r FROM range(0, %d, 1, 2)"
        .formatted(kind, ROWS);
  }

  private void assertEachOnce(String collection) {
    assertThat(found(collection).stream().map(it -> it.getLong("n")).sorted().toList())
        .isEqualTo(LongStream.range(0, ROWS).boxed().toList());
  }

  @Test
  void aRetriedTaskLeavesEachRowOnceAndAFailedWriteNone() throws Exception {
    spark.write(troubled("fail"), "append", mongo.uri("c"));
    assertEachOnce("c");
    assertThatThrownBy(() -> spark.write(troubled("always"), "append", mongo.uri("failed")))
        .hasMessageContaining("trouble at row");
    Run.await("the killed task has cleaned up", () -> found("failed").isEmpty());
  }

  @ParameterizedTest
  @Tag("full")
  @EnumSource
  void executorsThatDieOrLagLeaveEachRowOnce(Spark release) throws Exception {
    String[] speculation = {
      "spark.speculation=true",
      "spark.speculation.quantile=0.5",
      "spark.speculation.multiplier=3",
      "spark.speculation.efficiency.enabled=false"
    };
    try (Session session = new Session(release, folder, "local-cluster[2,1,1024]", speculation)) {
      session.write(troubled("halt"), "append", mongo.uri("halted"));
      assertEachOnce("halted");
      insert("slow", "{n: -1}");
      session.write(troubled("slow"), "overwrite", mongo.uri("slow"));
      assertEachOnce("slow");
      session.view("t", mongo.uri("slow"), null, "partitioner.options.partition.size", "1");
      assertThat(session.sql("SELECT count(DISTINCT n) c FROM t"))
          .containsExactly("{'c':" + ROWS + "}");
    }
  }

  private static String fetch(String url) throws IOException {
    try (InputStream in = URI.create(url).toURL().openStream()) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }

  @ParameterizedTest
  @EnumSource(names = "FOUR")
  void aPasswordIsInNoPlanEventLogOrPage(Spark release) throws Exception {
    String password = "m4rker-pw";
    command("{createUser: 'me', pwd: '" + password + "', roles: ['readWrite']}");
    String uri = insert("c", "{_id: 1}").replace("//", "//me:" + password + "@");
    Path events = Files.createDirectory(folder.resolve("events"));
    String catalog = "spark.sql.catalog.mongo";
    String[] settings = {
      "spark.eventLog.enabled=true",
      "spark.eventLog.compress=false",
      "spark.eventLog.dir=" + events,
      "spark.ui.enabled=true",
      "spark.ui.port=0",
      catalog + "=io.ferrodoop.spark.MongoCatalog",
      catalog + ".uri=" + mongo.uri("c").replace("//", "//me@"),
      catalog + ".password=" + password
    };
    StringBuilder shown = new StringBuilder();
    try (Session session = new Session(release, folder, "local[2]", settings)) {
      session.view("t", uri, null);
      session.write("SELECT * FROM t WHERE _id = 1", "append", uri + "opy");
      shown.append(
          session.sql(
              "EXPLAIN EXTENDED SELECT * FROM t JOIN mongo."
                  + mongo.database().getName()
                  + ".copy"));
      String log = Files.readString(session.log);
      String ui =
          "http://127.0.0.1:" + log.replaceAll("(?s).*service 'SparkUI' on port (\\d+).*", "$1");
      String api =
          ui
              + "/api/v1/applications/"
              + fetch(ui + "/api/v1/applications").replaceAll("(?s).*?\"id\" : \"([^\"]+).*", "$1");
      for (String page :
          List.of(
              ui + "/environment/",
              ui + "/jobs/",
              ui + "/SQL/",
              api + "/environment",
              api + "/sql?details=true")) {
        shown.append(fetch(page));
      }
    }
    for (Path file :
        Stream.concat(Folders.files(events).stream(), Stream.of(folder.resolve("driver.log")))
            .toList()) {
      shown.append(Files.readString(file, ISO_8859_1));
    }
    assertThat(found("copy")).hasSize(1);
    assertThat(shown).contains("AppendData", "SparkListenerSQLExecutionStart");
    assertThat(
            shown
                .toString()
                .lines()
                .filter(line -> line.contains(password))
                .map(line -> line.replaceAll(".*(.{200}" + password + ").*", "$1")))
        .isEmpty();
  }

  @Test
  @Tag("full")
  void sparkThreeHidesThePasswordToo() throws Exception {
    aPasswordIsInNoPlanEventLogOrPage(Spark.THREE);
  }
}
