package io.ferrodoop.suite.reports;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ferrodoop.suite.support.Cluster;
import io.ferrodoop.suite.support.DuckDb;
import io.ferrodoop.suite.support.Folders;
import io.ferrodoop.suite.support.Mongo;
import io.ferrodoop.suite.support.Run;
import io.ferrodoop.suite.support.Spark;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;
import org.bson.json.JsonMode;
import org.bson.json.JsonWriterSettings;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Partitioned output, and what other tools and later runs make of it. */
class LakeTest {
  private static final Object[] BY_DAY = {
    "export", "--format", "parquet", "--partition-by", "day(at)"
  };

  @TempDir Path folder;

  private Path lake() {
    return folder.resolve("lake");
  }

  private Path day(int day, String... fields) throws IOException {
    return Local.json(
        folder.resolve("in.jsonl"),
        Stream.of(fields)
            .map(it -> "{'at': {'$date': '2026-03-0%dT12:00:00Z'}, %s}".formatted(day, it))
            .toArray(String[]::new));
  }

  private List<String> query(String columns) throws Exception {
    return DuckDb.query(
        lake(),
        "SELECT %s FROM read_parquet('%s/*/*.parquet', union_by_name = true) ORDER BY ALL"
            .formatted(columns, lake()));
  }

  private List<String> sumOfN(String filter) throws Exception {
    Path out = folder.resolve("out");
    Local.job("aggregate", "--sum", "n", "--overwrite", "--query", filter, lake(), out);
    return Folders.parts(out);
  }

  @Test
  void foldersAreEscapedAsInHiveAndAnImportBringsEveryValueBack() throws Exception {
    List<RawBsonDocument> documents = new ArrayList<>();
    for (String key :
        List.of("'a/b=c: 100%'", "''", "12", "'12'", "NumberLong(13)", "'..'", "'ü'", "true")) {
      documents.add(
          RawBsonDocument.parse(
              "{_id: ObjectId('0123456789abcdef0123456%d'), at: ISODate('2026-03-01T12:00:00.123Z'), total: NumberDecimal('1.50'), Total: 2, none: [{u: UUID('01234567-89ab-cdef-0123-456789abcdef')}], any: %s, k: %s}"
                  .formatted(documents.size(), documents.isEmpty() ? "[]" : key, key)));
    }
    try (Mongo mongo = new Mongo()) {
      mongo.database().getCollection("c", RawBsonDocument.class).insertMany(documents);
      Local.job(
          "export", "--format", "parquet", "--partition-by", "k,year(at)", mongo.uri("c"), lake());
      assertThat(
              Local.files(lake()).stream()
                  .map(it -> it.substring(0, it.indexOf("/at_year=2026/part-r-00000"))))
          .containsExactly(
              "k=..",
              "k=12",
              "k=12",
              "k=13",
              "k=__HIVE_DEFAULT_PARTITION__",
              "k=a%2Fb%3Dc%3A 100%25",
              "k=true",
              "k=ü");
      Local.job("import", lake(), mongo.uri("back"));
      assertThat(mongo.database().getCollection("back", BsonDocument.class).find())
          .containsExactlyInAnyOrderElementsOf(
              documents.stream()
                  .map(it ->
                      BsonDocument.parse(
                          it.toJson(
                              JsonWriterSettings.builder().outputMode(JsonMode.EXTENDED).build())))
                  .toList());
    }
  }

  @Test
  void aLaterRunReplacesItsOwnPartitionsAndKeepsTheTypes() throws Exception {
    Local.job(BY_DAY, day(1, "'n': {'$numberLong': '5'}, 'note': null, 'price': 1.5"), lake());
    Local.job(BY_DAY, "--overwrite-partitions", day(2, "'n': 1, 'note': 7", "'n': 2"), lake());
    Local.job(BY_DAY, "--overwrite-partitions", day(2, "'n': null, 'price': 3"), lake());
    Local.job(BY_DAY, "--overwrite-partitions", day(3), lake());
    assertThat(query("at_day, n, note, price"))
        .containsExactly("2026-03-01|5|NULL|1.5", "2026-03-02|NULL|NULL|3.0");
    assertThat(
            DuckDb.query(
                lake(),
                "SELECT name, type FROM parquet_schema('%s/at_day=2026-03-02/*.parquet') WHERE name IN ('n', 'note', 'price')"
                    .formatted(lake())))
        .containsExactlyInAnyOrder("n|INT64", "note|INT32", "price|DOUBLE");

    Run misfit = Run.local(BY_DAY, "--overwrite-partitions", day(1, "'n': 'many'"), lake());
    assertThat(misfit.err())
        .contains("field n: \"many\" is no long, and the table keeps its types");
    assertThatThrownBy(() ->
            Local.job(
                "export",
                "--format",
                "parquet",
                "--partition-by",
                "n",
                "--overwrite-partitions",
                day(1, "'n': 1"),
                lake()))
        .hasMessageContaining("in folders by n, unlike");
    assertThat(query("n")).containsExactly("5", "NULL");
    assertThat(Folders.names(folder)).containsExactly("in.jsonl", "lake");
    assertThat(Folders.names(lake()))
        .containsExactly("_SUCCESS", "_TIME_ZONE~UTC", "at_day=2026-03-01", "at_day=2026-03-02");
  }

