package io.ferrodoop.suite.values;

import static org.assertj.core.api.Assertions.assertThat;

import io.ferrodoop.suite.support.DuckDb;
import io.ferrodoop.suite.support.Folders;
import io.ferrodoop.suite.support.Mongo;
import io.ferrodoop.suite.support.Run;
import io.ferrodoop.suite.support.Spark;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.bson.Document;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Small tables and documents, each with a kind of value that is easily misread. */
class CasesTest {
  private static final Path VALUES = Run.DATA.resolve("values");

  @TempDir Path folder;

  private Path out() {
    return folder.resolve("out");
  }

  private Run run(String command, String file) throws Exception {
    return Run.local(command.split(" "), VALUES.resolve(file), out());
  }

  private static List<String> lines(Path out) throws Exception {
    return String.join("", Folders.parts(out)).lines().toList();
  }

  /** In the rows, an apostrophe stands for a double quote and a space for a tab. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          empty-string.jsonl | aggregate --by site --avg depth | a 15
          long-ids.jsonl | aggregate --by acct --count | 98765432109876543210 1; 98765432109876543211 1
          underflow.csv | aggregate --by code --sum qty | 0 2; 12e-999 1
          missing-marks.csv | aggregate --by site --avg rate --null . --null - --on-bad-record skip | a 4; b 4; c 4; d 4
          exponents.csv | aggregate --by k --min v | a -10000000000000000
          thousands.csv | aggregate --by k --sum v | a 1204.00
          day-first.csv | aggregate --by k --min day --max day | a 2026-02-28 2026-04-01
          drifted-money.jsonl | aggregate --by k --sum v --max v | a 27.49 19.99; b 5.00 5.00; c 1.01 1.01
          cut-line.log | aggregate --by h --count --schema h:string,s:int,u:string --on-bad-record skip | a 70; c 1; d 1
          pipes.tbl | export --relaxed --schema id:int,s:text,n:int | {'id':1,'s':'pear','n':3}; {'id':2,'s':'plum','n':4}; {'id':3,'s':'fig','n':5}
          control-a.txt | export --relaxed --schema id:int,s:text | {'id':1,'s':'pear'}; {'id':2,'s':'plum'}; {'id':3,'s':'fig'}
          pipes-with-commas.txt | export --relaxed | {'id':1,'name':'Roy, Ana','amount':10}; {'id':2,'name':'Moss, Cy','amount':20}; {'id':3,'name':'Lima, Ed','amount':30}
          backslash-quotes.csv | export --relaxed | {'id':1,'note':'she said \\'no\\''}; {'id':2,'note':'{\\'k\\':\\'v\\'}'}
          bare-quotes.tsv | export --relaxed | {'id':'t1','title':'Plain','mins':10}; {'id':'t2','title':'\\'Open start','mins':20}; {'id':'t3','title':'Middle','mins':30}; {'id':'t4','title':'The 12\\'','mins':40}; {'id':'t5','title':'Last','mins':50}
          year-headers.csv | export --relaxed | {'place':'North','code':'N','2019':5,'2020':6}; {'place':'South','code':'S','2019':7,'2020':8}
          preamble.csv | export --relaxed | {'place':'North','code':'N','unit':'kg'}
          """)
  void givesTheseRows(String file, String command, String rows) throws Exception {
    run(command, file).succeeds();
    assertThat(lines(out()))
        .map(line -> line.replace('\t', ' ').replace('"', '\''))
        .containsExactly(rows.split("; "));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          missing-marks.csv | aggregate --by site --avg rate | offset 14: field rate: "." is no number
          missing-marks.csv | aggregate --by site --avg rate --null . --null - | offset 30: field rate: "E12"
          bad-decimals.jsonl | export --on-bad-record skip | every record was rejected
          pipes.tbl | export | it has no header
          control-a.txt | export | it has no header
          inner-quotes.csv | export | offset 13: a quote inside
          """)
  void isRefused(String file, String command, String cause) throws Exception {
    run(command, file).fails(1, cause);
    assertThat(Folders.names(folder)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          drifted-money.jsonl | aggregate --by k --sum v | sum_v | 27.49 5.0 1.01
          drifted-money.jsonl | export | sum(v) | 33.50
          drifted-money.jsonl | export --schema k:string,v:decimal(38,2) | sum(v) | 33.50
          codes.csv | export | zip | 12345 23456 01234 A-77 34567
          small-floats.csv | export | x::DECIMAL(6,5) | 0.50000 0.00001 0.25000
          unnamed-index.csv | export | concat(column1, kind) | 0pear 1plum
          """)
  void parquetHasEveryValue(String file, String command, String column, String values)
      throws Exception {
    run(command + " --format parquet", file).succeeds();
    assertThat(DuckDb.query(out(), "SELECT " + column + " FROM PARTS"))
        .containsExactly(values.split(" "));
  }

  @ParameterizedTest
  @EnumSource
  @Tag("full")
  void sparkReadsADateBefore1900(Spark spark) throws Exception {
    run("export --format parquet", "old-date.jsonl").succeeds();
    assertThat(spark.run("PrintParquet", out()))
        .isEqualTo("{\"_id\":1,\"born\":\"1899-05-06T00:00:00.000Z\"}\n");
  }

  @Test
  void importGivesEachColumnOneTypeAsMongoimportWould() throws Exception {
    try (Mongo mongo = new Mongo()) {
      Run.local("import", VALUES.resolve("codes.csv"), VALUES.resolve("prices.csv"), mongo.uri("c"))
          .succeeds();
      var stored = mongo.database().getCollection("c");
      assertThat(stored.find(Document.parse("{n: {$type: 'int'}}")).map(row -> row.get("zip")))
          .containsExactlyInAnyOrder("12345", "23456", "01234", "A-77", "34567");
      assertThat(stored.find(new Document("price", 9.99)))
          .containsExactly(Document.parse("{_id: 1, price: 9.99}"));
    }
  }

  /** A name such as {@code No.} makes the update a pipeline, in the place of a {@code $set}. */
  @Test
  void aDottedHeaderUpdatesItsNestedFieldAlone() throws Exception {
    try (Mongo mongo = new Mongo()) {
      String address = "address: {zip: '9', city: 'x'}";
      String uri =
          mongo.insert(
              "c",
              List.of(
                  Document.parse("{_id: 1, " + address + "}"),
                  Document.parse("{_id: 2, " + address + "}")));
      Path odd = Files.writeString(folder.resolve("odd.csv"), "_id,address.zip,No.\n2,7,x\n");
      Run.local("import", "--mode", "update", VALUES.resolve("dotted-header.csv"), odd, uri)
          .succeeds();
      assertThat(mongo.database().getCollection("c").find())
          .containsExactly(
              Document.parse("{_id: 1, address: {zip: '01234', city: 'x'}}"),
              Document.parse("{_id: 2, address: {zip: '7', city: 'x'}, 'No.': 'x'}"));
    }
  }

