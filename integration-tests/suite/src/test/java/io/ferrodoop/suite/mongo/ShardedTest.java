package io.ferrodoop.suite.mongo;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.IndexOptions;
import com.mongodb.client.model.InsertManyOptions;
import io.ferrodoop.suite.support.Run;
import io.ferrodoop.suite.transfer.Samples;
import io.ferrodoop.suite.transfer.Write;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.assertj.core.api.SoftAssertions;
import org.bson.Document;
import org.bson.RawBsonDocument;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Reads and writes behind mongos, while the shards keep their documents. */
class ShardedTest extends Sharded {
  private static final int MB = 1 << 20;
  private static final String SNAPSHOT = "ferrodoop.mongo.snapshot";

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "{_id: 'hashed'} |",
        "{n: 'hashed'} |",
        "{n: 1} | {n: 38000}",
        "{pad: 1, n: 1} | {pad: '', n: 100}"
      })
  void anyShardKeyGivesEvenSplitsAndEveryDocumentOnce(String key, String moved) throws Exception {
    shard(key, moved);
    collection.insertMany(
        Ids.documents(new Random(1), List.of("digits", "objectId"), 40_000, 150),
        new InsertManyOptions().ordered(false));
    Read read = new Read(uri(""), Standalone.SIZE, "2").plan();
    mongos.failGetMore(3, "errorCode: 43");
    assertThat(read.run().gives(collection).splitBytes())
        .hasSizeGreaterThan(3)
        .allMatch(bytes -> bytes > MB && bytes < 4 * MB);
    assertThat(read.counter("RESUMES")).isEqualTo(3);
    new Read(
            uri(""),
            Standalone.SIZE,
            "2",
            SNAPSHOT,
            "true",
            Standalone.PIPELINE,
            "[{\"$unset\": \"none\"}]")
        .run()
        .gives(collection);
  }

  @Test
  void orphansAreNotReadEvenFromSecondaries() throws Exception {
    shard("{n: 1}");
    collection.insertMany(Ids.mixed(4_000, 0));
    moveFrom("{n: 1000}");
    MongoCollection<Document> onShard =
        first
            .get(1)
            .client()
            .getDatabase("test")
            .getCollection(collection.getNamespace().getCollectionName());
    assertThat(onShard.estimatedDocumentCount())
        .as("the moved documents are still on the old shard")
        .isEqualTo(4_000);
    for (String options :
        List.of(
            "",
            "?readPreference=secondaryPreferred",
            "?readPreference=secondaryPreferred&readConcernLevel=available")) {
      assertThat(
              new Read(uri(options), Standalone.ROWS, "1000").run().gives(collection).documents())
          .hasSize(4_000);
    }
  }

  @Test
  void anIdOnBothShardsIsReadOnceFromEach() throws Exception {
    shard("{side: 1}");
    moveFrom("{side: 1}");
    collection.insertMany(
        IntStream.range(0, 4_001)
            .mapToObj(n ->
                new Document("_id", n % 2 == 0 ? (Object) (n / 2) : (Object) ((n - 1) / 2.0))
                    .append("side", n % 2))
            .toList(),
        new InsertManyOptions().ordered(false));
    Read read = new Read(uri(""), Standalone.ROWS, "999").plan();
    mongos.failGetMore(6, "errorCode: 43");
    assertThat(read.run().gives(collection).documents()).hasSize(4_001);
    assertThat(read.counter("RESUMES")).isEqualTo(6);
  }

  /** Moves document 498 to the second shard and 499 to the first, which is kept from committing. */
  private Future<?> commitOnTheSecondShardOnly() throws Exception {
    first
        .get(0)
        .admin(
            "{configureFailPoint: 'failCommand', mode: 'alwaysOn', data: {failCommands: ['commitTransaction'], failInternalCommands: true, errorCode: 6}}");
    Future<?> committed =
        Write.inBackground(() -> {
          try (ClientSession session = mongos.client().startSession()) {
            session.startTransaction();
            // The shard that is written first coordinates the commit.
            collection.deleteOne(session, Document.parse("{_id: 499, side: 1}"));
            collection.insertOne(session, Document.parse("{_id: 499, n: 499, side: 0}"));
            collection.deleteOne(session, Document.parse("{_id: 498, side: 0}"));
            collection.insertOne(session, Document.parse("{_id: 498, n: 498, side: 1}"));
            session.commitTransaction();
          }
          return null;
        });
    Run.await(
        "the second shard commits",
        () -> collection.find(Document.parse("{_id: 498, side: 1}")).first() != null);
    return committed;
  }

  private static int readsThatAwaitATransaction(Deployment.Server member) {
    return member
        .admin("{currentOp: 1, prepareReadConflicts: {$gt: 0}}")
        .getList("inprog", Document.class)
        .size();
  }

  @Test
  void aTransactionThatOnlyOneShardHasCommittedIsAwaited() throws Exception {
    shard("{side: 1}", "{side: 1}");
    collection.insertMany(
        IntStream.range(0, 3_000)
            .mapToObj(n -> new Document("_id", n).append("n", n).append("side", n % 2))
            .toList(),
        new InsertManyOptions().ordered(false));
    collection.createIndex(new Document("n", 1));
    String name = collection.getNamespace().getCollectionName();
    mongos.client().getDatabase("test").createView(name + "View", name, List.of());
    String secondary = uri("?readPreference=secondaryPreferred");
    String few = "{\"n\": {\"$lt\": 500}}";
    record Case(String name, Read read, int count) {}
    List<Case> cases =
        List.of(
            new Case("primary", new Read(uri("")), 3_000),
            new Case("secondary", new Read(secondary), 3_000),
            new Case("snapshot", new Read(uri(""), SNAPSHOT, "true"), 3_000),
            new Case("secondary's snapshot", new Read(secondary, SNAPSHOT, "true"), 3_000),
            new Case(
                "pipeline",
                new Read(secondary, Standalone.PIPELINE, "[{\"$unset\": \"_id\"}]"),
                3_000),
            new Case("selective query", new Read(uri(""), Standalone.QUERY, few), 500),
            new Case("view", new Read(uri("View"), Standalone.QUERY, few), 500));
    List<Future<?>> running = new ArrayList<>();
    Future<?> committed;
    try {
      committed = commitOnTheSecondShardOnly();
      cases.forEach(each -> running.add(Write.inBackground(each.read()::run)));
      Run.await(
          "each read ends or waits",
          () ->
              running.stream().filter(Future::isDone).count()
                      + first.stream().mapToInt(ShardedTest::readsThatAwaitATransaction).sum()
                  >= cases.size());
    } finally {
      first.get(0).admin("{configureFailPoint: 'failCommand', mode: 'off'}");
    }
    committed.get();
    for (Future<?> read : running) {
      read.get();
    }
    SoftAssertions.assertSoftly(softly -> {
      for (Case each : cases) {
        softly
            .assertThatCode(() -> each.read().givesNumbersBelow(each.count()))
            .as(each.name())
            .doesNotThrowAnyException();
      }
    });
  }

  @Test
  void singleSplitsOfEachKindAreReadFromBothShards() throws Exception {
    shard("{n: 1}", "{n: 100}");
    collection.insertMany(
        IntStream.range(0, 200)
            .mapToObj(n ->
                new Document("n", n).append("text", "word").append("at", List.of(n / 100.0, 0)))
            .toList());
    collection.createIndex(new Document("text", "text"));
    collection.createIndex(new Document("at", "2dsphere"));
    String point = "{'type': 'Point', 'coordinates': [0, 0]}";
    Map.of(
            "{'$text': {'$search': 'word'}}",
            Standalone.QUERY,
            "{'at': {'$near': {'$geometry': %s}}}".formatted(point),
            Standalone.QUERY,
            "[{'$geoNear': {'near': %s, 'distanceField': 'd'}}]".formatted(point),
            Standalone.PIPELINE,
            "[{'$match': {'$expr': {'$lt': ['$n', 200]}}}, {'$sort': {'n': -1}}]",
            Standalone.PIPELINE)
        .forEach((json, key) ->
            assertThatCode(() ->
                    new Read(uri(""), key, json.replace('\'', '"')).run().givesNumbersBelow(200))
                .as(json)
                .doesNotThrowAnyException());

    String series = collection.getNamespace().getCollectionName() + "Series";
    MongoDatabase database = mongos.client().getDatabase("test");
    database.runCommand(
        Document.parse("{create: '%s', timeseries: {timeField: 'at'}}".formatted(series)));
    database.getCollection(series).insertOne(Document.parse("{n: 0, at: {$date: 0}}"));
    new Read(uri("Series")).run().givesNumbersBelow(1);
  }

  @Test
  void anOverwriteKeepsTheShardKeyAndTheChunks() throws Exception {
    shard("{n: 1}", "{n: 100}");
    collection.insertOne(new Document("n", 500));
    List<RawBsonDocument> documents = new ArrayList<>(Samples.numbered(0, 200));
    documents.addAll(Samples.parse("{_id: 'without the shard key'}"));
    MongoDatabase database = mongos.client().getDatabase("test");
    String name = collection.getNamespace().getCollectionName();
    Read.raw(database.getCollection(name + "-source")).insertMany(documents);
    Run.local("import", "--overwrite", uri("-source"), uri("")).succeeds();
    Write.assertHolds(collection, documents);
    assertThat(second.getFirst().client().getDatabase("test").getCollection(name).countDocuments())
        .isEqualTo(100);
    assertThat(database.listCollectionNames()).noneMatch(it -> it.contains("ferrodoop"));
  }

  @Test
  void aSelectiveQueryIsReadFromBothShards() throws Exception {
    shard("{_id: 'hashed'}");
    collection.insertMany(
        Ids.documents(new Random(1), List.of("digits"), 5_000, 0),
        new InsertManyOptions().ordered(false));
    collection.createIndex(new Document("n", 1));
    String query = "{\"n\": {\"$lt\": 300}}";
    assertThat(
            new Read(uri(""), Standalone.QUERY, query)
                .run()
                .gives(Read.bytes(Read.raw(collection).find(Document.parse(query))))
                .documents())
        .hasSize(300);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {"{_id: 'hashed'} |", "{n: 'hashed'} |", "{n: 1} | {n: 400}"})
  void writingTwiceChangesNothingAndKeepsTheShardKey(String key, String moved) throws Exception {
    shard(key, moved);
    List<RawBsonDocument> documents = Samples.numbered(0, 1_000);
    new Write(uri("")).all(documents.subList(300, 600));
    assertThat(new Write(uri("")).all(documents).counter("RECORDS_UNCHANGED")).isEqualTo(300);
    Write.assertHolds(collection, documents);
    assertThat(
            mongos
                .client()
                .getDatabase("config")
                .getCollection("collections")
                .find(new Document("_id", collection.getNamespace().getFullName()))
                .first())
        .containsEntry("key", Document.parse(key));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {"{_id: 'hashed'} |", "{n: 'hashed'} |", "{n: 1} | {n: 400}"})
  void retriesThatWriteOtherDocumentsWithoutIdsLeaveOnlyTheLast(String key, String moved)
      throws Exception {
    shard(key, moved);
    Write write = new Write(uri(""));
    write.attempt(0, 0).write(Samples.withoutIds(0, 300)).fail();
    write.attempt(0, 1).write(Samples.shuffled(Samples.withoutIds(0, 800))).fail();
    List<RawBsonDocument> last = Samples.shuffled(Samples.withoutIds(200, 600));
    write.attempt(0, 2).write(last).commit();
    Write.assertHoldsWithNewIds(collection, last);
  }

  @ParameterizedTest
  @CsvSource({"replace", "update"})
  void aKeyThatHasTheShardKeyFindsItsDocumentsOnBothShards(String mode) throws Exception {
    collection.createIndex(new Document("n", 1), new IndexOptions().unique(true));
    shard("{n: 1}", "{n: 400}");
    collection.insertMany(
        IntStream.range(300, 500)
            .mapToObj(n -> new Document("n", n).append("text", "old"))
            .toList());
    List<RawBsonDocument> documents = Samples.withoutIds(200, 600);
    new Write(uri(""), Write.MODE, mode, Write.KEY, "n").all(documents);
    Write.assertHoldsWithNewIds(collection, documents);
  }
}
