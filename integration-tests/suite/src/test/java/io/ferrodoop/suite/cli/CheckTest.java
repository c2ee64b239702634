package io.ferrodoop.suite.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.ferrodoop.suite.support.Cluster;
import io.ferrodoop.suite.support.Mongo;
import io.ferrodoop.suite.support.Run;
import io.ferrodoop.suite.support.Traffic;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.fs.FsShell;
import org.apache.hadoop.fs.Path;
import org.bson.BsonDocument;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code check} passes whatever a job wrote, and names what has happened to it since. */
class CheckTest {
  private static final int ROWS = 600;
  private static final List<Traffic> LINES = Traffic.random(2, ROWS, 200);
  private static final List<String> VALUES =
      """
      null|7|{$numberLong: '7'}|7.0|{$numberDecimal: '7.00'}|'7'|'007'|10|'10'|-0.0|7.5|0.1|1e30\
      |{$numberDecimal: '0.1'}|{$numberLong: '9007199254740993'}|9007199254740992.0\
      |1152921504606846976.0|{$numberDouble: 'NaN'}|{$numberDouble: '-Infinity'}|''|' a '|'a\\tb'\
      |'a\\nb'|'a\\\\b'|'\\\\N'|'é'|'\\uffff'|'😀'|'true'|true|false|'{"a":1}'|{a: 1}|{a: 'x\\ty'}|{}\
      |[]|[1, 'a']|{$oid: '0123456789abcdef01234567'}|{$date: 0}|{$date: -1}|{$date: 1700000000123}\
      |{$binary: {base64: 'AQI=', subType: '00'}}|{$binary: {base64: 'EjQ=', subType: '00'}}\
      |{$binary: {base64: 'AAECAwQFBgcICQoLDA0ODw==', subType: '04'}}|{$timestamp: {t: 1, i: 2}}\
      |{$minKey: 1}|{$maxKey: 1}\
      """
          .transform(all -> List.of(all.split("\\|")));
  private static final List<String> CELLS =
      List.of(
          "",
          "7",
          "7.0",
          "007",
          "+7",
          "10",
          "-1.5",
          "1e3",
          "99999999999999999999",
          "NaN",
          "true",
          "null",
          "\\N",
          " a ",
          "é",
          "a\\b",
          "\"a\tb\"",
          "\"a,\"\"b\"",
          "[1]",
          "2024-01-01");

  private static Mongo mongo;
  private static String collection;
  private static Path table;
  private static Path logs;
  private static Path sums;

  @BeforeAll
  static void writeInputs() throws Exception {
    Random random = new Random(3);
    mongo = new Mongo();
    List<BsonDocument> documents = new ArrayList<>();
    StringBuilder rows = new StringBuilder("n,A,b,age\n");
    for (int n = 0; n < ROWS; n++) {
      documents.add(
          BsonDocument.parse(
              "{n: %d, a: %s, in: {b: %s}, age: %d}"
                  .formatted(n, any(VALUES, random), any(VALUES, random), n % 90)));
      rows.append("%d,%s,%s,%d\n".formatted(n, any(CELLS, random), any(CELLS, random), n % 90));
    }
    mongo.database().getCollection("mixed", BsonDocument.class).insertMany(documents);
    collection = mongo.uri("mixed");
    table = Cli.file("mixed.csv", rows.toString());
    logs = Cluster.put(new Path(Cluster.newFolder(), "a.log"), Traffic.log(LINES));
    sums = Cli.job("flow-sum --reducers 3", logs);
  }

  @AfterAll
  static void close() {
    mongo.close();
  }

  private static String any(List<String> values, Random random) {
    return values.get(random.nextInt(values.size()));
  }

  private static Path copy(Path out) throws IOException {
    Path copy = Cli.newOutput();
    FileUtil.copy(Cluster.hdfs(), out, Cluster.hdfs(), copy, false, Cluster.conf());
    return copy;
  }

