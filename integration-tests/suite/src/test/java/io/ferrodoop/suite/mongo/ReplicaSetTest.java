package io.ferrodoop.suite.mongo;

import static io.ferrodoop.suite.mongo.Standalone.SPLIT_BY;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import io.ferrodoop.internal.BadInputException;
import io.ferrodoop.suite.support.Cluster;
import io.ferrodoop.suite.support.Reading;
import io.ferrodoop.suite.support.Run;
import io.ferrodoop.suite.transfer.Samples;
import io.ferrodoop.suite.transfer.Write;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.Counters;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.JobCounter;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.TaskReport;
import org.apache.hadoop.mapreduce.TaskType;
import org.bson.Document;
import org.bson.RawBsonDocument;
import org.bson.types.ObjectId;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Three members: read preferences, elections, lag and snapshots. */
@Tag("mongodb")
class ReplicaSetTest {
  private static final String SNAPSHOT = "ferrodoop.mongo.snapshot";
  private static final List<String> KINDS = List.of("id", "storage");
  private static Deployment deployment;
  private static List<Deployment.Server> members;
  private static MongoClient client;

  private final MongoCollection<Document> collection =
      client.getDatabase("test").getCollection("c" + new ObjectId());

  @BeforeAll
  static void start() throws Exception {
    deployment = new Deployment();
    members = deployment.replicaSet("set", 3);
    client = MongoClients.create("mongodb://" + Deployment.hosts(members) + "/?w=3");
  }

  @AfterAll
  static void stop() {
    client.close();
    deployment.close();
  }

  private String uri(String options) {
    return "mongodb://"
        + Deployment.hosts(members)
        + "/"
        + collection.getNamespace()
        + "?replicaSet=set&"
        + options;
  }

  private static List<Deployment.Server> secondaries() {
    return members.stream().filter(member -> member.is("secondary")).toList();
  }

