package io.ferrodoop.suite.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ferrodoop.suite.mongo.Read;
import io.ferrodoop.suite.support.Cluster;
import io.ferrodoop.suite.support.Spark;
import io.ferrodoop.suite.transfer.Samples;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.bson.Document;
import org.bson.types.ObjectId;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Reads through Spark SQL. The numbered complaints are those that users have of the official
 * connector.
 */
class SparkReadTest extends WithMongo {
  static final String ORDER =
      """
      {_id: ObjectId('65a000000000000000000001'), n: 1, big: NumberLong('9007199254740993'), x: 0.1, ok: true,
       at: ISODate('1850-03-04T05:06:07.089Z'), total: NumberDecimal('-123456789012345678901234.50'), name: 'Zoë',
       key: BinData(4, 'AAAAAAAAQACAAAAAAAAAAQ=='), raw: BinData(0, 'AQI='), tags: ['a', null],
       buyer: {id: ObjectId('65a000000000000000000002'), items: [{sku: ObjectId('65a000000000000000000003'), qty: 2}]},
       pattern: /a/i}\
      """;

  private static final String SMALL_SPLITS = "partitioner.options.partition.size";

  @TempDir Path folder;
  private final Session spark = Session.of(Spark.FOUR);

  SparkReadTest() throws IOException {}

  private static Document padded(Object id, int n) {
    return new Document("_id", id).append("n", n).append("pad", "x".repeat(500));
  }

  private String numbered(String name, int count) {
    return mongo.insert(name, IntStream.range(0, count).mapToObj(n -> padded(n, n)).toList());
  }

  /** Complaint 10: one jar serves both releases. */
  @ParameterizedTest
  @EnumSource
  void everyTypeOfACollectionOrADump(Spark release) throws Exception {
    Session session = Session.of(release);
    String uri =
        insert(
            "orders", ORDER, "{_id: ObjectId('65a000000000000000000009'), total: 7, buyer: null}");
    Path dump =
        Files.write(
            folder.resolve("orders.bson"),
            Samples.dump(
                Read.raw(mongo.database().getCollection("orders")).find().into(new ArrayList<>())));
    for (Object source : List.of(uri, dump)) {
      assertThat(session.view("t", source, null))
          .contains(
              "_id:string",
              "n:int",
              "big:bigint",
              "x:double",
              "at:timestamp",
              "total:decimal(38,2)",
              "raw:binary")
          .contains(
              "tags:array<string>",
              "buyer:struct<id:string,items:array<struct<sku:string,qty:int>>>");
      assertThat(
              session.sql(
                  "SELECT _id, n, big, x, ok, unix_millis(at) at, total, name, key, raw, tags, buyer FROM t"))
          .containsExactly(
              "{'_id':'65a000000000000000000001','n':1,'big':9007199254740993,'x':0.1,'ok':true,'at':"
                  + Instant.parse("1850-03-04T05:06:07.089Z").toEpochMilli()
                  + ",'total':-123456789012345678901234.50,'name':'Zoë','key':'00000000-0000-4000-8000-000000000001',"
                  + "'raw':'AQI=','tags':['a',null],'buyer':{'id':'65a000000000000000000002',"
                  + "'items':[{'sku':'65a000000000000000000003','qty':2}]}}",
              "{'_id':'65a000000000000000000009','total':7.00}");
      assertThat(session.sql("SELECT buyer.items.qty FROM t WHERE buyer.id > ''"))
          .containsExactly("{'qty':[2]}");
      assertThat(session.sql("SELECT count(*) c FROM t")).containsExactly("{'c':2}");
    }
  }

  @Test
  void aGivenSchemaMayHaveNarrowTypesAndMaps() throws Exception {
    String uri =
        insert(
            "c",
            "{a: 7, b: '300', f: 0.1, d: ISODate('2026-03-01T00:00:00Z'), m: {x: 1, y: null}, other: 1}");
    spark.view(
        "t",
        uri,
        "a tinyint, b smallint, f float, d date, m map<string,bigint>, none int NOT NULL");
    assertThat(spark.sql("SELECT * FROM t WHERE d = date'2026-03-01'"))
        .containsExactly("{'a':7,'b':300,'f':0.1,'d':'2026-03-01','m':{'x':1,'y':null}}");
  }

