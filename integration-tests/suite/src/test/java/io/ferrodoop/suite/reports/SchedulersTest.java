package io.ferrodoop.suite.reports;

import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.model.IndexOptions;
import io.ferrodoop.suite.support.Folders;
import io.ferrodoop.suite.support.Mongo;
import io.ferrodoop.suite.support.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.bson.Document;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The options that a scheduler uses. */
class SchedulersTest {
  @TempDir Path folder;

  private Document report() throws IOException {
    return Document.parse(Files.readString(folder.resolve("report.json")));
  }

  private Run run(Object... arguments) throws Exception {
    Path in =
        Local.json(
            folder.resolve("in.jsonl"),
            "{'k': 'a', 'n': 1}",
            "{'k': 'b', 'n': 'x'}",
            "{'k': 'c', 'n': 3}",
            "{'k': 'a', 'n': 0}");
    return Run.local(
        "aggregate",
        "--by",
        "k",
        "--sum",
        "n",
        "--report",
        folder.resolve("report.json"),
        arguments,
        in,
        folder.resolve("out"));
  }

  @Test
  void aReportTellsOfSuccessAndOfEachKindOfFailure() throws Exception {
    run(
            "--on-bad-record",
            "skip",
            "--query",
            "{\"n\": {\"$ne\": 0}}",
            "--order-by",
            "sum_n",
            "--reducers",
            2)
        .succeeds();
    Document done = report();
    assertThat(done)
        .containsEntry("status", "succeeded")
        .containsEntry("error", null)
        .containsEntry("schema", "k:json, sum_n:number");
    assertThat(done.get("counts", Document.class))
        .containsAllEntriesOf(Map.of("read", 2, "passed_over", 1, "rejected", 1, "written", 2));
    assertThat(done.getList("jobs", Document.class))
        .hasSize(2)
        .allMatch(job -> job.getString("id").startsWith("job_"));
    assertThat(Instant.parse(done.getString("started")))
        .isBefore(Instant.parse(done.getString("ended")));

    run("--overwrite").fails(1, "is no number");
    assertThat(report().getString("error")).contains("in.jsonl, offset 19: field n");
    assertThat(report().getList("jobs", Document.class))
        .singleElement()
        .extracting("status")
        .isEqualTo("failed");

    assertThat(run("--nonsense=mongodb://ann:secret@host/a.b").status()).isEqualTo(2);
    assertThat(report()).containsEntry("status", "failed").containsEntry("jobs", List.of());
    assertThat(report().toJson()).doesNotContain("secret");
  }

  @Test
  void aQueryThatMatchesNoGoodRecordIsNoFailure() throws Exception {
    run("--on-bad-record", "skip", "--query", "{\"k\": \"b\"}").succeeds();
    assertThat(report().get("counts", Document.class))
        .containsAllEntriesOf(Map.of("rejected", 1, "written", 0));
  }

  @Test
  void aDryRunPrintsThePlanAndChangesNothing() throws Exception {
    assertThat(
            run("--dry-run", "--query", "{}", "--top", 1, "--format", "parquet").succeeds().out())
        .contains(
            "aggregate (maps: 1, reducers: 0)",
            "query    {}",
            "group by k",
            "keep     the first 1",
            "columns  k:string, sum_n:long");
    assertThat(Folders.names(folder)).containsExactly("in.jsonl", "report.json");
    assertThat(report()).containsEntry("status", "planned");
    try (Mongo mongo = new Mongo()) {
      String from = mongo.sevenPeople();
      mongo
          .database()
          .getCollection("persons")
          .createIndex(new Document("name", 1), new IndexOptions().unique(true));
      Run.local("import", "--dry-run", "--overwrite", "--with-indexes", from, mongo.uri("copy"))
          .succeeds();
      assertThat(mongo.database().listCollectionNames()).containsExactly("persons");
    }
  }

  @Test
  void anEmptyResultCanFailAndLeaveTheOutputAsItWas() throws Exception {
    run("--fail-if-empty", "--query", "{\"k\": \"a\"}").succeeds();
    run("--fail-if-empty", "--query", "{\"k\": \"z\"}", "--overwrite")
        .fails(1, "--fail-if-empty: no record was read");
    assertThat(Folders.parts(folder.resolve("out"))).containsExactly("a\t1\n");
    assertThat(Folders.names(folder.resolve("out")))
        .noneMatch(name -> name.matches("_read|_written"));

    Files.delete(folder.resolve("out/_SUCCESS"));
    Run check = Local.cli("check", "--json", folder.resolve("out"));
    assertThat(check.status()).isEqualTo(1);
    assertThat(Document.parse(check.out()))
        .containsEntry("ok", false)
        .extracting("message")
        .asString()
        .contains("no _SUCCESS");
  }
}
