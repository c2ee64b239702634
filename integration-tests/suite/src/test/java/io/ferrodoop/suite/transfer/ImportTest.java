package io.ferrodoop.suite.transfer;

import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.model.IndexOptions;
import io.ferrodoop.suite.mongo.Read;
import io.ferrodoop.suite.mongo.Standalone;
import io.ferrodoop.suite.support.Folders;
import io.ferrodoop.suite.support.Run;
import io.ferrodoop.suite.support.Traffic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.bson.Document;
import org.bson.RawBsonDocument;
import org.bson.types.ObjectId;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A collection as the output of the commands. */
class ImportTest extends Standalone {
  @TempDir Path folder;

  private Path file(List<RawBsonDocument> documents) throws IOException {
    return Files.writeString(folder.resolve("in.jsonl"), Samples.lines(documents));
  }

  private void create(String options) {
    database.runCommand(Document.parse("{create: 'c', " + options + "}"));
  }

  @Test
  void importingTwiceChangesNothing() throws Exception {
    List<RawBsonDocument> documents = new ArrayList<>(Samples.everyType());
    documents.addAll(Samples.awkward());
    Path dump = Files.write(folder.resolve("c.bson"), Samples.dump(documents));
    String summary =
        "%d records read, 0 passed over, 0 rejected; %1$d rows written".formatted(documents.size());
    assertThat(Run.local("import", dump, uri("c")).succeeds().err()).contains(summary + "\n");
    assertThat(Run.local("import", dump, uri("c")).succeeds().err())
        .contains(summary + ", " + documents.size() + " of them there already");
    Write.assertHolds(collection, documents);
    assertThat(Folders.names(Run.ROOT)).noneMatch(name -> name.startsWith("ferrodoop-rejected"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"insert", "replace"})
  void aCollectionThatIsWrittenBackToItselfIsUnchanged(String mode) throws Exception {
    List<RawBsonDocument> documents = new ArrayList<>(Samples.everyType());
    for (int n = 0; n < 2_000; n++) {
      documents.add(
          RawBsonDocument.parse("{_id: {$oid: '%s'}, n: %d}".formatted(new ObjectId(), n)));
    }
    Read.raw(collection).insertMany(documents);
    Run.local("import", "--mode", mode, "--split-rows", 500, uri("c"), uri("c")).succeeds();
    Write.assertHolds(collection, documents);
  }

  @Test
  void aCollectionKeepsItsOptionsIndexesAndOtherDocuments() throws Exception {
    create("collation: {locale: 'fr', strength: 2}, validator: {n: {$gte: 0}}");
    collection.createIndex(new Document("text", 1));
    Read.raw(collection).insertMany(Samples.numbered(0, 5));
    // This has the collection's UUID too, which a drop would change.
    Document described = database.listCollections().first();
    List<Document> indexes = collection.listIndexes().into(new ArrayList<>());

    Path file = file(Samples.numbered(3, 9));
    Run.local("import", "--mode", "replace", file, uri("c")).succeeds();
    // This setting is for folders, and a site may have it on for every job.
    Run.local("import", "-Dferrodoop.overwrite=true", file, uri("c")).succeeds();
    assertThat(database.listCollections()).containsExactly(described);
    assertThat(collection.listIndexes()).containsExactlyElementsOf(indexes);
    Write.assertHolds(collection, Samples.numbered(0, 9));
  }

  @Test
  void aConflictFailsWithItsPlaceAndTheServersReason() throws Exception {
    collection.insertOne(new Document("_id", 7).append("mine", true));
    Run.local("import", file(Samples.numbered(0, 10)), uri("c"))
        .fails(
            1,
            "import failed",
            "in.jsonl, offset " + Samples.lines(Samples.numbered(0, 7)).length() + ":",
            collection.getNamespace() + " refused _id 7",
            "E11000");
    assertThat(collection.countDocuments(new Document("mine", true))).isEqualTo(1);
  }

  @Test
  void withSkipEachRefusalIsSavedAndTheRestIsWritten() throws Exception {
    create("validator: {n: {$ne: 2}}");
    collection.createIndex(new Document("text", 1), new IndexOptions().unique(true));
    List<RawBsonDocument> before =
        Samples.parse(
            "{_id: 0, text: 'other'}",
            "{_id: 'x', text: 'row 1'}",
            "{_id: 3, n: 3, text: 'row 3'}");
    Read.raw(collection).insertMany(before);
    Path file =
        Files.writeString(
            folder.resolve("in.jsonl"),
            Samples.lines(Samples.numbered(0, 5))
                + "{\"_id\": oops}\n"
                + Samples.lines(Samples.numbered(5, 6)));

    Run run =
        Run.local(
                "import",
                "--on-bad-record",
                "skip",
                "--rejected",
                folder.resolve("bad"),
                file,
                uri("c"))
            .succeeds();
    assertThat(run.err())
        .contains(
            "4 rejected; 3 rows written, 1 of them there already",
            folder.resolve("bad").toString());
    Write.assertHolds(
        collection, Stream.concat(before.stream(), Samples.numbered(4, 6).stream()).toList());
    Path rejected = folder.resolve("bad/_rejected");
    assertThat(Files.readAllLines(rejected.resolve(Folders.names(rejected).get(0))))
        .allMatch(line -> line.contains("in.jsonl, offset "))
        .satisfiesExactlyInAnyOrder(
            line -> assertThat(line).contains("E11000", "_id_", "row 0"),
            line -> assertThat(line).contains("E11000", "text_1", "row 1"),
            line -> assertThat(line).contains("failed validation", "row 2"),
            line -> assertThat(line).contains("oops"));
  }

  @Test
  void aNewCollectionGetsAUniqueIndexOnTheKey() throws Exception {
    Run.local(
            "import",
            "--mode",
            "replace",
            "--key",
            "n,text",
            file(Samples.withoutIds(0, 5)),
            uri("c"))
        .succeeds();
    Write.assertHoldsWithNewIds(collection, Samples.withoutIds(0, 5));
    assertThat(collection.listIndexes())
        .anySatisfy(index ->
            assertThat(index)
                .containsEntry("key", Document.parse("{n: 1, text: 1}"))
                .containsEntry("unique", true));
  }

  @Test
  void aKeyMakesNoSenseForInserts() throws Exception {
    Run.local("import", "--key", "n", file(Samples.numbered(0, 1)), uri("c")).fails(2, "key");
    assertThat(database.listCollectionNames()).isEmpty();
  }

  @Test
  void ageCountsHaveTheirGroupsAsIdsSoASecondRunAddsNothing() throws Exception {
    Path people = Run.DATA.resolve("persons.json");
    Run.local("age-count", people, uri("c")).succeeds();
    assertThat(Run.local("age-count", "--reducers", 2, people, uri("c")).succeeds().err())
        .contains("3 rows written, 3 of them there already");
    assertThat(collection.find())
        .map(Document::toJson)
        .containsExactlyInAnyOrder(
            "{\"_id\": {\"age\": 15}, \"age\": 15, \"count\": 3}",
            "{\"_id\": {\"age\": 17}, \"age\": 17, \"count\": 1}",
            "{\"_id\": {\"age\": 18}, \"age\": 18, \"count\": 2}");
  }

  @Test
  void flowWritesOnlyItsRanking() throws Exception {
    List<Traffic> lines = Traffic.random(1, 1_000, 200);
    Run.local("flow", Files.write(folder.resolve("a.log"), Traffic.log(lines)), uri("c"))
        .succeeds();
    assertThat(collection.find())
        .containsExactlyInAnyOrderElementsOf(
            Traffic.sums(lines).stream()
                .map(sum ->
                    new Document("_id", new Document("phone", sum.phone()))
                        .append("phone", sum.phone())
                        .append("up", sum.up())
                        .append("down", sum.down())
                        .append("total", sum.up() + sum.down()))
                .toList());
    assertThat(Folders.names(folder)).containsExactly("a.log");
    assertThat(Folders.names(Run.ROOT)).noneMatch(name -> name.startsWith("_ferrodoop"));
  }

  @Test
  void theTopOfAnAggregateReplacesTheRowsOfItsGroups() throws Exception {
    collection.insertOne(Document.parse("{_id: {sex: 'M'}, count: 99, stale: true}"));
    Run.local(
            "aggregate",
            "--by",
            "sex",
            "--count",
            "--order-by",
            "count:desc",
            "--top",
            1,
            "--mode",
            "replace",
            Run.DATA.resolve("persons.json"),
            uri("c"))
        .succeeds();
    assertThat(collection.find())
        .map(Document::toJson)
        .containsExactly("{\"_id\": {\"sex\": \"M\"}, \"sex\": \"M\", \"count\": 3}");
  }

  @Test
  void aSortWritesWholeDocuments() throws Exception {
    Run.local(
            "sort",
            "--by",
            "n:desc",
            "--top",
            10,
            file(Samples.shuffled(Samples.numbered(0, 100))),
            uri("c"))
        .succeeds();
    Write.assertHolds(collection, Samples.numbered(90, 100));
  }
}