  /** Complaint 5. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "int | 1.5", "tinyint | 300", "float | 0.123456789012",
            "date | ISODate('2026-03-01T10:00:00Z')",
        "decimal(5,1) | 0.25", "string | [1]", "array<int> | [1, 'x']", "map<string,int> | 3"
      })
  void aValueThatDoesNotFitFailsWithItsIdAndFieldUnlessAModeIsChosen(String type, String value)
      throws Exception {
    String uri = insert("c", "{_id: 1}", "{_id: 2, v: " + value + "}");
    String schema = "_id int, v " + type;
    spark.view("t", uri, schema);
    assertThatThrownBy(() -> spark.sql("SELECT * FROM t"))
        .hasMessageContaining(".c, _id 2: field v: ");
    spark.view("t", uri, schema, "mode", "DROPMALFORMED");
    assertThat(spark.sql("SELECT _id FROM t")).containsExactly("{'_id':1}");
    spark.view("t", uri, schema, "mode", "PERMISSIVE", "columnNameOfCorruptRecord", "bad");
    assertThat(spark.sql("SELECT _id FROM t WHERE v IS NULL AND bad LIKE '%\"v\"%'"))
        .containsExactly("{'_id':2}");
  }

  /** Complaints 1 and 2. */
  @Test
  void idsOfMixedTypesViewsTimeSeriesAndEmptyCollectionsGiveEachRowOnce() throws Exception {
    List<Function<Integer, Object>> ids =
        List.of(n -> n, n -> "s" + n, _ -> new ObjectId(), n -> new Document("k", n));
    mongo.insert(
        "mixed",
        IntStream.range(0, 8000).mapToObj(n -> padded(ids.get(n % 4).apply(n), n)).toList());
    command("{create: 'view', viewOn: 'mixed', pipeline: []}");
    command("{create: 'series', timeseries: {timeField: 't'}}");
    mongo.insert(
        "series",
        IntStream.range(0, 8000)
            .mapToObj(n -> new Document("t", Instant.ofEpochMilli(n)).append("n", n))
            .toList());
    command("{create: 'empty'}");
    String query = "SELECT count(*) c, count(DISTINCT n) d FROM t";
    for (String name : List.of("view", "series", "mixed")) {
      spark.view("t", mongo.uri(name), null, SMALL_SPLITS, "1");
      assertThat(spark.sql(query)).containsExactly("{'c':8000,'d':8000}");
    }
    assertThat(spark.sql("SELECT DISTINCT spark_partition_id() FROM t")).hasSizeGreaterThan(2);
    spark.view("t", mongo.uri("empty"), null);
    assertThat(spark.sql("SELECT * FROM t")).isEmpty();
  }

  private static int examined(List<Document> commands) {
    return commands.stream().mapToInt(it -> it.getInteger("docsExamined", 0)).sum();
  }

  /** Complaint 3, and the pushdown of columns and limits. */
  @Test
  void planningScansNothingAndTheServerSendsOnlyWhatIsNeeded() throws Exception {
    spark.view("t", numbered("c", 20_000), "n int, pad string", SMALL_SPLITS, "4");
    assertThat(examined(profile("c", () -> spark.sql("EXPLAIN COST SELECT * FROM t"))))
        .isLessThan(1000);
    assertThat(
            examined(
                profile("c", () -> assertThat(spark.sql("SELECT * FROM t LIMIT 3")).hasSize(3))))
        .isLessThan(10);
    List<Document> commands = profile("c", () -> spark.sql("SELECT sum(n) FROM t"));
    assertThat(commands.stream().mapToInt(it -> it.getInteger("responseLength", 0)).sum())
        .isBetween(200_000, 1_000_000);
  }

