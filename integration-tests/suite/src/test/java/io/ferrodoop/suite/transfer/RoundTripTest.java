package io.ferrodoop.suite.transfer;

import static org.assertj.core.api.Assertions.assertThat;

import io.ferrodoop.suite.mongo.Read;
import io.ferrodoop.suite.mongo.Standalone;
import io.ferrodoop.suite.support.Cluster;
import io.ferrodoop.suite.support.Folders;
import io.ferrodoop.suite.support.Run;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.bson.BsonTimestamp;
import org.bson.Document;
import org.bson.RawBsonDocument;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Export and then import keep every byte, and MongoDB's tools agree with both. */
class RoundTripTest extends Standalone {
  @TempDir Path folder;

  private static Path tool(String name) {
    return Path.of(Cluster.variable("FERRODOOP_MONGORESTORE")).resolveSibling(name);
  }

  private void tool(String name, Object... options) throws Exception {
    Run.of(tool(name), "--host=" + server.host, "--db=" + database.getName(), options).succeeds();
  }

  private List<RawBsonDocument> stored(List<RawBsonDocument> documents) {
    Read.raw(collection).insertMany(documents);
    return documents;
  }

  private void assertImports(Path source, List<RawBsonDocument> expected) throws Exception {
    Run.local("import", source, uri("copy")).succeeds();
    Write.assertHolds(database.getCollection("copy"), expected);
  }

  @ParameterizedTest
  @CsvSource({"bson, ''", "bson, .gz", "jsonl, ''", "jsonl, .gz"})
  void everyByteComesBack(String format, String ending) throws Exception {
    List<RawBsonDocument> documents = new ArrayList<>(Samples.numbered(0, 3_000));
    documents.addAll(Samples.everyType());
    documents.addAll(Samples.awkward());
    documents.add(Samples.largest());
    stored(documents);

    Path out = folder.resolve("out");
    Object[] compress = ending.isEmpty() ? new Object[0] : new Object[] {"--compress", "gzip"};
    Run run =
        Run.local("export", "--format", format, compress, "--split-rows", 1_000, uri("c"), out)
            .succeeds();
    assertThat(run.err())
        .contains(
            "%,d records read, 0 passed over, 0 rejected; %1$,d rows written"
                .formatted(documents.size()));
    assertThat(Folders.names(out))
        .filteredOn(name -> !name.startsWith("_RECEIPT"))
        .containsExactly(
            "_SUCCESS",
            "part-m-00000." + format + ending,
            "part-m-00001." + format + ending,
            "part-m-00002." + format + ending);
    if (format.equals("bson")) {
      Samples.assertSame(Samples.undump(Samples.joined(out)), documents);
    }
    assertImports(out, documents);
  }

  /** A plain insert puts the present time there, and old servers have no way to prevent that. */
  @ParameterizedTest
  @ValueSource(strings = {"bson", "jsonl"})
  @Tag("since-7")
  void aTimestampOfZeroAtTheTopLevelComesBack(String format) throws Exception {
    List<RawBsonDocument> documents =
        List.of(Samples.document("_id", 1, "at", new BsonTimestamp(0, 0)));
    for (String mode : List.of("insert", "insert", "replace", "update")) {
      new Write(uri("c"), Write.MODE, mode).all(documents);
      Write.assertHolds(collection, documents);
    }
    Run.local("export", "--format", format, uri("c"), folder.resolve("out")).succeeds();
    assertImports(folder.resolve("out"), documents);
  }

  @Test
  void aDumpBecomesJsonAndADumpAgainThroughSmallSplits() throws Exception {
    List<RawBsonDocument> documents = new ArrayList<>(Samples.everyType());
    documents.addAll(Samples.awkward());
    documents.addAll(Samples.withoutIds(0, 500));
    documents.add(Samples.document());
    documents.add(Samples.document("a", 1, "_id", 2, "_id", 3));
    Path dump = Files.write(folder.resolve("c.bson"), Samples.dump(documents));
    String small = "-D" + FileInputFormat.SPLIT_MAXSIZE + "=8000";
    Run.local("export", small, dump, folder.resolve("json")).succeeds();
    Run.local("export", small, "--format", "bson", folder.resolve("json"), folder.resolve("bson"))
        .succeeds();
    assertThat(Folders.names(folder.resolve("json"))).hasSizeGreaterThan(3);
    Samples.assertSame(Samples.undump(Samples.joined(folder.resolve("bson"))), documents);
  }

  @Test
  void theDriverReadsOurJsonInBothForms() throws Exception {
    List<RawBsonDocument> documents = stored(Samples.everyType());
    Run.local("export", uri("c"), folder.resolve("canonical")).succeeds();
    Samples.assertSame(
        Folders.parts(folder.resolve("canonical"))
            .get(0)
            .lines()
            .map(RawBsonDocument::parse)
            .toList(),
        documents);

    String json = "{\"_id\":1,\"n\":2.0,\"at\":{\"$date\":\"2024-03-01T09:30:00.123Z\"}}";
    database.getCollection("d").insertOne(Document.parse(json).append("_id", 1L));
    Run.local("export", "--relaxed", uri("d"), folder.resolve("relaxed")).succeeds();
    assertThat(Folders.parts(folder.resolve("relaxed"))).containsExactly(json + "\n");
  }