  private static void elect() throws Exception {
    Deployment.Server next = secondaries().get(0);
    Deployment.stepUp(next);
    Run.await("the old primary steps down", () -> secondaries().size() == 2);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "primary",
        "primaryPreferred",
        "secondary",
        "secondaryPreferred",
        "nearest&readConcernLevel=majority"
      })
  void anyReadPreferenceThroughAnElection(String preference) throws Exception {
    collection.insertMany(Ids.mixed(8_000, 300));
    for (String kind : KINDS) {
      mend();
      readsThroughAnElection(
          new Read(uri("readPreference=" + preference), Standalone.SIZE, "1", SPLIT_BY, kind)
              .plan());
    }
  }

  private void readsThroughAnElection(Read read) throws Exception {
    for (Deployment.Server member : members) {
      member.failGetMore(1, "errorCode: 11602");
    }
    read.run((split, document) -> {
      if (split == 1 && document == 1) {
        elect();
      }
    });
    assertThat(read.gives(collection).counter("RESUMES")).isPositive();
  }

  @AfterEach
  void mend() {
    members.forEach(member -> member.admin("{configureFailPoint: 'failCommand', mode: 'off'}"));
  }

  @ParameterizedTest
  @FieldSource("KINDS")
  void aLaggingSecondaryCatchesUpBeforeItIsRead(String kind) throws Exception {
    collection.insertOne(new Document("early", true));
    List<Deployment.Server> lagging = secondaries();
    lagging.forEach(
        member -> member.admin("{configureFailPoint: 'rsSyncApplyStop', mode: 'alwaysOn'}"));
    Thread.sleep(1500);
    collection.withWriteConcern(com.mongodb.WriteConcern.W1).insertMany(Ids.mixed(500, 0));
    CompletableFuture<Void> release =
        CompletableFuture.runAsync(
            () ->
                lagging.forEach(
                    member -> member.admin("{configureFailPoint: 'rsSyncApplyStop', mode: 'off'}")),
            CompletableFuture.delayedExecutor(2, TimeUnit.SECONDS));
    Read read = new Read(uri("readPreference=secondary"), SPLIT_BY, kind).run();
    release.get();
    assertThat(read.gives(collection).documents()).hasSize(501);
  }

  @Test
  void thePlannerWaitsForAPrimaryThatIsSlowToAnswer() throws Exception {
    collection.insertMany(
        IntStream.range(0, 1_000).mapToObj(n -> new Document("_id", n).append("n", n)).toList());
    collection.createIndex(new Document("n", 1));
    members.stream()
        .filter(member -> member.is("ismaster"))
        .forEach(primary ->
            primary.admin(
                "{configureFailPoint: 'failCommand', mode: {times: 1}, data: {failCommands: ['isMaster', 'hello'], appName: 'ferrodoop', blockConnection: true, blockTimeMS: 500}}"));
    Read read = new Read(uri(""), Standalone.QUERY, "{\"n\": {\"$lt\": 10}}");
    assertThat(Reading.splits(read.job).get(0).getLength())
        .as("only the matches are planned")
        .isEqualTo(10 * 21);
  }

  @Test
  void aSelectiveQueryIsListedExactlyWhileItsDocumentsMove() throws Exception {
    assertThat(Moving.readsEachOnce(uri(""), collection))
        .as("only the matches are planned")
        .isEqualTo(5_000 * 21);
  }

  @ParameterizedTest
  @FieldSource("KINDS")
  void aSnapshotIgnoresLaterWrites(String kind) throws Exception {
    collection.insertMany(Ids.mixed(8_000, 300));
    collection.createIndex(new Document("n", 1));
    List<ByteBuffer> before = Read.bytes(Read.raw(collection).find());
    List<ByteBuffer> few = Read.bytes(Read.raw(collection).find(Document.parse("{n: {$lt: 100}}")));
    Read all = new Read(uri(""), SNAPSHOT, "true", Standalone.SIZE, "1", SPLIT_BY, kind).plan();
    Read selective =
        new Read(uri(""), SNAPSHOT, "true", Standalone.QUERY, "{\"n\": {\"$lt\": 100}}").plan();
    collection.deleteMany(Document.parse("{n: {$mod: [2, 0]}}"));
    collection.updateMany(new Document(), Document.parse("{$inc: {n: 1}}"));
    members.stream()
        .filter(member -> member.is("ismaster"))
        .forEach(primary -> primary.failGetMore(2, "errorCode: 43"));
    assertThat(all.run().gives(before).splits).hasSizeGreaterThan(2);
    selective.run().gives(few);
  }

  @Test
  void aSnapshotThatIsGoneFailsTheJobClearly() throws Exception {
    collection.insertOne(new Document());
    Read read = new Read(uri(""), SNAPSHOT, "true").plan();
    members.forEach(
        member -> member.admin("{setParameter: 1, minSnapshotHistoryWindowInSeconds: 0}"));
    try {
      for (int write = 0; write < 6; write++) {
        collection.insertOne(new Document());
        Thread.sleep(400);
      }
      assertThatThrownBy(read::run)
          .isInstanceOf(BadInputException.class)
          .hasMessageContaining("minSnapshotHistoryWindowInSeconds");
    } finally {
      members.forEach(
          member -> member.admin("{setParameter: 1, minSnapshotHistoryWindowInSeconds: 300}"));
    }
  }

  @Test
  @Tag("yarn")
  @Tag("full")
  void aYarnJobIsExactThoughThePrimaryStepsDownAndAnAttemptIsKilled() throws Exception {
    collection.insertMany(
        IntStream.range(0, 60_000).mapToObj(n -> new Document("age", n % 3)).toList());
    Path out = new Path(Cluster.newFolder(), "out");
    Deployment.Server primary =
        members.stream().filter(member -> member.is("ismaster")).findFirst().orElseThrow();
    Run.Started started =
        Run.start(
            Map.of(),
            "scripts/hadoop",
            "jar",
            Run.JAR,
            "age-count",
            "-Dmapreduce.map.speculative=true",
            "--split-rows",
            30_000,
            uri(""),
            out);
    Run.await("the job is submitted", () -> started.errSoFar().contains("running as"));
    // The tasks wait inside their reads until the election interrupts them.
    primary.admin(
        "{configureFailPoint: 'waitAfterPinningCursorBeforeGetMoreBatch', mode: 'alwaysOn', data: {shouldNotdropLock: false, shouldCheckForInterrupt: true, nss: '%s'}}"
            .formatted(collection.getNamespace()));
    // The fail point's own count would not do: one waiting read raises it again and again.
    String reads =
        "{currentOp: 1, op: 'getmore', 'command.collection': '%s'}"
            .formatted(collection.getNamespace().getCollectionName());
    Run.await(
        "both tasks wait",
        () -> primary.admin(reads).getList("inprog", Document.class).size() >= 2);
    Job job = Cluster.job(new Run(0, "", started.errSoFar()).jobs().get(0));
    TaskReport first = job.getTaskReports(TaskType.MAP)[0];
    job.killTask(new TaskAttemptID(first.getTaskID(), 0));
    elect();
    primary.admin("{killAllSessions: []}");
    primary.admin("{configureFailPoint: 'waitAfterPinningCursorBeforeGetMoreBatch', mode: 'off'}");

    started.finish().succeeds();
    assertThat(Cluster.parts(out)).containsExactly("0\t20000\n1\t20000\n2\t20000\n");
    Counters counters = Cluster.job(job.getJobID().toString()).getCounters();
    assertThat(counters.findCounter(JobCounter.NUM_KILLED_MAPS).getValue()).isPositive();
    assertThat(counters.findCounter("Ferrodoop", "RESUMES").getValue()).isPositive();
  }

  @Test
  void aWriteGoesOnThroughAnElection() throws Exception {
    List<RawBsonDocument> documents = Samples.withoutIds(0, 20_000);
    // Slow writes, so that the election comes while one is under way.
    members.forEach(
        member -> member.failWrites("'alwaysOn'", "blockConnection: true, blockTimeMS: 200"));
    Write write = new Write(uri(""), Write.BATCH, "100");
    Future<?> written = Write.inBackground(() -> write.all(documents));
    Run.await("some documents have arrived", () -> collection.countDocuments() > 0);
    elect();
    assertThat(written).isNotDone();
    mend();
    written.get();
    Write.assertHoldsWithNewIds(collection, documents);
  }

  @Test
  @Tag("since-6")
  void aBlockOnWritesIsWaitedOutOrFailsTheJobAndIsNeverABadRecord(
      @TempDir java.nio.file.Path folder) throws Exception {
    Deployment.Server primary =
        members.stream().filter(member -> member.is("ismaster")).findFirst().orElseThrow();
    collection.insertOne(new Document("_id", -1));
    collection.deleteMany(new Document());
    List<RawBsonDocument> documents = Samples.numbered(0, 100);
    var in =
        Files.write(
            folder.resolve("in.jsonl"), documents.stream().map(RawBsonDocument::toJson).toList());
    Object[] skip = {"--on-bad-record=skip", "--rejected", folder.resolve("bad")};
    primary.admin("{setUserWriteBlockMode: 1, global: true}");
    Future<Write> waiting;
    try {
      Run failed = Run.local("import", "-Dferrodoop.mongo.retry_seconds=0", skip, in, uri(""));
      failed.fails(1, "writes blocked");
      assertThat(folder.resolve("bad")).doesNotExist();
      Write write = new Write(uri(""));
      waiting = Write.inBackground(() -> write.all(documents));
      Thread.sleep(1000);
    } finally {
      primary.admin("{setUserWriteBlockMode: 1, global: false}");
    }
    assertThat(waiting.get().counter("RESUMES")).isPositive();
    Write.assertHolds(collection, documents);
  }
}
