package io.ferrodoop.suite.transfer;

import static org.assertj.core.api.Assertions.assertThat;

import io.ferrodoop.suite.mongo.Read;
import io.ferrodoop.suite.support.DuckDb;
import io.ferrodoop.suite.support.Folders;
import io.ferrodoop.suite.support.Mongo;
import io.ferrodoop.suite.support.Run;
import io.ferrodoop.suite.support.Traffic;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.bson.Document;
import org.bson.RawBsonDocument;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Parquet as DuckDB reads it, and the new formats as the output of the other commands. */
class ParquetTest {
  private static final String[] ORDERS = {
    """
    {_id: {$oid: '0123456789abcdef01234567'}, paid: true, name: 'é 汉', n: 1, big: {$numberLong: '9007199254740993'},
     rate: 0.5, total: {$numberDecimal: '-1234567890123456789012.25'}, at: {$date: '2024-03-01T09:30:00.123Z'},
     raw: {$binary: {base64: 'AP8=', subType: '00'}}, key: {$uuid: '01234567-89ab-cdef-0123-456789abcdef'},
     tags: ['a', null, 'b'], address: {city: 'Oslo', 'zip code': 150}, items: [{sku: 'x', sizes: [1, 2]}, {sku: 'y'}],
     odd: {$timestamp: {t: 1, i: 2}}}
    """,
    """
    {_id: {$oid: '0123456789abcdef01234568'}, paid: null, name: '', big: 2, rate: 3, total: {$numberDecimal: '7.5'},
     at: {$date: {$numberLong: '-1'}}, tags: [], address: {city: null}, items: [null]}
    """,
    "{_id: {$oid: '0123456789abcdef01234569'}, tags: null, address: null}"
  };
  private static final String[] MISFITS = {
    "{_id: 1, n: 1.0, tags: ['a'], address: {city: 'Oslo'}}",
    "{_id: 2, n: 'many', tags: ['b'], extra: {$numberLong: '5'}}",
    "{_id: 3, n: 3, tags: ['c', [4]], address: {city: 'Rome', zip: 100}}",
    "{_id: 4, n: 1.5, address: 'unknown'}"
  };
  private static final String NARROW =
      "_id:int, n:int, tags:list<string>, address:struct<city:string>";

  @TempDir Path folder;
  private final Mongo mongo = new Mongo();

  @AfterEach
  void close() {
    mongo.close();
  }

  private String stored(List<RawBsonDocument> documents) {
    Read.raw(mongo.database().getCollection("c")).insertMany(documents);
    return mongo.uri("c");
  }

  private Run export(String out, Object... arguments) throws Exception {
    return Run.local("export", "--format", "parquet", arguments, folder.resolve(out));
  }

  private List<String> query(String out, String sql) throws Exception {
    return DuckDb.query(folder.resolve(out), sql);
  }

  private List<String> columns(String out) throws Exception {
    return query(out, "SELECT column_name, column_type FROM (DESCRIBE FROM PARTS)");
  }

