package io.ferrodoop.suite.mongo;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.mongodb.MongoException;
import com.mongodb.client.model.InsertManyOptions;
import io.ferrodoop.suite.support.Run;
import io.ferrodoop.suite.transfer.Samples;
import io.ferrodoop.suite.transfer.Write;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.Document;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Documents that move between shards, with a history so short that every slow read outlasts it. */
class ShardedMovesTest extends Sharded {
  private static final int COUNT = 4_000;

  @BeforeAll
  static void forgetSoon() {
    Stream.concat(first.stream(), second.stream())
        .forEach(member -> {
          member.admin("{setParameter: 1, minSnapshotHistoryWindowInSeconds: 2}");
          member.admin("{setParameter: 1, orphanCleanupDelaySecs: 0}");
        });
  }

  /** Keys 0 and 1 are in chunks that stay on the two shards. Key 2 has a chunk of its own. */
  private void fill(List<Document> documents, Random random) {
    shard("{side: 1}");
    mongos.admin("{split: '%s', middle: {side: 2}}".formatted(collection.getNamespace()));
    moveFrom("{side: 1}");
    documents.forEach(document -> document.append("side", random.nextInt(3)));
    collection.insertMany(documents, new InsertManyOptions().ordered(false));
  }

  /** Changes shard keys and moves a chunk, in two threads, until it is closed. */
  private final class Mover implements AutoCloseable {
    private final AtomicBoolean done = new AtomicBoolean();
    private final AtomicInteger keyChanges = new AtomicInteger();
    private final AtomicInteger chunkMoves = new AtomicInteger();
    private final List<Future<?>> threads;

    Mover(List<Document> documents, Random random) {
      List<Document> movable =
          documents.stream().filter(each -> each.getInteger("side") < 2).toList();
      threads =
          List.of(
              repeat(() -> flip(movable.get(random.nextInt(movable.size())))),
              repeat(this::moveChunk));
    }

    private Future<?> repeat(Runnable step) {
      return Write.inBackground(() -> {
        while (!done.get()) {
          step.run();
        }
        return null;
      });
    }

    private void flip(Document document) {
      int side = document.getInteger("side");
      Document filter = new Document("side", side).append("_id", document.get("_id"));
      try {
        Document change = new Document("$set", new Document("side", 1 - side));
        keyChanges.addAndGet((int) collection.updateOne(filter, change).getModifiedCount());
        document.put("side", 1 - side);
      } catch (MongoException _) {
        // A chunk's move aborts the transaction. The test waits for changes that succeed.
      }
    }

    private void moveChunk() {
      String to = chunkMoves.get() % 2 == 0 ? "b" : "a";
      try {
        mongos.admin(
            "{moveChunk: '%s', find: {side: 2}, to: '%s', _waitForDelete: true}"
                .formatted(collection.getNamespace(), to));
        chunkMoves.incrementAndGet();
      } catch (MongoException e) {
        // On a busy machine a transaction may hold the collection's lock for too long.
        assertThat(e.getCode()).as("LockTimeout, and not %s", e).isEqualTo(24);
      }
    }

    @Override
    public void close() {
      done.set(true);
      threads.forEach(thread -> assertThat(thread).succeedsWithin(Duration.ofMinutes(2)));
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "1 | primary | | ",
        "2 | secondaryPreferred | | ",
        "3 | primary | [{\"$unset\": \"_id\"}] | ",
        "4 | secondaryPreferred | | {locale: 'en'}",
      })
  void nothingIsLostOrDoubledAmidFaultsWhileShardKeysChangeAndChunksMove(
      int seed, String preference, String stages, String collation) throws Exception {
    Random random = new Random(seed);
    if (collation != null) {
      mongos
          .client()
          .getDatabase("test")
          .runCommand(
              Document.parse(
                  "{create: '%s', collation: %s}"
                      .formatted(collection.getNamespace().getCollectionName(), collation)));
    }
    List<Document> documents = Ids.documents(random, List.of("digits", "objectId"), COUNT, 12_000);
    fill(documents, random);
    Read read =
        new Read(
            uri("?readPreference=" + preference),
            Standalone.PIPELINE,
            stages == null ? "[]" : stages);
    try (Mover mover = new Mover(documents, random)) {
      read.run((_, document) -> {
        if (document % 500 == 1) {
          int target = mover.keyChanges.get() + 8;
          Run.await("shard keys change", () -> mover.keyChanges.get() >= target);
          Thread.sleep(document == 1001 ? 4000 : 0);
        } else if (document == 2250) {
          mongos.failGetMore(1, "errorCode: 43");
        }
      });
      Run.await("a chunk has moved", () -> mover.chunkMoves.get() > 0);
    }
    read.givesNumbersBelow(COUNT);
  }