  @Test
  void aFilterOnAnIndexedFieldOrAnObjectIdUsesTheIndex() throws Exception {
    List<Document> documents =
        IntStream.range(0, 5000)
            .mapToObj(n -> padded(new ObjectId(), n).append("name", "n" + n).append("x", n + 0.1))
            .toList();
    String uri = mongo.insert("c", documents);
    command(
        "{createIndexes: 'c', indexes: [{key: {n: 1}, name: 'n'}, {key: {name: 1}, name: 'name'}, {key: {x: 1}, name: 'x'}]}");
    String id = documents.getLast().getObjectId("_id").toHexString();
    for (String schema : Arrays.asList(null, "_id string, n int, name string, x decimal(9,1)")) {
      spark.view("t", uri, schema);
      for (String filter :
          List.of(
              "_id = '" + id + "'",
              "_id >= '" + id + "'",
              "n > 4998",
              "x = 4999.1",
              "name LIKE 'n4999%'",
              "name IN ('n4999', 'x')")) {
        Callable<?> query =
            () ->
                assertThat(spark.sql("SELECT n FROM t WHERE " + filter))
                    .containsExactly("{'n':4999}");
        assertThat(examined(profile("c", query))).as(filter).isBetween(1, 20);
      }
    }
  }

  /** Complaint 4. */
  @Test
  void whatASampleMissesIsNeverLostInSilence() throws Exception {
    String uri = numbered("c", 5000);
    insert("c", "{_id: -1, n: NumberLong('9999999999'), rare: true}");
    assertThat(spark.view("t", uri, null)).contains("n:bigint", "rare:boolean");
    insert("c", "{_id: -2, later: 1}");
    assertThatThrownBy(() -> spark.sql("SELECT * FROM t"))
        .hasMessageContainingAll("_id -2", "\"later\" is not in the inferred schema");
    assertThat(spark.sql("SELECT count(n) c FROM t")).containsExactly("{'c':5001}");
  }

  /** Complaint 7. */
  @Test
  void aLostCursorIsResumed() throws Exception {
    spark.view("t", numbered("c", 60_000), "n int, pad string");
    var query =
        new FutureTask<>(() -> spark.sql("SELECT count(DISTINCT n) d, count(pad) c FROM t"));
    Thread.ofPlatform().start(query);
    Document cursors =
        Document.parse(
            "{$match: {type: 'idleCursor', ns: '" + mongo.database().getName() + ".c'}}");
    int killed = 0;
    while (!query.isDone() && killed < 2) {
      for (Document cursor :
          mongo
              .admin()
              .aggregate(List.of(Document.parse("{$currentOp: {idleCursors: true}}"), cursors))) {
        Object id = cursor.getEmbedded(List.of("cursor", "cursorId"), Object.class);
        Document kill = new Document("killCursors", "c").append("cursors", List.of(id));
        killed += mongo.database().runCommand(kill).getList("cursorsKilled", Long.class).size();
      }
    }
    assertThat(query.get()).containsExactly("{'d':60000,'c':60000}");
    assertThat(killed).isPositive();
  }

  @Test
  void mixedFieldsMayBeVariantsOnSparkFour() throws Exception {
    String uri =
        insert(
            "c",
            "{_id: 1, v: 5}",
            "{_id: 2, v: 'five'}",
            "{_id: 3, v: {a: [NumberDecimal('1.50'), null], b: null}}",
            "{_id: 4, v: ObjectId('65a000000000000000000001')}",
            "{_id: 5, v: ISODate('2026-03-01T10:00:00.123Z')}");
    assertThat(spark.view("t", uri, null, "mixedFields", "variant")).contains("v:variant");
    assertThat(spark.sql("SELECT _id, schema_of_variant(v) s FROM t WHERE _id != 3"))
        .containsExactly(
            "{'_id':1,'s':'BIGINT'}",
            "{'_id':2,'s':'STRING'}",
            "{'_id':4,'s':'OBJECT<`$oid`: STRING>'}",
            "{'_id':5,'s':'TIMESTAMP'}");
    spark.write("SELECT * FROM t", "append", mongo.uri("copy"));
    assertThat(found("copy")).containsExactlyInAnyOrderElementsOf(found("c"));
    assertThatThrownBy(() -> Session.of(Spark.THREE).view("t", uri, null, "mixedFields", "variant"))
        .hasMessageContaining("needs Spark 4");
  }