  @Test
  void inferredColumnsHaveRealTypesAndThePrintedSchemaGivesTheSame() throws Exception {
    String uri = stored(Samples.parse(ORDERS));
    Run run = export("out", "--split-rows", 1, uri).succeeds();
    assertThat(run.err()).contains("3 rows written").doesNotContain("with values in _overflow");
    assertThat(
            columns("out").stream()
                .map(column -> column.replaceFirst("DECIMAL\\(\\d+,", "DECIMAL(P,")))
        .containsExactlyInAnyOrder(
            "_id|VARCHAR",
            "paid|BOOLEAN",
            "name|VARCHAR",
            "n|INTEGER",
            "big|BIGINT",
            "rate|DOUBLE",
            "total|DECIMAL(P,2)",
            "at|TIMESTAMP WITH TIME ZONE",
            "raw|BLOB",
            "key|VARCHAR",
            "tags|VARCHAR[]",
            "address|STRUCT(city VARCHAR, \"zip code\" INTEGER)",
            "items|STRUCT(sku VARCHAR, sizes INTEGER[])[]",
            "odd|VARCHAR");
    assertThat(
            query(
                "out",
                "SELECT _id, paid, name, n, big, rate, total, epoch_ms(\"at\") FROM PARTS ORDER BY _id"))
        .containsExactly(
            "0123456789abcdef01234567|true|é 汉|1|9007199254740993|0.5|-1234567890123456789012.25|1709285400123",
            "0123456789abcdef01234568|NULL||NULL|2|3.0|7.50|-1",
            "0123456789abcdef01234569|NULL|NULL|NULL|NULL|NULL|NULL|NULL");
    assertThat(query("out", "SELECT tags, address, items FROM PARTS ORDER BY _id"))
        .containsExactly(
            "[a, NULL, b]|{'city': Oslo, 'zip code': 150}|[{'sku': x, 'sizes': [1, 2]}, {'sku': y, 'sizes': NULL}]",
            "[]|{'city': NULL, 'zip code': NULL}|[NULL]",
            "NULL|NULL|NULL");
    assertThat(query("out", "SELECT hex(raw), key, odd FROM PARTS WHERE n = 1"))
        .containsExactly(
            "00FF|01234567-89ab-cdef-0123-456789abcdef|{\"$timestamp\":{\"t\":1,\"i\":2}}");

    String prefix = "export: schema ";
    String schema =
        run.err().lines().filter(line -> line.startsWith(prefix)).findFirst().orElseThrow();
    export("again", "--schema", schema.substring(prefix.length()), uri).succeeds();
    assertThat(columns("again")).isEqualTo(columns("out"));
    assertThat(query("again", "FROM PARTS ORDER BY _id"))
        .isEqualTo(query("out", "FROM PARTS ORDER BY _id"));
  }

  @Test
  void whatDoesNotFitIsKeptInTheOverflowAndCounted() throws Exception {
    Run run =
        export("out", "--schema", NARROW, "--on-misfit", "overflow", stored(Samples.parse(MISFITS)))
            .succeeds();
    assertThat(run.err()).contains("4 rows written, 3 of them with values in _overflow");
    assertThat(query("out", "FROM PARTS ORDER BY _id"))
        .containsExactly(
            "1|1|[a]|{'city': Oslo}|NULL",
            "2|NULL|[b]|NULL|{\"n\":\"many\"}",
            "3|3|[c, NULL]|{'city': Rome}|{\"tags\":[\"c\",[{\"$numberInt\":\"4\"}]]}",
            "4|NULL|NULL|NULL|{\"n\":{\"$numberDouble\":\"1.5\"},\"address\":\"unknown\"}");
  }

  @Test
  void aNumberIsNeverRoundedToFit() throws Exception {
    String uri =
        stored(
            Samples.parse(
                "{_id: 1, i: 2147483648, d: 9007199254740993, m: {$numberDecimal: '1.005'}}",
                "{_id: 2, m: {$numberDecimal: '1000'}}",
                "{_id: 3, m: 0.125}",
                "{_id: 4, i: {$numberDecimal: '7.00'}, d: 9007199254740992, m: {$numberDecimal: '999.990'}}"));
    export(
            "out",
            "--schema",
            "_id:int, i:int, d:double, m:decimal(5,2)",
            "--on-misfit",
            "overflow",
            uri)
        .succeeds();
    assertThat(query("out", "SELECT i, d::BIGINT, m, _overflow IS NULL FROM PARTS ORDER BY _id"))
        .containsExactly(
            "NULL|NULL|NULL|false",
            "NULL|NULL|NULL|false",
            "NULL|NULL|NULL|false",
            "7|9007199254740992|999.99|true");
  }

  @Test
  void aJsonColumnTakesEveryType() throws Exception {
    List<RawBsonDocument> documents = Samples.everyType();
    Path dump = Files.write(folder.resolve("c.bson"), Samples.dump(documents));
    export("out", "--schema", "_id:string, v:json, in:struct<v:json>, list:json", dump).succeeds();
    String json =
        "SELECT printf('{_id: \"%s\", v: %s, in: {v: %s}, list: %s}', _id, coalesce(v, 'null'), coalesce(\"in\".v, 'null'), list) FROM PARTS";
    Samples.assertSame(query("out", json).stream().map(RawBsonDocument::parse).toList(), documents);
  }