  @Test
  void anEmptyDayKeepsTheColumnsOfTheOutputThatItReplaces() throws Exception {
    Local.job("export", "--format", "parquet", day(1, "'n': 1.5"), lake());
    Local.job(
        "export",
        "--format",
        "parquet",
        "--overwrite",
        "--query",
        "{\"n\": 2}",
        day(1, "'n': 1"),
        lake());
    assertThat(DuckDb.query(lake(), "SELECT count(*), typeof(any_value(n)) FROM PARTS"))
        .containsExactly("0|DOUBLE");
  }

  @Test
  void excludedFoldersAreNotOpened() throws Exception {
    Local.job(BY_DAY, day(1, "'n': 1"), lake());
    Local.job(BY_DAY, "--overwrite-partitions", day(2, "'n': 2"), lake());
    Files.writeString(lake().resolve(Local.files(lake()).getFirst()), "damaged");
    for (String since : List.of("\"2026-03-02\"", "{\"$date\": \"2026-03-02T00:00:00Z\"}")) {
      assertThat(sumOfN("{\"at_day\": {\"$gte\": %s}}".formatted(since))).containsExactly("2\n");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"parquet", "csv", "jsonl", "bson"})
  void eachPartitionHasOneFileAndItsColumnCanBeNamed(String format) throws Exception {
    String[] rows =
        IntStream.range(0, 9000)
            .mapToObj(n -> "{'n': %d, 'a': {'k': %d}}".formatted(n, n * 7 % 60))
            .toArray(String[]::new);
    Local.job(
        "export",
        "--format",
        format,
        "--partition-by",
        "a.k",
        "-Dferrodoop.memory_mb=1",
        "-Dmapreduce.input.fileinputformat.split.maxsize=50000",
        Local.json(folder.resolve("in.jsonl"), rows),
        lake());
    assertThat(Local.files(lake())).hasSize(60);
    Local.job(
        "aggregate",
        "--by",
        "a_k",
        "--count",
        "--min",
        "n",
        "--query",
        "{\"a_k\": {\"$in\": [7, 14]}}",
        lake(),
        folder.resolve("out"));
    assertThat(Folders.parts(folder.resolve("out"))).containsExactly("7\t150\t1\n14\t150\t2\n");
    assertThat(Local.cli("check", "--json", lake()).succeeds().out())
        .startsWith("{\"ok\":true,\"rows\":9000,\"parts\":60,");
  }

  @Test
  void groupsAndSortedRecordsArePartitionedToo() throws Exception {
    Path in =
        Local.json(
            folder.resolve("in.jsonl"),
            "{'a': 1, 'b': 'y'}",
            "{'a': 2, 'b': 'x'}",
            "{'a': 3, 'b': 'y'}",
            "{'a': 1, 'b': 'y'}");
    Local.job(
        "aggregate",
        "--by",
        "a,b",
        "--count",
        "--format",
        "parquet",
        "--partition-by",
        "b",
        in,
        lake());
    assertThat(Local.files(lake())).hasSize(2);
    assertThat(Local.cli("cat", "--csv", lake()).succeeds().out())
        .isEqualTo("a,count,b\r\n2,1,x\r\n1,2,y\r\n3,1,y\r\n");
    Local.job(
        "sort",
        "--by",
        "a:desc",
        "--format",
        "parquet",
        "--partition-by",
        "b",
        "--overwrite",
        in,
        lake());
    assertThat(Local.cli("cat", lake()).succeeds().out()).isEqualTo("2\tx\n3\ty\n1\ty\n1\ty\n");
  }

