package io.ferrodoop.suite.transfer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.mongodb.client.model.IndexOptions;
import io.ferrodoop.suite.mongo.Standalone;
import io.ferrodoop.suite.support.Cluster;
import io.ferrodoop.suite.support.Run;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.JobCounter;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.TaskID;
import org.apache.hadoop.mapreduce.TaskType;
import org.bson.Document;
import org.bson.RawBsonDocument;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each document once, whatever happens to a task or to the server. */
class RetriesTest extends Standalone {
  private static final String SLOW = "blockConnection: true, blockTimeMS: ";

  @ParameterizedTest
  @ValueSource(strings = {"insert", "replace", "update"})
  void aTaskThatDiesHalfwayIsRetried(String mode) throws Exception {
    Write withIds = new Write(uri("c"), Write.MODE, mode, Write.BATCH, "300");
    withIds.attempt(0, 0).write(Samples.numbered(0, 500)).fail();
    withIds.attempt(0, 1).write(Samples.shuffled(Samples.numbered(0, 1_000))).commit();
    Write.assertHolds(collection, Samples.numbered(0, 1_000));

    Write without = new Write(uri("d"), Write.MODE, mode, Write.BATCH, "300");
    without.attempt(0, 0).write(Samples.withoutIds(0, 500)).fail();
    without.attempt(0, 1).write(Samples.withoutIds(0, 1_000)).commit();
    Write.assertHoldsWithNewIds(database.getCollection("d"), Samples.withoutIds(0, 1_000));
  }

  @ParameterizedTest
  @CsvSource({
    "insert, 0",
    "insert, 200",
    "insert, 500",
    "insert, 900",
    "replace, 200",
    "update, 200"
  })
  void aRetryThatWritesOtherDocumentsWithoutIdsLeavesOnlyThose(String mode, int count)
      throws Exception {
    List<RawBsonDocument> expected = new ArrayList<>(Samples.withoutIds(-30, 0));
    new Write(uri("c")).all(expected.subList(0, 10));
    Write write = new Write(uri("c"), Write.MODE, mode, Write.BATCH, "64");
    write.attempt(0, 0).write(expected.subList(10, 20)).commit();
    write.attempt(2, 0).write(expected.subList(20, 30)).commit();

    write
        .attempt(1, 0)
        .write(IntStream.range(0, 500).mapToObj(n -> Samples.document("n", n, "stale", 1)).toList())
        .fail();
    List<RawBsonDocument> last = Samples.shuffled(Samples.withoutIds(0, count));
    write.attempt(1, 1).write(last).commit();
    expected.addAll(last);
    Write.assertHoldsWithNewIds(collection, expected);
  }

  @Test
  void aRetryInAnotherOrderDoesNotTripOverAUniqueIndex() throws Exception {
    collection.createIndex(new Document("n", 1), new IndexOptions().unique(true));
    Write write = new Write(uri("c"), Write.BATCH, "64");
    write.attempt(0, 0).write(Samples.withoutIds(0, 300)).fail();
    write.attempt(0, 1).write(Samples.shuffled(Samples.withoutIds(0, 500))).commit();
    Write.assertHoldsWithNewIds(collection, Samples.withoutIds(0, 500));
  }

  @Test
  void anotherJobAddsDocumentsWithoutIdsAgain() throws Exception {
    new Write(uri("c")).all(Samples.withoutIds(0, 10));
    new Write(uri("c")).all(Samples.withoutIds(0, 10));
    assertThat(collection.countDocuments()).isEqualTo(20);
  }

  @ParameterizedTest
  @CsvSource({"insert, true", "insert, false", "replace, true", "replace, false"})
  void twoAttemptsAtOnce(String mode, boolean ids) throws Exception {
    List<RawBsonDocument> documents =
        ids ? Samples.numbered(0, 3_000) : Samples.withoutIds(0, 3_000);
    Write write = new Write(uri("c"), Write.MODE, mode, Write.BATCH, "100");
    Write.Attempt first = write.attempt(0, 0);
    Write.Attempt second = write.attempt(0, 1);
    Future<?> other = Write.inBackground(() -> first.write(documents).commit());
    second.write(documents).commit();
    other.get();
    if (ids) {
      Write.assertHolds(collection, documents);
    } else {
      Write.assertHoldsWithNewIds(collection, documents);
    }
  }

