package io.ferrodoop.suite.reports;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ferrodoop.suite.mongo.Standalone;
import io.ferrodoop.suite.support.Cluster;
import io.ferrodoop.suite.support.Run;
import io.ferrodoop.suite.transfer.Samples;
import io.ferrodoop.suite.transfer.Write;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.bson.Document;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code --overwrite} and {@code --with-indexes} for a collection. */
class CollectionOutputTest extends Standalone {
  @TempDir Path folder;

  private Path rows(String... documents) throws IOException {
    return Local.json(folder.resolve("in.jsonl"), documents);
  }

  private List<Document> indexes(String name) {
    return database.getCollection(name).listIndexes().into(new ArrayList<>());
  }

  private void createIndexes() {
    database.runCommand(
        Document.parse(
            """
            {createIndexes: 'c', indexes: [
              {key: {k: 1}, name: 'k', unique: true, collation: {locale: 'simple'}},
              {key: {at: 1}, name: 'ttl', expireAfterSeconds: 99, partialFilterExpression: {k: {$exists: true}}},
              {key: {note: 'text'}, name: 'words', collation: {locale: 'simple'}}]}
            """));
  }

  @Test
  void overwriteLeavesThisRunsRowsWithTheIndexesAndOptions() throws Exception {
    database.runCommand(
        Document.parse(
            "{create: 'c', collation: {locale: 'en', strength: 2}, validator: {count: {$lt: 3}}}"));
    createIndexes();
    List<Document> before = indexes("c");
    Object options = database.listCollections().first().get("options");
    Object[] report = {"aggregate", "--by", "k", "--count", "--overwrite"};
    Local.job(report, rows("{'k': 'a'}", "{'k': 'gone'}"), uri("c"));
    Local.job(report, rows("{'k': 'a'}", "{'k': 'a'}", "{'k': 'b'}"), uri("c"));

    Run.local(report, rows("{'k': 'a'}", "{'k': 'z'}", "{'k': 'z'}", "{'k': 'z'}"), uri("c"))
        .fails(1, "failed validation");
    Run.local(report, "--fail-if-empty", rows(), uri("c")).fails(1, "--fail-if-empty");
    assertThatThrownBy(() -> Local.job(report, uri("c"), uri("c")))
        .hasMessageContaining("is the job's input");

    Write.assertHolds(
        collection,
        Samples.parse(
            "{_id: {k: 'a'}, k: 'a', count: NumberLong(2)}",
            "{_id: {k: 'b'}, k: 'b', count: NumberLong(1)}"));
    assertThat(indexes("c")).containsExactlyInAnyOrderElementsOf(before);
    assertThat(database.listCollections()).singleElement().extracting("options").isEqualTo(options);
    Local.job(report, rows(), uri("c"));
    assertThat(collection.countDocuments()).isZero();
  }

  @Test
  void overwriteKeepsTheCollectionIfItIsTheInputOrRefusesEveryRow() throws Exception {
    database.runCommand(Document.parse("{create: 'c', validator: {count: {$exists: false}}}"));
    collection.insertOne(new Document("k", 1));
    Object[] report = {"aggregate", "--by", "k", "--count", "--overwrite"};
    Run.local(report, "--order-by", "count", "--reducers", 2, uri("c"), uri("c"))
        .fails(1, "is the job's input");
    Run.local(
            report,
            "--on-bad-record",
            "skip",
            "--rejected",
            folder.resolve("bad"),
            rows("{'k': 2}"),
            uri("c"))
        .fails(1, "every record was rejected");
    assertThat(collection.find()).singleElement().extracting("k").isEqualTo(1);
  }

  @Test
  void indexesAreCopiedFromACollectionOrADumpOrElseNamed() throws Exception {
    collection.insertOne(new Document("k", 1));
    createIndexes();
    Path dump = folder.resolve("dump");
    Run.of(
            Path.of(Cluster.variable("FERRODOOP_MONGORESTORE")).resolveSibling("mongodump"),
            "--host",
            server.host,
            "--db",
            database.getName(),
            "--gzip",
            "--out",
            dump)
        .succeeds();
    Local.job("import", "--with-indexes", uri("c"), uri("copy"));
    Local.job("import", "--with-indexes", "--overwrite", dump, uri("restored"));
    assertThat(indexes("copy")).containsExactlyInAnyOrderElementsOf(indexes("c"));
    assertThat(indexes("restored")).containsExactlyInAnyOrderElementsOf(indexes("c"));

    assertThat(Run.local("import", dump, uri("bare")).succeeds().err())
        .containsOnlyOnce("is left behind")
        .contains("the unique index k {\"k\":1}");
    assertThat(indexes("bare")).hasSize(1);
    assertThatThrownBy(() -> Local.job("import", "--with-indexes", rows("{}"), uri("none")))
        .hasMessageContaining("needs a collection, or a dump");
  }

  @Test
  void unwoundRecordsAndOneTotalGetIdsThatARerunRepeats() throws Exception {
    Path in = rows("{'_id': 1, 'a': [5, 5]}", "{'a': [6, 6]}");
    for (int run = 0; run < 2; run++) {
      Local.job("import", "--unwind", "a", in, uri("c"));
      Local.job("aggregate", "--unwind", "a", "--sum", "a", in, uri("total"));
    }
    assertThat(collection.find().map(it -> it.get("a"))).containsExactlyInAnyOrder(5, 5, 6, 6);
    assertThat(collection.find(Document.parse("{_id: {id: 1, index: 1}}"))).hasSize(1);
    Write.assertHolds(
        database.getCollection("total"), Samples.parse("{_id: {}, sum_a: NumberLong(22)}"));
  }
}
