package io.ferrodoop.suite.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.ferrodoop.suite.support.Cluster;
import io.ferrodoop.suite.support.Mongo;
import io.ferrodoop.suite.support.Run;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.hadoop.fs.Path;
import org.bson.Document;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code plan} and {@code schema}, which look at a job's input. */
class SourcesTest {
  private static final int PEOPLE = 3_000;
  private static Mongo mongo;
  private static String uri;

  @BeforeAll
  static void insertPeople() {
    mongo = new Mongo();
    uri =
        mongo.insert(
            "people",
            IntStream.range(0, PEOPLE)
                .mapToObj(n ->
                    new Document("_id", n)
                        .append("name", "x".repeat(1_000))
                        .append("age", n % 3 == 0 ? null : n % 100)
                        .append("paid", n % 2 == 0 ? (Object) n : (Object) 0.5)
                        .append("at", Date.from(Instant.ofEpochMilli(n)))
                        .append("tags", List.of("a"))
                        .append("address", new Document("city", n < 1_000 ? "Oslo" : "Rome")))
                .toList());
    mongo.database().getCollection("people").createIndex(new Document("age", 1));
    mongo.database().createView("view", "people", List.of());
  }

  @AfterAll
  static void close() {
    mongo.close();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "people | --split-rows 1000 | _id from 1000 below 2000 | by ranges of _id, which",
        "people | --split-size 1 -D ferrodoop.mongo.split_by=id | _id from | by ranges of _id: ",
        "people | --split-size 1 -D ferrodoop.mongo.split_by=storage | storage order | in storage order: ",
        "people | --split-size 1 --query {\"age\":7} | 20 listed ids | the query has an index",
        "view | --split-size 1 | the server's own order | as one split: "
      })
  void planGivesTheKindAndTheReason(String name, String options, String kind, String reason)
      throws Exception {
    Run run = Cli.run("plan", mongo.uri(name), options.split(" ")).succeeds();
    assertThat(run.out()).startsWith("split").contains(kind);
    assertThat(run.err()).contains(reason);
  }

  @Test
  void planShowsTheSplitsThatAJobGets() throws Exception {
    List<Integer> planned =
        Cli.json("plan", "--split-rows", 1_000, uri).stream()
            .map(split -> split.getInteger("rows"))
            .toList();
    assertThat(Cluster.parts(Cli.job("export --split-rows 1000", uri)))
        .map(part -> (int) part.lines().count())
        .isEqualTo(planned)
        .containsExactly(1_000, 1_000, 1_000);
  }

  @Test
  void noCommandShowsAPassword() throws Exception {
    mongo
        .database()
        .runCommand(Document.parse("{createUser: 'me', pwd: 's3cret', roles: ['read']}"));
    try {
      String own = uri.replace("://", "://me:s3cret@");
      for (Run run :
          List.of(
              Cli.run("plan", own).succeeds(),
              Cli.run("schema", own).succeeds(),
              Cli.run("plan", own.replace("me:", "nobody:")),
              Cli.run("plan", own, own),
              Cli.run("cat", own),
              Cli.run(own))) {
        assertThat(run.out() + run.err()).isNotEmpty().doesNotContain("s3cret");
      }
    } finally {
      mongo.database().runCommand(new Document("dropUser", "me"));
    }
  }

  @Test
  void jobsTakeTheSchemaOfACollection() throws Exception {
    String fields = Cli.out("schema", uri).trim();
    assertThat(fields).contains("age:int?", "at:date", "address.city:");
    assertThat(
            Cluster.parts(Cli.job("aggregate --by address.city --count", uri, "--schema", fields)))
        .containsExactly("Oslo\t1000\nRome\t2000\n");
    String columns = Cli.out("schema", "--parquet", uri).trim();
    assertThat(Cli.json("cat", Cli.job("export --format parquet", uri, "--schema", columns)))
        .hasSize(PEOPLE)
        .allSatisfy(row -> assertThat(row.get("address", Document.class)).containsKey("city"));
  }

  @Test
  void aSuggestedSchemaKeepsFieldsWhoseNamesNeedQuotes() throws Exception {
    String document = "{\"a,b\":1,\"c:d\":{\"q\\\"t\":2},\" e\":3}\n";
    Path file = Cli.file("a.jsonl", document);
    String fields = Cli.out("schema", file).trim();
    assertThat(Cli.json("cat", Cli.job("export", file, "--schema", fields)))
        .containsExactly(Document.parse(document));
  }

  @Test
  void jobsTakeTheSchemaOfATable() throws Exception {
    Path table = Cli.file("a.csv", "home town,age,paid\nOslo,7,1.5\nOslo,,2\nRome,9,3\n");
    String fields = Cli.out("schema", table).trim();
    assertThat(
            Cluster.parts(
                Cli.job("aggregate --sum paid", table, "--by", "home town", "--schema", fields)))
        .containsExactly("Oslo\t3.5\nRome\t3\n");
    String columns = Cli.out("schema", "--parquet", table).trim();
    assertThat(Cli.json("cat", Cli.job("export --format parquet", table, "--schema", columns)))
        .map(row -> row.get("age"))
        .containsExactly(7, null, 9);
  }
}
