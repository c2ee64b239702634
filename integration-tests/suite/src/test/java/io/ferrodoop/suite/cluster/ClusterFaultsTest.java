package io.ferrodoop.suite.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.ferrodoop.suite.support.Mongo;
import io.ferrodoop.suite.support.OwnCluster;
import io.ferrodoop.suite.support.Run;
import io.ferrodoop.suite.support.Traffic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.bson.Document;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Jobs on three secure nodes, while a server or the job's master dies. */
@Tag("full")
class ClusterFaultsTest {
  private static final List<Traffic> LINES = Traffic.random(11, 120_000, 20_000);
  private static final int DOCUMENTS = 60_000;
  private static final Object[] IN_CONTAINERS = {
    "-Dmapreduce.job.ubertask.enable=false",
    "-Dmapreduce.input.fileinputformat.split.maxsize=1100000"
  };

  @TempDir static Path folder;
  private static OwnCluster cluster;
  private static Mongo mongo;
  private static String people;

  private final String out = "t" + UUID.randomUUID();

  enum Kind {
    FLOW,
    AGE_COUNT,
    LAKE,
    IMPORT,
    IMPORT_OVER_A_COLLECTION,
    USERS_JOB
  }

  private static String person(int n) {
    return "{\"n\":%d,\"age\":%d,\"name\":\"%s\"}".formatted(n, n % 3, "x".repeat(40));
  }

  @BeforeAll
  static void start() throws Exception {
    cluster = new OwnCluster(folder, "--nodes 3 --secure");
    mongo = new Mongo(cluster.variable("MONGODB_URI"));
    List<String> lines = IntStream.range(0, DOCUMENTS).mapToObj(ClusterFaultsTest::person).toList();
    people = mongo.insert("people", lines.stream().map(Document::parse).toList());
    String put = "fs -Ddfs.blocksize=1048576 -put ";
    cluster.shell(
        "alice",
        put + Files.write(folder.resolve("a.log"), Traffic.log(LINES)) + " a.log",
        put + Files.write(folder.resolve("people.jsonl"), lines) + " people.jsonl");
  }

  @AfterAll
  static void stop() throws IOException {
    mongo.close();
    cluster.close();
  }

  private Run.Started start(Kind kind, Object... options) throws Exception {
    Object[] all = {options, IN_CONTAINERS};
    return switch (kind) {
      case FLOW -> cluster.startJob("flow", all, "--reducers", 2, "--overwrite", "a.log", out);
      case AGE_COUNT -> cluster.startJob("age-count", all, "--split-rows", 15_000, people, out);
      case LAKE ->
          cluster.startJob(
              "export",
              all,
              "--format",
              "jsonl",
              "--relaxed",
              "--partition-by",
              "age",
              "--overwrite-partitions",
              "people.jsonl",
              out);
      case IMPORT -> cluster.startJob("import", all, "people.jsonl", mongo.uri(out));
      case IMPORT_OVER_A_COLLECTION -> {
        mongo
            .database()
            .runCommand(new Document("create", out).append("validationLevel", "moderate"));
        mongo.insert(out, List.of(new Document("n", -1)));
        yield cluster.startJob("import", all, "--overwrite", "people.jsonl", mongo.uri(out));
      }
      case USERS_JOB -> cluster.startExample("SumByPrefix", all, "a.log", out);
    };
  }

  private void assertExact(Kind kind) throws Exception {
    if (kind == Kind.IMPORT || kind == Kind.IMPORT_OVER_A_COLLECTION) {
      assertThat(
              mongo
                  .database()
                  .getCollection(out)
                  .find()
                  .sort(new Document("n", 1))
                  .map(it -> it.getInteger("n"))
                  .into(new ArrayList<>()))
          .isEqualTo(IntStream.range(0, DOCUMENTS).boxed().toList());
      List<Document> left = mongo.database().listCollections().into(new ArrayList<>());
      assertThat(left)
          .filteredOn(it -> it.getString("name").startsWith(out))
          .singleElement()
          .matches(
              it -> kind == Kind.IMPORT || it.toJson().contains("moderate"), "keeps its options");
      return;
    }
    String parts = out + (kind == Kind.LAKE ? "/age=*/part-*" : "/part-*");
    String found = cluster.shell("alice", "fs -test -e " + out + "/_SUCCESS", "fs -cat " + parts);
    switch (kind) {
      case FLOW -> assertThat(found).isEqualTo(Traffic.text(Traffic.ranking(LINES)));
      case AGE_COUNT -> assertThat(found).isEqualTo("0\t20000\n1\t20000\n2\t20000\n");
      case LAKE ->
          assertThat(found.lines().sorted().toList())
              .isEqualTo(
                  IntStream.range(0, DOCUMENTS)
                      .mapToObj(ClusterFaultsTest::person)
                      .sorted()
                      .toList());
      default ->
          assertThat(found).isEqualTo(String.join("", Traffic.byPrefix(Traffic.sums(LINES))));
    }
    assertThat(cluster.run("dist/ferrodoop", "ls", ".", out).succeeds().out())
        .doesNotContain("_ferrodoop");
  }

  /** The newest job's logs name it, also for a user's job, which prints no id. */
  private static String newestJob() {
    return cluster.files().stream()
        .filter(file -> file.endsWith("syslog"))
        .flatMap(
            file -> Pattern.compile("application(_\\d+_\\d+)").matcher(file.toString()).results())
        .map(found -> "job" + found.group(1))
        .max(String::compareTo)
        .orElse("");
  }