  @Test
  void aSpareAttemptThatIsStoppedLateTakesNothingAway() throws Exception {
    List<RawBsonDocument> documents = Samples.withoutIds(0, 500);
    Write write = new Write(uri("c"));
    Write.Attempt first = write.attempt(0, 0).write(documents);
    Write.Attempt spare = write.attempt(0, 1).write(documents.subList(0, 100));
    first.commit();
    spare.fail();
    Write.assertHoldsWithNewIds(collection, documents);
  }

  @Test
  void speculationIsOff() throws Exception {
    Configuration conf = new Write(uri("c")).job.getConfiguration();
    assertThat(conf.get("mapreduce.map.speculative")).isEqualTo("false");
    assertThat(conf.get("mapreduce.reduce.speculative")).isEqualTo("false");
  }

  /** After the last of these faults the batch has been written, though the task cannot know. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "closeConnection: true",
        "errorCode: 11602",
        "writeConcernError: {code: 91, errmsg: 'shutting down'}"
      })
  void aBatchIsWrittenAgainAfterAFault(String fault) throws Exception {
    List<RawBsonDocument> documents = Samples.withoutIds(0, 1_000);
    server.failWrites("{times: 2}", fault);
    Write write = new Write(uri("c"), Write.BATCH, "100").all(documents);
    Write.assertHoldsWithNewIds(collection, documents);
    assertThat(write.counter("RESUMES")).isPositive();
    assertThat(write.counter("RECORDS_WRITTEN")).isEqualTo(1_000);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "closeConnection: true",
        "writeConcernError: {code: 64, errmsg: 'waiting for replication timed out'}"
      })
  void aFaultThatLastsFailsTheTask(String fault) throws Exception {
    Write write = new Write(uri("c"), "ferrodoop.mongo.retry_seconds", "1");
    server.failWrites("'alwaysOn'", fault);
    assertThatThrownBy(() -> write.all(Samples.numbered(0, 10))).isInstanceOf(IOException.class);
    assertThat(write.counter("RECORDS_WRITTEN")).isZero();
  }

  @Test
  void aSlowTargetDoesNotMakeTheTaskLookDead() throws Exception {
    Write write = new Write(uri("c"), "mapreduce.task.timeout", "2500");
    server.failWrites("{times: 1}", SLOW + 4_000);
    assertThat(write.all(Samples.numbered(0, 10)).longestSilence())
        .isLessThan(Duration.ofMillis(2_500));
    Write.assertHolds(collection, Samples.numbered(0, 10));
  }

  @Test
  @Tag("yarn")
  void anImportOnYarnWithAnAttemptKilledInMidWrite() throws Exception {
    // Every line is there twice, and must stay so.
    List<RawBsonDocument> documents = new ArrayList<>(Samples.withoutIds(0, 20_000));
    documents.addAll(Samples.withoutIds(0, 20_000));
    var file =
        Cluster.put(
            Cluster.newFolder().suffix("/in.jsonl"), Samples.lines(documents).getBytes(UTF_8));
    server.failWrites("'alwaysOn'", SLOW + 500);
    Run.Started started =
        Run.start(
            Map.of(),
            "scripts/hadoop",
            "jar",
            Run.JAR,
            "import",
            "-D" + Write.BATCH + "=100",
            file,
            uri("c"));
    Run.await(
        "some documents have arrived",
        () -> collection.countDocuments() > 0 || !started.process().isAlive());
    assertThat(started.process().isAlive()).as(started.errSoFar()).isTrue();

    Job job = Cluster.job(new Run(0, "", started.errSoFar()).jobs().get(0));
    TaskAttemptID first = new TaskAttemptID(new TaskID(job.getJobID(), TaskType.MAP, 0), 0);
    job.killTask(first);
    Run.await(
        "the attempt has ended",
        () -> !job.getTaskReports(TaskType.MAP)[0].getRunningTaskAttemptIds().contains(first));
    assertThat(collection.countDocuments()).isLessThan(documents.size());
    server.admin("{configureFailPoint: 'failCommand', mode: 'off'}");

    assertThat(started.finish().succeeds().err()).contains("40,000 rows written");
    Write.assertHoldsWithNewIds(collection, documents);
    assertThat(
            Cluster.job(job.getJobID().toString())
                .getCounters()
                .findCounter(JobCounter.NUM_KILLED_MAPS)
                .getValue())
        .isPositive();
  }
}