  @Test
  void aValueThatFitsNoGivenColumnIsABadRecord() throws Exception {
    String uri = stored(Samples.parse(MISFITS));
    export("out", "--schema", NARROW, uri).fails(1, "_id 2", "field n: \"many\" is no int");
    assertThat(Folders.names(folder)).isEmpty();

    Run run = export("out", "--schema", NARROW, "--on-bad-record", "skip", uri).succeeds();
    assertThat(run.err()).contains("3 rejected; 1 row");
    assertThat(query("out", "SELECT _id FROM PARTS")).containsExactly("1");
    Path rejected = folder.resolve("out/_rejected");
    assertThat(Files.readAllLines(rejected.resolve(Folders.names(rejected).get(0)))).hasSize(3);
  }

  @ParameterizedTest
  @CsvSource({"'', SNAPPY", "gzip, GZIP", "zstd, ZSTD"})
  void pagesAreCompressed(String codec, String name) throws Exception {
    Path dump = Files.write(folder.resolve("c.bson"), Samples.dump(Samples.numbered(0, 50_000)));
    export("out", codec.isEmpty() ? new Object[0] : new Object[] {"--compress", codec}, dump)
        .succeeds();
    assertThat(Folders.names(folder.resolve("out"))).contains("_SUCCESS", "part-m-00000.parquet");
    assertThat(query("out", "SELECT DISTINCT compression FROM parquet_metadata(PARTS)"))
        .containsExactly(name);
    assertThat(
            query(
                "out",
                "SELECT count(*), count(DISTINCT n), max(n) FROM PARTS WHERE text = 'row ' || _id AND n = _id"))
        .containsExactly("50000|50000|49999");
  }

  @Test
  void anEmptyCollectionIsATableWithNoRows() throws Exception {
    mongo.database().createCollection("c");
    export("inferred", mongo.uri("c")).succeeds();
    assertThat(query("inferred", "SELECT count(*) FROM PARTS")).containsExactly("0");
    export("given", "--schema", "n:long", mongo.uri("c")).succeeds();
    assertThat(columns("given")).containsExactly("n|BIGINT");
  }

  @Test
  void anAggregateIsWrittenAsParquetAndAsJson() throws Exception {
    Object[] ages = {"aggregate", "--by", "sex", "--count", "--avg", "age"};
    String people = mongo.sevenPeople();
    Run.local(ages, "--format", "parquet", people, folder.resolve("out")).succeeds();
    assertThat(query("out", "SELECT sex, count, avg_age FROM PARTS ORDER BY sex"))
        .containsExactly("F|2|15.0", "M|3|16.5", "NULL|2|17.5");
    Run.local(ages, "--format", "jsonl", "--relaxed", people, folder.resolve("json")).succeeds();
    assertThat(Folders.parts(folder.resolve("json")).get(0).lines())
        .containsExactly(
            "{\"sex\":null,\"count\":2,\"avg_age\":17.5}",
            "{\"sex\":\"F\",\"count\":2,\"avg_age\":15.0}",
            "{\"sex\":\"M\",\"count\":3,\"avg_age\":16.5}");
  }

  @Test
  void aRankingIsWrittenAsParquetAndAsJsonInItsOrder() throws Exception {
    List<Traffic> lines = Traffic.random(1, 1_000, 200);
    List<String> ranking = Traffic.text(Traffic.ranking(lines)).replace('\t', '|').lines().toList();
    Path log = Files.write(folder.resolve("a.log"), Traffic.log(lines));
    Run.local("flow", "--format", "parquet", "--reducers", 2, log, folder.resolve("out"))
        .succeeds();
    assertThat(query("out", "SELECT phone, up, down, total FROM PARTS")).isEqualTo(ranking);
    assertThat(columns("out"))
        .startsWith("phone|VARCHAR", "up|BIGINT", "down|BIGINT", "total|BIGINT");

    Run.local("flow", "--format", "jsonl", log, folder.resolve("json")).succeeds();
    assertThat(Folders.parts(folder.resolve("json")).get(0).lines().map(Document::parse))
        .map(row ->
            row.getString("phone")
                + "|"
                + row.getLong("up")
                + "|"
                + row.getLong("down")
                + "|"
                + row.getLong("total"))
        .isEqualTo(ranking);
  }
}