  @Test
  void aLakeIsPartitionedAnewWithItsNullsAndMissingFields() throws Exception {
    Path in =
        Local.json(
            folder.resolve("in.jsonl"), "{'a': null, 'b': 1}", "{'b': 2}", "{'a': 'x', 'b': 1}");
    Path again = folder.resolve("again");
    Local.job("export", "--format", "parquet", "--partition-by", "a", in, lake());
    Local.job("export", "--format", "parquet", "--partition-by", "b", lake(), again);
    assertThat(Local.files(lake())).hasSize(2);
    assertThat(
            DuckDb.query(again, "SELECT a, b FROM '%s/*/*.parquet' ORDER BY ALL".formatted(again)))
        .containsExactly("x|1", "NULL|1", "NULL|2");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"export", "aggregate --by day(at)", "aggregate --by day(at) --reducers 2"})
  void aLaterRunInAnotherTimeZoneIsRefused(String command) throws Exception {
    Object[] nightly =
        (command + " --format jsonl --partition-by day(at) --overwrite-partitions").split(" ", -1);
    Path in = day(1, "'n': 1");
    Run.local(nightly, "--time-zone", "Europe/Berlin", in, lake()).succeeds();
    assertThat(Folders.names(lake())).contains("_TIME_ZONE~Europe~Berlin");
    Run.local(nightly, in, lake())
        .fails(2, "in the time zone Europe/Berlin, and this job's in UTC");
  }

  @Test
  void aLakeOfCsvKeepsItsColumnsAndTheirTypes() throws Exception {
    Object[] nightly = "export --format csv --partition-by d --overwrite-partitions".split(" ", -1);
    Path in = folder.resolve("in.jsonl");
    Local.job(nightly, Local.json(in, "{'d': 'a', 'zip': '007', 'v': 1}"), lake());
    Local.job(
        nightly, Local.json(in, "{'v': 2, 'd': 'b', 'zip': 12, 'new': 3, 'none': null}"), lake());
    assertThat(lake().resolve(Local.files(lake()).getLast()))
        .hasContent("d,zip,v,new\r\nb,12,2,3\r\n");
    assertThat(Local.cli("cat", "--json", lake()).succeeds().out()).contains("\"zip\":\"12\"");
  }

  @Test
  void aQueryAndItsNegationDivideAnotherToolsFolders() throws Exception {
    DuckDb.query(
        lake(),
        "COPY (FROM (VALUES (1, '1234', '01'), (2, 'abc', '1'), (4, '99', '2')) t(n, z, m)) TO '%s' (FORMAT parquet, PARTITION_BY (z, m))"
            .formatted(lake()));
    for (String query : List.of("{'z': 1234}", "{'z': {'$gt': 100}}", "{'m': 1}", "{'z': '99'}")) {
      List<String> sums = new ArrayList<>();
      for (String each : List.of(query, "{'$nor': [%s]}".formatted(query))) {
        sums.addAll(sumOfN(each.replace('\'', '"')));
      }
      assertThat(sums)
          .as(query)
          .isEqualTo(query.contains("99") ? List.of("4\n", "3\n") : List.of("0\n", "7\n"));
    }
  }

  @Test
  @Tag("yarn")
  @Tag("full")
  void sparkReadsALakeThatYarnHasWrittenThroughItsDdl() throws Exception {
    var in =
        Cluster.put(
            Cluster.newFolder().suffix("/in.jsonl"),
            Files.readAllBytes(
                day(
                    1,
                    "'k': 'a:/b', 'odd `name': {'x y': [1.5]}",
                    "'k': null, 'd': {'$numberDecimal': '1.25'}")));
    var out = Cluster.put(in.suffix("-lake/_SUCCESS"), new byte[0]).getParent();
    Run.yarn(
            "export",
            "--format",
            "parquet",
            "--partition-by",
            "day(at),k",
            "--overwrite-partitions",
            in,
            out)
        .succeeds();
    String ddl = Run.of("dist/ferrodoop", "schema", "--ddl", "spark", out).succeeds().out();
    assertThat(Spark.FOUR.run("PrintTable", ddl).lines())
        .containsExactlyInAnyOrder(
            "{\"at\":\"2026-03-01T12:00:00.000Z\",\"odd `name\":{\"x y\":[1.5]},\"at_day\":\"2026-03-01\",\"k\":\"a:/b\"}",
            "{\"at\":\"2026-03-01T12:00:00.000Z\",\"d\":1.25,\"at_day\":\"2026-03-01\"}");
    assertThat(Run.of("dist/ferrodoop", "schema", "--ddl", "hive", out).succeeds().out())
        .startsWith("CREATE EXTERNAL TABLE `in_jsonl_lake` (")
        .contains(
            "PARTITIONED BY (\n  `at_day` STRING,\n  `k` STRING\n)\nSTORED AS PARQUET\nLOCATION 'hdfs://");
  }
}