  private static List<String> found(String pattern, String text) {
    return Pattern.compile(pattern).matcher(text).results().map(it -> it.group(1)).toList();
  }

  @ParameterizedTest
  @CsvSource({
    "NodeManager, FLOW",
    "NodeManager, AGE_COUNT",
    "NodeManager, LAKE",
    "NodeManager, IMPORT",
    "NodeManager, USERS_JOB",
    "DataNode, FLOW",
    "DataNode, AGE_COUNT",
    "DataNode, LAKE",
    "DataNode, IMPORT",
    "DataNode, USERS_JOB",
    "master, FLOW",
    "master, AGE_COUNT",
    "master, LAKE",
    "master, IMPORT_OVER_A_COLLECTION",
    "master, USERS_JOB"
  })
  void theResultIsExactAfterADeathInMidJob(String victim, Kind kind) throws Exception {
    String earlier = newestJob();
    Run.Started running = start(kind);
    Run.await("the job starts", () -> !newestJob().equals(earlier));
    String job = newestJob();
    // An import has only maps, and must lose one that has not ended.
    String progress = "(attempt_\\w+) TaskAttempt Transitioned from ASSIGNED to RUNNING";
    String awaited = kind == Kind.IMPORT ? progress : "Task succeeded with attempt (attempt_\\w+)";
    Run.await("a map has run", () -> !found(awaited, cluster.masterLog(job, 1)).isEmpty());
    String log = cluster.masterLog(job, 1);
    String attempt = found(awaited, log).getFirst();
    String node = found(attempt + ".* on NM: \\[127\\.0\\.2\\.(\\d)", log).getFirst();
    if (victim.equals("master")) {
      cluster.killMaster(job);
    } else {
      cluster.kill(victim + "-" + node);
    }
    try {
      assertThat(cluster.masterLog(job, 1)).as("it still ran").doesNotContain("to COMMITTING");
      running.finish().succeeds();
      assertExact(kind);
    } finally {
      cluster.startDeadNodes();
    }
    if (victim.equals("master")) {
      assertThat(cluster.masterLog(job, 2)).isNotEmpty();
    }
  }

  /** The output exists if it has a preparation, which also decides how it is replaced. */
  @ParameterizedTest
  @CsvSource({
    "AGE_COUNT, , rename \\S+task_\\w+/part-, 0",
    "AGE_COUNT, , create \\S+_RECEIPT, 0",
    "AGE_COUNT, , create \\S+COMMIT_SUCCESS, 0",
    "FLOW, 755, rename \\S+_ferrodoop-job\\w+ \\S+OUT$, 0",
    "FLOW, 700, rename \\S+ \\S+OUT/part-, 1",
    "LAKE, 755, rename \\S+ \\S+OUT/age=, 1",
    "IMPORT, , create \\S+COMMIT_SUCCESS, 0",
    "IMPORT_OVER_A_COLLECTION, , create \\S+COMMIT_SUCCESS, 0"
  })
  void theResultIsExactAfterTheMasterDiesInMidCommit(
      Kind kind, String mode, String change, int skipped) throws Exception {
    if (mode != null) {
      cluster.shell("alice", "fs -mkdir " + out, "fs -chmod " + mode + " " + out);
    }
    Run run = start(kind, (Object) Run.haltBefore(change.replace("OUT", out), skipped)).finish();
    assertThat(cluster.masterLog(run.succeeds().jobs().getLast(), 2))
        .contains("because a commit was started");
    assertExact(kind);
  }

  /** The node of each replica of a block of this size. */
  private static List<String> holders(long blockSize) {
    return cluster.files().stream()
        .filter(file -> file.getFileName().toString().matches("blk_\\d+"))
        .filter(file -> file.toFile().length() == blockSize)
        .map(file -> cluster.state.relativize(file).getName(0).toString())
        .toList();
  }

  /**
   * Each map asks for the nodes that hold its block. In so small a rack, YARN waits for them only
   * for three heartbeats, so it may give some maps another node.
   */
  @Test
  void mapsAskForTheNodesOfTheirBlocks() throws Exception {
    int block = 1_310_720;
    Path log =
        Files.writeString(
            folder.resolve("blocks.log"), "13800000000\t1\t2\n".repeat(3 * block / 16));
    cluster.shell(
        "alice",
        "fs -Ddfs.replication=1 -Ddfs.blocksize=%d -put %s %s.log".formatted(block, log, out));
    Object[] options = {
      IN_CONTAINERS[0],
      "-Dmapreduce.input.fileinputformat.split.maxsize=" + block,
      "-Dmapreduce.map.speculative=false",
      "-Dyarn.app.mapreduce.am.log.level=DEBUG"
    };
    String job = cluster.job("flow-sum", options, out + ".log", out).succeeds().jobs().getFirst();
    Run.await("the master ends", () -> cluster.masterLog(job, 1).contains("Final Stats"));
    String master = cluster.masterLog(job, 1);
    assertThat(found("addResourceRequest: .* resourceName=(127\\S+)", master))
        .hasSizeGreaterThan(2)
        .hasSameElementsAs(holders(block));
    assertThat(found("Final Stats:.*HostLocal:(\\d)", master)).hasSize(1).doesNotContain("0");
  }
}