  @ParameterizedTest
  @CsvSource({"bson, mongorestore, -", "jsonl, mongoimport, --type=json"})
  void theToolsLoadTheJoinedParts(String format, String tool, String option) throws Exception {
    List<RawBsonDocument> documents = stored(Samples.everyType());
    Path out = folder.resolve("out");
    Run.local("export", "--format", format, "--split-rows", 20, uri("c"), out).succeeds();
    Run.of(
            "bash",
            "-c",
            "cat \"$0\"/part-* | \"$@\"",
            out,
            tool(tool),
            "--host=" + server.host,
            "--db=" + database.getName(),
            "--collection=copy",
            option)
        .succeeds();
    Write.assertHolds(database.getCollection("copy"), documents);
  }

  @Test
  void mongorestoreLoadsAGzippedPart() throws Exception {
    List<RawBsonDocument> documents = stored(Samples.everyType());
    Path out = folder.resolve("out");
    Run.local("export", "--format", "bson", "--compress", "gzip", uri("c"), out).succeeds();
    tool("mongorestore", "--collection=copy", "--gzip", out.resolve("part-m-00000.bson.gz"));
    Write.assertHolds(database.getCollection("copy"), documents);
  }

  @ParameterizedTest
  @ValueSource(strings = {"--quiet", "--gzip"})
  void aFolderOfMongodumpIsImported(String option) throws Exception {
    List<RawBsonDocument> documents = stored(Samples.everyType());
    tool("mongodump", option, "--out=" + folder.resolve("dump"));
    assertImports(folder.resolve("dump"), documents);
  }

  @Test
  void aDumpOfSeveralCollectionsIsReadButNotImportedIntoOne() throws Exception {
    database.getCollection("cats").insertOne(new Document("age", 3));
    database.getCollection("dogs").insertOne(new Document("age", 3));
    database.createView("young", "cats", List.of());
    Path dump = folder.resolve("dump");
    tool("mongodump", "--out=" + dump);
    Files.write(dump.resolve("oplog.bson"), Samples.dump(Samples.parse("{age: 4}")));

    Run.local("age-count", dump, folder.resolve("out")).succeeds();
    assertThat(Folders.parts(folder.resolve("out"))).containsExactly("3\t2\n");
    Run refused = Run.local("import", dump, uri("copy"));
    assertThat(refused.status()).isNotZero();
    refused.fails(refused.status(), "cats", "dogs");
    assertThat(database.listCollectionNames()).doesNotContain("copy");
  }

  @ParameterizedTest
  @CsvSource({"--quiet, all.archive", "--gzip, all.archive", "--gzip, all.gz"})
  void anArchiveIsRefusedWithTheCommandThatLoadsIt(String option, String name) throws Exception {
    stored(Samples.numbered(0, 3));
    tool("mongodump", option, "--archive=" + folder.resolve(name));
    Run.local("import", folder.resolve(name), uri("copy"))
        .fails(1, name, "mongorestore", "--archive");
  }

  @ParameterizedTest
  @ValueSource(strings = {"--quiet", "--jsonArray", "--pretty", "--jsonArray --pretty"})
  void canonicalJsonOfMongoexportIsImported(String options) throws Exception {
    List<RawBsonDocument> documents = stored(Samples.everyType());
    Path file = folder.resolve("c.json");
    tool(
        "mongoexport",
        "--collection=c",
        "--jsonFormat=canonical",
        options.split(" ", -1),
        "--out=" + file);
    // Only lines may be split.
    Run.local("import", "-D" + FileInputFormat.SPLIT_MAXSIZE + "=4000", file, uri("copy"))
        .succeeds();
    Write.assertHolds(database.getCollection("copy"), documents);
  }

  @Test
  void relaxedJsonOfMongoexportIsImportedAsMongoimportDoesIt() throws Exception {
    stored(Samples.everyType());
    Path file = folder.resolve("c.json");
    tool("mongoexport", "--collection=c", "--jsonFormat=relaxed", "--out=" + file);
    tool("mongoimport", "--collection=theirs", "--file=" + file);
    assertImports(file, Read.raw(database.getCollection("theirs")).find().into(new ArrayList<>()));
  }

  @Test
  void csvOfMongoexportIsADocumentForEachRow() throws Exception {
    List<RawBsonDocument> documents =
        stored(
            Samples.parse(
                "{_id: 1, name: 'Smith, \"Al\"', age: 40}",
                "{_id: 2, name: 'two\\nlines', age: -7}",
                "{_id: 3, name: '007', age: 5000000000}"));
    Path file = folder.resolve("c.csv");
    tool("mongoexport", "--collection=c", "--type=csv", "--fields=_id,name,age", "--out=" + file);
    Run.local("import", file, uri("copy")).succeeds();
    // The server compares numbers by value: text does not say how wide they were.
    assertThat(documents)
        .allMatch(document -> database.getCollection("copy").countDocuments(document) == 1);
    assertThat(database.getCollection("copy").countDocuments()).isEqualTo(3);
  }
}
