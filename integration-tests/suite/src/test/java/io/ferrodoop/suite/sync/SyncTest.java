package io.ferrodoop.suite.sync;

import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.MongoNamespace;
import com.mongodb.client.ClientSession;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.RenameCollectionOptions;
import com.mongodb.client.model.Updates;
import io.ferrodoop.suite.mongo.Deployment;
import io.ferrodoop.suite.support.Cluster;
import io.ferrodoop.suite.support.Mongo;
import io.ferrodoop.suite.support.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.bson.Document;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Which changes reach the table, and when it refuses to go on. */
@Tag("mongodb")
class SyncTest extends OnReplicaSet {
  private static final String HEX = "65a000000000000000000001";

  @TempDir Path folder;

  @Test
  void insertsUpdatesReplacementsAndDeletes() throws Exception {
    Table table = table();
    insertNumbers(0, 100);
    table.sync();
    insertNumbers(100, 103);
    update("{_id: {$in: [1, 100]}}", "{$inc: {n: 1}}");
    update("{_id: 2}", "{$unset: {n: 1}}");
    collection.replaceOne(Filters.eq(3), new Document("n", -3));
    delete("{_id: {$in: [4, 5, 101]}}");
    insertNumbers(5, 6);
    Path report = folder.resolve("run.json");
    assertThat(table.sync("--report", report)).contains("11 changes; 6 rows written, 5 deleted");
    table.has("true", documents());
    assertThat(Document.parse(Files.readString(report)).get("sync", Document.class))
        .containsEntry("changes", 11);

    // An idle collection gets a later token, and no snapshot.
    String before = token(table);
    database.getCollection("other").insertOne(new Document());
    assertThat(table.sync()).contains("0 changes");
    assertThat(token(table)).isGreaterThan(before);
    assertThat(table.value("SELECT count(*) FROM %s.snapshots")).isEqualTo("2");

    for (String command : List.of("cat", "check")) {
      Run.withoutCluster("dist/ferrodoop", command, table.folder)
          .fails(1, "an Iceberg table", "pyiceberg");
    }
    Run.local("export", table.folder + "/data/*/part-*", folder.resolve("out"))
        .fails(1, "an Iceberg table");
  }

  private static String token(Table table) throws IOException {
    String version = Files.readString(table.folder.resolve("metadata/version-hint.text"));
    Path file = table.folder.resolve("metadata/v" + version + ".metadata.json");
    Document properties = Document.parse(Files.readString(file)).get("properties", Document.class);
    return Document.parse(properties.getString("ferrodoop.sync.position")).getString("token");
  }

  @Test
  void idsThatPrintAlikeOrCompareAlikeStayApart() throws Exception {
    database.runCommand(Document.parse("{create: 'c', collation: {locale: 'en', strength: 1}}"));
    List<String> ids =
        List.of(
            "ObjectId('" + HEX + "')",
            "'" + HEX + "'",
            "12",
            "'12'",
            "1.5",
            "null",
            "{a: 1}",
            "{a: 1, b: [2]}",
            "UUID('00112233-4455-6677-8899-aabbccddeeff')",
            "ISODate('2026-01-01T00:00:00Z')",
            "NumberLong('9007199254740993')",
            "NumberLong('9007199254740992')",
            "true",
            "'word'",
            "MinKey",
            "{$numberDouble: 'NaN'}");
    for (int n = 0; n < ids.size(); n++) {
      insert("{_id: %s, n: %d}".formatted(ids.get(n), n));
    }
    Table table = table();
    Object[] withoutIds = {"--fields", "{\"_id\": 0}"};
    table.sync(withoutIds);
    update("{n: {$mod: [2, 0]}}", "{$inc: {n: 100}}");
    delete("{_id: {$in: ['word', 12]}}");
    insert("{_id: 'WORD', n: -1}", "{_id: 12.0, n: -2}");
    for (int round = 0; round < 2; round++) {
      table.sync(withoutIds);
      table.has(
          "true",
          collection.find().projection(new Document("_id", 0)).into(new java.util.ArrayList<>()));
      update("{n: {$lt: 100}}", "{$inc: {n: 200}}");
    }
  }

  @Test
  void documentsNearTheLimit() throws Exception {
    Table table = table();
    int size = (16 << 20) - 100;
    collection.insertOne(new Document("_id", 1).append("s", "a".repeat(size)));
    table.sync();
    collection.updateOne(Filters.eq(1), Updates.set("s", "b".repeat(size)));
    collection.insertOne(new Document("_id", 2).append("s", "c".repeat(size)));
    table.sync();
    assertThat(
            table.value(
                "SELECT concat_ws(',', sort_array(collect_list(concat(right(s, 1), length(s))))) FROM %s"))
        .isEqualTo("b" + size + ",c" + size);
  }