  @Test
  void sparseDocumentsFillSeveralBatches() throws Exception {
    String schema =
        IntStream.range(0, 90).mapToObj(n -> "f" + n + " int").collect(Collectors.joining(", "));
    String uri =
        mongo.insert(
            "c",
            IntStream.range(0, 30_000)
                .mapToObj(n -> new Document("_id", n).append("f" + n % 90, n))
                .toList());
    spark.view("t", uri, schema, "pushdown", "false");
    assertThat(spark.sql("SELECT count(*) c, sum(f0) s FROM t"))
        .containsExactly("{'c':30000,'s':" + 90 * 333 * 334 / 2 + "}");
  }

  @ParameterizedTest
  @EnumSource
  void theCatalogListsJoinsAndInserts(Spark release) throws Exception {
    Session session = Session.of(release);
    String shop = "mongo." + mongo.database().getName();
    insert("orders", "{_id: 1, buyer: ObjectId('65a000000000000000000001')}");
    insert("buyers", "{_id: ObjectId('65a000000000000000000001'), name: 'Ann'}");
    assertThat(session.sql("SHOW NAMESPACES IN mongo").toString())
        .contains(mongo.database().getName());
    assertThat(session.sql("SHOW TABLES IN " + shop))
        .hasSize(2)
        .anyMatch(row -> row.contains("'tableName':'orders'"));
    session.sql("INSERT INTO " + shop + ".orders VALUES (2, '65a000000000000000000001')");
    assertThat(found("orders"))
        .contains(Document.parse("{_id: 2, buyer: ObjectId('65a000000000000000000001')}"));
    String join =
        "SELECT o._id, name FROM "
            + shop
            + ".orders o JOIN "
            + shop
            + ".buyers b ON o.buyer = b._id";
    assertThat(session.sql(join))
        .containsExactly("{'_id':1,'name':'Ann'}", "{'_id':2,'name':'Ann'}");
    assertThat(session.sql("EXPLAIN " + join).getFirst()).contains("BroadcastHashJoin");
    assertThatThrownBy(() -> session.sql("SELECT * FROM " + shop + ".none"))
        .hasMessageContaining("TABLE_OR_VIEW_NOT_FOUND");
    assertThatThrownBy(() -> session.sql("DROP TABLE " + shop + ".orders"))
        .hasMessageContaining("drops nothing");
  }

  @Test
  void theOfficialConnectorsOptionsAreHonouredOrRefusedByName() throws Exception {
    insert("a", "{_id: 1, n: [1, 2]}");
    insert("b", "{_id: 2, n: [3]}");
    spark.sql("SET spark.mongodb.read.connection.uri=" + Cluster.variable("MONGODB_URI"));
    try {
      for (String collections : List.of("a,b", "*")) {
        spark.view(
            "t",
            null,
            null,
            "database",
            mongo.database().getName(),
            "collection",
            collections,
            "aggregation.pipeline",
            "{\"$unwind\": \"$n\"}");
        assertThat(spark.sql("SELECT n FROM t WHERE n >= 2")).containsExactly("{'n':2}", "{'n':3}");
      }
    } finally {
      spark.sql("RESET spark.mongodb.read.connection.uri");
    }
    for (String option :
        List.of("mongoClientFactory", "outputExtendedJson", "partitioner", "sampelSize")) {
      assertThatThrownBy(() -> spark.view("t", mongo.uri("a"), null, option, "true"))
          .message()
          .containsIgnoringCase(option)
          .contains("not supported");
    }
  }
}