  @Test
  void aViewIsReadAtOneSnapshotAndFailsOnceThatHasGone() throws Exception {
    Random random = new Random(1);
    List<Document> documents = Ids.documents(random, List.of("int"), COUNT, 20_000);
    fill(documents, random);
    String name = collection.getNamespace().getCollectionName();
    mongos.client().getDatabase("test").createView(name + "View", name, List.of());
    try (Mover _ = new Mover(documents, random)) {
      new Read(uri("View"), "mongo.input.fields", "{\"n\": 1}").run().givesNumbersBelow(COUNT);
      assertThatThrownBy(() ->
              new Read(uri("View")).run((_, document) -> Thread.sleep(document == 1 ? 6000 : 0)))
          .hasMessageContaining("minSnapshotHistoryWindowInSeconds");
    }
  }

  @Test
  @Tag("full")
  void aPipelineWhoseResultOutgrowsItsWindowsGivesEachRowOnce() throws Exception {
    Random random = new Random(1);
    fill(Ids.documents(random, List.of("int"), 12, 10_000), random);
    // The first document alone gives over 16 MiB.
    String stages =
        """
        [{"$set": {"copy": {"$range": [0, {"$cond": ["$n", 300, 2500]}]}}}, {"$unwind": "$copy"}]\
        """;
    Read read = new Read(uri(""), Standalone.PIPELINE, stages).run();
    assertThat(read.documents()).hasSize(2500 + 11 * 300).doesNotHaveDuplicates();
  }

  @ParameterizedTest
  @Tag("since-8")
  @ValueSource(strings = {"replace", "update"})
  void aWriteChangesAShardKeyAndTheLastWriteWins(String mode) throws Exception {
    shard("{n: 1}", "{n: 400}");
    new Write(uri(""))
        .all(
            Samples.parse(
                "{_id: 1, n: 1}", "{_id: 2, n: 2}", "{_id: 3, n: 3}", "{_id: 4, n: 404}"));
    new Write(uri(""), Write.MODE, mode)
        .all(
            Samples.parse(
                "{_id: 1, n: 401}",
                "{_id: 2, n: 22}",
                "{_id: 3, n: 403}",
                "{_id: 3, n: 3}",
                "{_id: 4, n: 4}",
                "{_id: 5, n: 5}"));
    Write.assertHolds(
        collection,
        Samples.parse(
            "{_id: 1, n: 401}",
            "{_id: 2, n: 22}",
            "{_id: 3, n: 3}",
            "{_id: 4, n: 4}",
            "{_id: 5, n: 5}"));
  }

  @Test
  @Tag("since-8")
  void anIdOnTwoShardsFailsAWriteByThatId() throws Exception {
    shard("{n: 1}", "{n: 400}");
    Read.raw(collection).insertMany(Samples.parse("{_id: 1, n: 1}", "{_id: 1, n: 401}"));
    assertThatThrownBy(
            () -> new Write(uri(""), Write.MODE, "update").all(Samples.parse("{_id: 1, v: 1}")))
        .hasMessageContaining("_id 1 on two shards");
  }

  @Test
  @Tag("full")
  void aSearchForRareMatchesMayOutlastTheHistory() throws Exception {
    Random random = new Random(1);
    fill(Ids.documents(random, List.of("int"), 100, 10), random);
    String slow = "{\"$where\": \"sleep(100) || this.n % 45 == 0\"}";
    Read read = new Read(uri(""), Standalone.QUERY, slow, "ferrodoop.mongo.retry_seconds", "20");
    Future<Read> done = Write.inBackground(read::run);
    // A server forgets its history only as it is written.
    while (!done.isDone()) {
      collection.updateMany(new Document(), Document.parse("{$inc: {writes: 1}}"));
      Thread.sleep(200);
    }
    assertThat(done.get().numbers()).containsExactly(0, 45, 90);
  }

  @ParameterizedTest
  @Tag("since-8")
  @ValueSource(strings = {"replace", "update"})
  void oneBatchChangesManyShardKeys(String mode) throws Exception {
    shard("{n: 1}", "{n: 400}");
    // A third of them stay as they are, a third stay on their shard, and a third leave it.
    for (int step : new int[] {0, 200}) {
      var documents =
          Samples.parse(
              IntStream.range(0, 60)
                  .mapToObj(id -> "{_id: %d, n: %d}".formatted(id, id + id % 3 * step))
                  .toArray(String[]::new));
      new Write(uri(""), Write.MODE, mode, "ferrodoop.mongo.retry_seconds", "5").all(documents);
      Write.assertHolds(collection, documents);
    }
  }
}