  /** Each transfer keeps the sum, so it shows a table that mixes two moments. */
  @Test
  void aTableShowsOneMomentEvenAfterPassesAndExpiredSnapshots() throws Exception {
    int accounts = 20_000;
    insertNumbers(0, accounts);
    AtomicBoolean done = new AtomicBoolean();
    CompletableFuture<Void> transfers =
        CompletableFuture.runAsync(() -> {
          Random random = new Random(19);
          try (ClientSession session = server.client().startSession()) {
            while (!done.get()) {
              int from = random.nextInt(accounts - 100);
              int to = random.nextInt(accounts - 100);
              session.withTransaction(() -> {
                collection.updateMany(
                    session,
                    Filters.and(Filters.gte("_id", from), Filters.lt("_id", from + 100)),
                    Updates.inc("n", -1));
                return collection.updateMany(
                    session,
                    Filters.and(Filters.gte("_id", to), Filters.lt("_id", to + 100)),
                    Updates.inc("n", 1));
              });
              java.util.concurrent.locks.LockSupport.parkNanos(20_000_000);
            }
          }
        });
    Table table = table();
    try {
      for (String failures : List.of("'off'", "'off'", "{times: 2}")) {
        server.admin(
            "{configureFailPoint: 'failCommand', mode: %s, data: {failCommands: ['find'], errorCode: 239, appName: 'ferrodoop'}}"
                .formatted(failures));
        table.sync("-Dferrodoop.memory_mb=1", "--split-size=1");
        assertThat(table.value("SELECT concat(count(*), ' ', sum(n)) FROM %s"))
            .isEqualTo(accounts + " " + 100 * accounts);
      }
    } finally {
      done.set(true);
      transfers.get();
    }
    table.sync();
    table.has("true", documents());
  }

  @Test
  void aDropOrARenameNeedsAReload() throws Exception {
    Table table = table();
    insertNumbers(0, 3);
    table.sync();
    List<Document> before = documents();
    MongoNamespace away = new MongoNamespace(database.getName(), "away");
    collection.renameCollection(away);
    table.run().fails(1, "dropped or renamed", "--reload");
    Run.local("sync", uri.replaceFirst("c$", "away"), table.folder)
        .fails(1, ".c was followed so far", ".away");
    database
        .getCollection("away")
        .renameCollection(collection.getNamespace(), new RenameCollectionOptions());
    table.run().fails(1, "was renamed", "--reload");
    collection.drop();
    insert("{_id: 'x', other: true}");
    table.run().fails(1, "not the collection that was followed", "--reload");
    table.has("true", before);
    table.sync("--reload");
    insert("{_id: 'y'}");
    table.sync();
    table.has("true", documents());
  }

  @Test
  void anExpiredTokenNeedsAReload() throws Exception {
    Deployment.Server small =
        deployment.replicaSet("small", 1, "--oplogSize=1", "--syncdelay=1").getFirst();
    var test = small.client().getDatabase("test");
    test.getCollection("c").insertOne(new Document("_id", 1));
    Table table = new Table("mongodb://" + small.host + "/test.c");
    table.sync();
    test.getCollection("c").insertOne(new Document("_id", 2));
    var oplog = small.client().getDatabase("local").getCollection("oplog.rs");
    Run.await(
        "the oplog loses the insert",
        () -> {
          test.getCollection("other").insertOne(new Document("s", "x".repeat(500_000)));
          return oplog.countDocuments(Filters.eq("ns", "test.c")) == 0;
        });
    table.run().fails(1, "resume token has expired", "--reload");
    table.has("{_id: 1}");
  }

  @Test
  void whatCannotBeFollowedOrWrittenIsRefused() throws Exception {
    try (Mongo standalone = new Mongo()) {
      new Table(standalone.sevenPeople()).run().fails(2, "standalone server");
    }
    insertNumbers(0, 1);
    database.createView("view", "c", List.of());
    new Table(uri.replaceFirst("c$", "view")).run().fails(2, "is a view");
    Files.writeString(folder.resolve("notes.txt"), "mine");
    Run.local("sync", uri, folder).fails(2, "is no Iceberg table");
  }

  @Test
  void onYarnAndHdfs() throws Exception {
    insertNumbers(0, 100);
    org.apache.hadoop.fs.Path table = Cluster.newFolder();
    assertThat(Run.yarn("sync", uri, table).succeeds().jobs()).hasSize(1);
    delete("{_id: 7}");
    insertNumbers(100, 101);
    assertThat(Run.yarn("sync", uri, table).succeeds().jobs()).isEmpty();
    assertThat(Table.sorted(Readers.get().bySpark("hdfs.tests.`" + table.getName() + "`", "true")))
        .isEqualTo(Table.sorted(documents()));
  }
}