  private static void edit(Path part, Consumer<List<String>> change) throws IOException {
    List<String> rows = new ArrayList<>(Cluster.read(part).lines().toList());
    change.accept(rows);
    Cluster.put(part, (String.join("\n", rows) + "\n").getBytes(UTF_8));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "flow --reducers 3 | 3 parts; the rows are in order by total:desc, phone",
        "flow --by-prefix --format sequence | 4 parts; each row is in its part",
        "flow-sum --prefixes 130-139,190 --format jsonl | 3 parts; each row is in its part",
        "flow-sum --prefixes 170 --compress bzip2 | 2 parts; each row is in its part",
        "flow-sum --reducers 3 --format bson | 3 parts; each row is in its part",
        "flow-sort --reducers 3 --format jsonl | 3 parts; the rows are in order",
        "flow-sort --by-prefix | 4 parts; each row is in its part",
        "flow-sum --reducers 2 --format parquet | 2 parts; each row is in its part",
        "flow --reducers 2 --format parquet | 2 parts; the rows are in order"
      })
  void passesTheFlowJobs(String command, String told) throws Exception {
    Path out = Cli.job(command, command.startsWith("flow-sort") ? sums : logs);
    assertThat(Cli.out("check", out))
        .contains("finished, with " + Traffic.sums(LINES).size() + " rows in " + told);
  }

  static Stream<String> commands() {
    return Stream.of(
            "age-count",
            "aggregate --by a,in.b --count --avg age",
            "sort --by a:desc,in.b",
            "sort --by in.b:nulls-last,a:desc:nulls-first --schema n:int,a:any?,in.b:any?")
        .flatMap(command ->
            Stream.of("text", "sequence", "jsonl", "bson")
                .map(format -> command + " --reducers 3 --format " + format));
  }

  @ParameterizedTest
  @MethodSource("commands")
  void passesMixedTypesFromACollection(String command) throws Exception {
    assertThat(Cli.out("check", Cli.job(command, collection))).contains("3 parts", "in order by");
  }

  @ParameterizedTest
  @MethodSource("commands")
  void passesMixedTypesFromATable(String command) throws Exception {
    assertThat(Cli.out("check", Cli.job(command.replace("in.b", "b"), table)))
        .contains("3 parts", "in order by");
  }

  @ParameterizedTest
  @ValueSource(strings = {"text", "jsonl"})
  void passesAnOrderedAggregate(String format) throws Exception {
    String command = "aggregate --by in.b --count --max a --order-by max_a:desc,count --reducers 2";
    assertThat(Cli.out("check", Cli.job(command, collection, "--format", format)))
        .contains("the rows are in order by max_a:desc, count, in.b");
  }

  /** Other types are converted or are in the overflow. A number does not show that it was '007'. */
  @ParameterizedTest
  @ValueSource(
      strings = {"string", "int", "double", "decimal(38,2)", "objectid", "uuid", "json", "date"})
  void passesParquetWhoseKeysHaveMixedTypes(String type) throws Exception {
    boolean isNumeric = type.matches("int|double|decimal.*");
    String scalars = "{\"a\": {\"$not\": {\"$type\": [\"object\", \"array\"]}}}";
    for (String command : List.of("aggregate --by a --count", "sort --by a:desc")) {
      String[] options = {
        "--query", scalars, "--on-misfit=overflow", "-Dferrodoop.parquet.schema=a:" + type
      };
      Path out = Cli.job(command + " --reducers 3 --format parquet", collection, options);
      assertThat(Cli.out("check", out))
          .contains("3 parts", isNumeric ? "not checked" : "in order by a");
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "a.b | {\"a.b\":2} {\"a\":{\"b\":1}} {\"a\":{\"b\":3}}",
        "k | {\"k\":2,\"k\":\"z\"} {\"k\":1} {\"k\":3} {\"k\":4}"
      })
  void passesParquetWhoseKeyHasTwoPlaces(String key, String documents) throws Exception {
    Path in = Cli.file("a.json", documents.replace(' ', '\n'));
    assertThat(
            Cli.out("check", Cli.job("sort --format parquet --on-misfit overflow --by " + key, in)))
        .contains("in order by " + key);
  }

  @Test
  void saysThatParquetsStructsHideTheirOrder() throws Exception {
    assertThat(Cli.out("check", Cli.job("sort --by in --format parquet", collection)))
        .contains("the order was not checked");
  }

  @Test
  void findsParquetInAnotherOrderThanWasPromised() throws Exception {
    Path out = Cli.job("sort --by n --format parquet", collection);
    Path receipt = Cluster.hdfs().globStatus(new Path(out, "_RECEIPT0*"))[0].getPath();
    Cluster.hdfs().rename(receipt, new Path(out, receipt.getName().replace("~by~n", "~by~age")));
    // From row 91 on, the ages could still have been strings, up to "9".
    Cli.run("check", out).fails(1, "row 101", "belongs before");
  }

  @ParameterizedTest
  @ValueSource(strings = {"export", "sort --by n --format jsonl"})
  void findsADamagedLineOfJson(String command) throws Exception {
    Path out = Cli.job(command, collection);
    edit(Cli.parts(out).get(0), rows -> rows.set(4, rows.get(4).replace(':', ';')));
    Cli.run("check", out).fails(1, "00000.jsonl", "line 5");
  }

  @Test
  void damagedParquetNeverCrashesIt(@TempDir java.nio.file.Path folder) throws Exception {
    String lines =
        IntStream.range(1, 11).mapToObj("{\"_id\":%d}\n"::formatted).collect(Collectors.joining());
    Path out = Cli.job("export --format parquet", Cli.file("a.json", lines));
    byte[] whole;
    try (var in = Cluster.hdfs().open(Cli.parts(out).get(0))) {
      whole = in.readAllBytes();
    }
    List<Integer> statuses = new ArrayList<>();
    for (int at = 0; at < whole.length; at++) {
      byte[] damaged = whole.clone();
      damaged[at] ^= 4;
      Run run =
          Run.withoutCluster(Cli.BINARY, "cat", Files.write(folder.resolve("a.parquet"), damaged));
      if (run.status() != 0) {
        run.fails(1, "a.parquet");
      }
      statuses.add(run.status());
    }
    assertThat(statuses).contains(1);
  }

  @Test
  void passesBinaryKeysOfAnySubtype() throws Exception {
    Path keys =
        Cli.file(
            "a.jsonl",
            IntStream.range(0, 20)
                .mapToObj(n ->
                    "{\"k\": {\"$binary\": {\"base64\": \"%021dA==\", \"subType\": \"%s\"}}}\n"
                        .formatted(n, n % 2 == 0 ? "05" : "80"))
                .collect(Collectors.joining()));
    assertThat(Cli.out("check", Cli.job("aggregate --by k --count --reducers 3", keys)))
        .contains("20 rows in 3 parts");
  }

  @ParameterizedTest
  @CsvSource({
    "_SUCCESS, no _SUCCESS",
    "part-r-00000, part 00000 is missing",
    "part-r-00002, part 00002 is missing"
  })
  void namesWhatIsMissing(String name, String cause) throws Exception {
    Path out = copy(sums);
    Cluster.hdfs().delete(new Path(out, name), false);
    Cli.run("check", out).fails(1, cause);
  }

  @Test
  void findsAPartThatLostItsLastRow() throws Exception {
    Path out = copy(sums);
    edit(Cli.parts(out).get(1), rows -> rows.remove(rows.size() - 1));
    Cli.run("check", out).fails(1, "part-r-00001 is cut short");
  }

  @Test
  void findsSwappedRows() throws Exception {
    Path out = copy(sums);
    edit(Cli.parts(out).get(1), rows -> Collections.swap(rows, 4, 5));
    Cli.run("check", out).fails(1, "part-r-00001", "row 6", "belongs before");
  }

  @ParameterizedTest
  @ValueSource(strings = {"--reducers 3", "--by-prefix"})
  void findsARowInTheWrongPart(String option) throws Exception {
    Path out = Cli.job("flow-sum " + option, logs);
    String phone = Cluster.parts(out).get(0).substring(0, 11);
    edit(Cli.parts(out).get(1), rows -> rows.set(0, phone + rows.get(0).substring(11)));
    Cli.run("check", out).fails(1, "part-r-00001", "row 1", "belongs in another part");
  }

  @Test
  void withoutAReceiptItFindsAGapAndHalfARow() throws Exception {
    Path out = Cli.file("_SUCCESS", "").getParent();
    Cluster.put(new Path(out, "part-r-00001"), "b\n".getBytes(UTF_8));
    Cli.run("check", out).fails(1, "part 00000 is missing");
    Cluster.put(new Path(out, "part-r-00000"), "a".getBytes(UTF_8));
    Cli.run("check", out).fails(1, "part-r-00000 is cut short");
    Cluster.put(new Path(out, "part-r-00000"), "z\n".getBytes(UTF_8));
    assertThat(Cli.out("check", out)).contains("2 rows in 2 parts", "were not checked");
  }

  /** Outputs outlive releases, so neither these names nor the parts of these rows may change. */
  @Test
  void anOutputOfTheFirstReleaseStillChecks() throws Exception {
    Path out = Cli.file("_SUCCESS", "").getParent();
    Cluster.put(
        new Path(out, "_RECEIPT0~1~aggregate~9+40~format~text~by~city~functions~count%2Cavg%3Aage"),
        new byte[0]);
    Cluster.put(new Path(out, "part-r-00000"), "Bern\t1\t3\n".getBytes(UTF_8));
    Cluster.put(
        new Path(out, "part-r-00001"),
        "\\N\t1\t5\n7\t1\t4\nLima\t1\t6\nOslo\t2\t2\nRome\t1\t2\n".getBytes(UTF_8));
    assertThat(Cli.out("check", out))
        .endsWith(
            "6 rows in 2 parts; each row is in its part, and each part is in order by city\n");
    assertThat(Cli.json("head", out).get(0).keySet()).containsExactly("city", "count", "avg_age");
  }

  @Test
  void theReceiptAddsNothingToTheRows(@TempDir java.nio.file.Path folder) throws Exception {
    assertThat(Cluster.names(sums)).anyMatch(name -> name.startsWith("_RECEIPT"));
    var merged = folder.resolve("merged");
    String[] words = {"-getmerge", sums.toString(), merged.toUri().toString()};
    assertThat(new FsShell(Cluster.conf()).run(words)).isZero();
    assertThat(Files.readAllLines(merged))
        .containsExactlyInAnyOrderElementsOf(Traffic.text(Traffic.sums(LINES)).lines().toList());
    assertThat(Cli.out("cat", sums + "/*")).isEqualTo(Files.readString(merged));

    var local = folder.resolve("copy");
    Cluster.hdfs().copyToLocalFile(sums, new Path(local.toUri()));
    assertThat(Run.of("sh", "-c", "cat \"$0\"/*", local).out()).isEqualTo(Files.readString(merged));
    assertThat(Run.withoutCluster(Cli.BINARY, "check", local).succeeds().out())
        .contains("in order by phone");
  }
}
