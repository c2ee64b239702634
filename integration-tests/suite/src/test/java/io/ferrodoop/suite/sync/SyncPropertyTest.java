package io.ferrodoop.suite.sync;

import static com.mongodb.client.model.Filters.and;
import static com.mongodb.client.model.Filters.eq;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.MongoException;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.ReplaceOptions;
import com.mongodb.client.model.Updates;
import io.ferrodoop.suite.mongo.Deployment;
import io.ferrodoop.suite.support.Run;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.bson.Document;
import org.bson.conversions.Bson;
import org.bson.types.ObjectId;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Random writes, kills, elections and chunk moves on two shards, whose key is k. */
@Tag("mongodb")
class SyncPropertyTest {
  private static final int IDS = 600;
  private static final int KEYS = 40;
  private static Deployment deployment;
  private static Deployment.Shards shards;

  private final MongoCollection<Document> collection =
      shards.mongos().client().getDatabase("test").getCollection("c" + new ObjectId());
  private Random random;

  @BeforeAll
  static void start() throws Exception {
    deployment = new Deployment();
    // A stream passes a time only once every shard has written something after it.
    shards = deployment.shards("--setParameter=periodicNoopIntervalSecs=1");
  }

  @AfterAll
  static void stop() {
    deployment.close();
  }

  private void admin(String command, Object... more) {
    shards
        .mongos()
        .admin(
            command.formatted(Run.flat(new Object[] {collection.getNamespace(), more}).toArray()));
  }

  private void write(ClientSession session) {
    Document found = collection.find(session, eq("_id", random.nextInt(IDS))).first();
    int key = random.nextInt(KEYS);
    int n = random.nextInt(1000);
    if (found == null) {
      return;
    }
    Bson it = and(eq("_id", found.get("_id")), eq("k", found.get("k")));
    switch (random.nextInt(6)) {
      case 0 -> collection.deleteOne(session, it);
      case 1 -> collection.updateOne(session, it, Updates.set("k", key));
      case 2 ->
          collection.replaceOne(
              session, it, new Document("k", found.get("k")).append("f" + n % 3, n));
      case 3 -> {
        int id = random.nextInt(IDS);
        if (collection.countDocuments(session, eq("_id", id)) == 0) {
          collection.replaceOne(
              session,
              and(eq("_id", id), eq("k", key)),
              new Document("k", key),
              new ReplaceOptions().upsert(true));
        }
      }
      default -> collection.updateOne(session, it, Updates.inc("n", n));
    }
  }

  private void writeSome() {
    try (ClientSession session = shards.mongos().client().startSession()) {
      for (int left = 15; left > 0; left--) {
        try {
          if (random.nextInt(3) > 0) {
            write(session);
          } else {
            session.withTransaction(() -> {
              IntStream.range(0, 4).forEach(_ -> write(session));
              return true;
            });
          }
        } catch (MongoException interrupted) {
          // An election may interrupt a write. The table must show the collection in either case.
        }
      }
    }
  }

  private void disturb(int kind) throws Exception {
    if (kind == 0) {
      Deployment.stepUp(
          shards.first().stream().filter(it -> !it.is("ismaster")).findAny().orElseThrow());
    } else {
      String chunk = "{k: " + 10 * random.nextInt(1, 3) + "}";
      String shard = random.nextBoolean() ? "a" : "b";
      Run.await(
          "the chunk moves",
          () -> {
            try {
              admin("{moveChunk: '%s', find: %s, to: '%s', _waitForDelete: true}", chunk, shard);
              return true;
            } catch (MongoException busy) {
              return false;
            }
          });
    }
  }

  private void check(long seed, int rounds, boolean onYarn) throws Exception {
    random = new Random(seed);
    admin("{shardCollection: '%s', key: {k: 1}}");
    for (int key : List.of(-1, 10, 20, 30, KEYS)) {
      admin("{split: '%s', middle: {k: %s}}", key);
    }
    admin("{moveChunk: '%s', find: {k: 30}, to: 'b'}");
    admin("{moveChunk: '%s', find: {k: %s}, to: 'b'}", KEYS);
    collection.insertMany(
        IntStream.range(0, IDS)
            .mapToObj(id -> new Document("_id", id).append("k", id % KEYS))
            .toList());
    // One _id on both shards.
    collection.insertMany(
        List.of(
            new Document("_id", -1).append("k", -1), new Document("_id", -1).append("k", KEYS)));
    Table table = new Table("mongodb://" + shards.mongos().host + "/" + collection.getNamespace());
    for (int round = 0; round < rounds; round++) {
      collection.updateOne(eq("k", round % 2 == 0 ? -1 : KEYS), Updates.inc("n", 1));
      Run.Started disturbed =
          table.start(onYarn, round % 4 == 3 ? List.of("--reload").toArray() : new Object[0]);
      writeSome();
      disturb(round % 2);
      writeSome();
      if (round % 3 == 1
          && !disturbed.process().waitFor(random.nextInt(4000), TimeUnit.MILLISECONDS)) {
        disturbed.process().destroyForcibly();
        disturbed.finish();
      } else {
        disturbed.finish().succeeds();
      }
      table.start(onYarn).finish().succeeds();
      List<Document> documents = collection.find().into(new ArrayList<>());
      assertThat(documents).hasSizeGreaterThan(IDS / 2);
      table.has("true", documents);
    }
  }

  @Test
  void theTableEqualsTheCollectionAfterEveryRun() throws Exception {
    check(19, 4, true);
  }

  @ParameterizedTest
  @Tag("full")
  @CsvSource({"1, false", "2, true"})
  void theSameForLonger(long seed, boolean onYarn) throws Exception {
    check(seed, 12, onYarn);
  }
}