  @Test
  void aJobsTextGivesTheNextJobTheSameStrings() throws Exception {
    run("aggregate --by note --count", "awkward-strings.jsonl").succeeds();
    Run.local("export", out(), folder.resolve("again")).succeeds();
    List<Document> rows = lines(folder.resolve("again")).stream().map(Document::parse).toList();
    assertThat(rows)
        .containsExactlyInAnyOrderElementsOf(
            Files.readAllLines(VALUES.resolve("awkward-strings.jsonl")).stream()
                .map(line -> Document.parse(line).append("count", 1L))
                .toList());
  }

  /** Each {@code k} is a value whose text could be taken for another. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          null; '1.10'; '1.1'; '10115'
          true; false
          {$oid: '012345678901234567890123'}
          {$date: '2026-03-01T00:00:00Z'}
          {a: 'line\\nend'}
          """)
  void aJobsTextKeepsTheTypesOfItsValues(String values) throws Exception {
    List<Document> documents =
        Stream.of(values.split("; ", -1))
            .map(value -> Document.parse("{k: " + value + "}"))
            .toList();
    Path in = Files.write(folder.resolve("in"), documents.stream().map(Document::toJson).toList());
    Run.local("aggregate", "--by", "k", "--reducers", 2, in, out()).succeeds();
    assertThat(Folders.names(out())).allMatch(name -> name.matches("_SUCCESS|_RECEIPT.*|part-.*"));
    Run.local("export", out(), folder.resolve("again")).succeeds();
    assertThat(lines(folder.resolve("again")))
        .map(Document::parse)
        .containsExactlyInAnyOrderElementsOf(documents);
  }

  @Test
  void sortedRowsKeepWhatTheirTableSaidAboutThem() throws Exception {
    String table = "day;v;tag\n01/04/2026;1.200;1.10\n02/04/2026;NA;1.1\n14/03/2026;1,5;x\n";
    Path in = Files.writeString(folder.resolve("in"), table);
    Run.local("sort", "--by", "day:desc", "--top", 2, "--null", "NA", in, out()).succeeds();
    assertThat(lines(out())).containsExactly("02/04/2026\t\\N\t1.1", "01/04/2026\t1.200\t1.10");
    Run.withoutCluster("dist/ferrodoop", "check", out()).succeeds();
    Path again = folder.resolve("again");
    Run.local("aggregate", "--by", "tag", "--sum", "v", "--max", "day", out(), again).succeeds();
    assertThat(lines(again)).containsExactly("1.1\t0\t2026-04-02", "1.10\t1200\t2026-04-01");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {"map.parquet | --json | {\"m\":{\"k\":1}}", "lz4.parquet | --plain | 1"})
  void theCommandReadsOtherToolsParquet(String file, String option, String row) throws Exception {
    assertThat(Run.withoutCluster("dist/ferrodoop", "cat", option, VALUES.resolve(file)).out())
        .isEqualTo(row + "\n");
  }
}
