package io.ferrodoop.suite.mongo;

import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import io.ferrodoop.jobs.Jobs;
import io.ferrodoop.suite.support.Cluster;
import io.ferrodoop.suite.support.Run;
import io.ferrodoop.suite.transfer.Write;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.bson.Document;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A command reads one member of a replica set in storage order, and by _id if that one is lost. */
@Tag("mongodb")
@Tag("since-7")
class LostMemberTest {
  private static final int COUNT = 30_000;
  private static final String AGES = "0\t10000\n1\t10000\n2\t10000\n";
  private static final String REPLANS = "age-count: reading by ranges of _id";

  /** Far below the 300 s for which a task retries a server that it cannot do without. */
  private static final Duration SOON = Duration.ofSeconds(90);

  @TempDir private Path folder;
  private Deployment deployment;
  private List<Deployment.Server> members;

  private void start(int size) throws Exception {
    members = deployment.replicaSet("set", size);
    try (MongoClient client = MongoClients.create(uri("c?w=" + size))) {
      client
          .getDatabase("d")
          .getCollection("c")
          .insertMany(
              IntStream.range(0, COUNT)
                  .mapToObj(n -> new Document("age", n % 3).append("pad", "x".repeat(200)))
                  .toList());
    }
  }

  @BeforeEach
  void open() throws Exception {
    deployment = new Deployment();
  }

  @AfterEach
  void stop() {
    deployment.close();
  }

  private String uri(String rest) {
    return "mongodb://" + Deployment.hosts(members) + "/d." + rest;
  }

  private Callable<Run> countAges(String options) {
    return () -> Run.local("age-count", "--split-size=1", uri("c" + options), folder.resolve("o"));
  }

  /**
   * Starts the command, and returns once the member has served some splits and holds up another.
   */
  private static Future<Run> heldUpBy(Deployment.Server member, Callable<Run> command)
      throws Exception {
    member.admin(
        "{configureFailPoint: 'failCommand', mode: {skip: 5}, data: {failCommands: ['getMore'], appName: 'ferrodoop', blockConnection: true, blockTimeMS: 10000}}");
    Future<Run> run = Write.inBackground(command);
    member.admin("{waitForFailPoint: 'failCommand', timesEntered: 1, maxTimeMS: 60000}");
    return run;
  }

  private void countsAfterReplanning(Future<Run> run, String cause) throws Exception {
    assertThat(run).succeedsWithin(SOON);
    assertThat(run.get().succeeds().err()).containsOnlyOnce(REPLANS).contains(cause);
    assertThat(folder.resolve("o/part-r-00000")).hasContent(AGES);
  }

  private static void readsTheIdIndex(Deployment.Server member, Callable<?> job) throws Exception {
    long before = member.examinedKeys();
    job.call();
    assertThat(member.examinedKeys() - before).isGreaterThanOrEqualTo(COUNT);
  }

  @Test
  void onlyACommandThatWritesFilesIsTiedToAMemberAndItOutlivesThatMember() throws Exception {
    start(3);
    Deployment.Server primary = members.get(0);
    readsTheIdIndex(
        primary,
        () -> {
          Configuration local = new Configuration();
          local.set("mapreduce.client.completion.pollinterval", "50");
          var out = new org.apache.hadoop.fs.Path(folder.resolve("submitted").toUri());
          return Jobs.ageCount(local, uri("c"), out).waitForCompletion(false);
        });
    readsTheIdIndex(primary, () -> Run.local("age-count", uri("c"), uri("ages")).succeeds());

    Future<Run> run = heldUpBy(primary, countAges(""));
    primary.signal("KILL");
    Deployment.stepUp(members.get(1));
    countsAfterReplanning(run, "the member " + primary.host + " is lost");
  }

  @Test
  @Tag("full")
  void theReadPreferenceChoosesTheMemberAndOneThatHangsIsGivenUp() throws Exception {
    start(2);
    Deployment.Server secondary = members.get(1);
    Future<Run> run = heldUpBy(secondary, countAges("?readPreference=secondary"));
    // It stays unreachable until the command has given up on it.
    secondary.signal("STOP");
    Thread.sleep(20_000);
    secondary.signal("CONT");
    secondary.admin("{configureFailPoint: 'failCommand', mode: 'off'}");
    countsAfterReplanning(run, "the member " + secondary.host + " is lost");
  }

  @Test
  @Tag("full")
  void theSecondPlanWaitsForTheOnlyMemberToRestart() throws Exception {
    start(1);
    Deployment.Server only = members.get(0);
    Future<Run> run = heldUpBy(only, countAges(""));
    only.signal("KILL");
    Thread.sleep(15_000);
    only.launch();
    countsAfterReplanning(run, only.host);
  }

  @Test
  @Tag("full")
  @Tag("yarn")
  void onYarnTheFirstJobIsKilledAndASecondOneFinishes() throws Exception {
    start(3);
    var out = new org.apache.hadoop.fs.Path(Cluster.newFolder(), "out");
    Future<Run> run =
        heldUpBy(members.get(0), () -> Run.yarn("age-count", "--split-size=2", uri("c"), out));
    members.get(0).signal("KILL");
    Deployment.stepUp(members.get(1));
    assertThat(run.get().succeeds().err()).containsOnlyOnce(REPLANS);
    assertThat(run.get().jobs()).hasSize(2);
    assertThat(Cluster.parts(out)).containsExactly(AGES);
    assertThat(Cluster.names(out.getParent())).containsExactly("out");
  }
}
