package io.ferrodoop.suite.sync;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ferrodoop.suite.spark.Session;
import io.ferrodoop.suite.support.Spark;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Spark's {@code readStream}. Each query starts from the checkpoint of the one before. */
class ReadStreamTest extends OnReplicaSet {
  @TempDir Path out;

  private List<String> rows(Session spark, String columns) throws IOException {
    return spark.sql("SELECT " + columns + " FROM parquet.`" + out + "`");
  }

  @ParameterizedTest
  @EnumSource
  void eachEventComesOnceInBatchesOfTheLimit(Spark release) throws Exception {
    Session spark = Session.of(release);
    String[] options = {"changes", "events", "change.stream.micro.batch.max.rows", "2"};
    insertNumbers(0, 2);
    spark.stream(uri, null, out, options);
    // These share one cluster time, and a batch ends among them.
    try (var session = server.client().startSession()) {
      session.withTransaction(
          () -> collection.insertMany(session, List.of(number(2), number(3), number(4))));
    }
    update("{_id: 0}", "{$set: {n: 7}}");
    delete("{_id: 1}");
    assertThat(spark.stream(uri, null, out, options)).containsExactly("2", "2", "1");

    // As after a crash, the last batch is planned and not committed.
    Files.delete(out.resolve("_checkpoint/commits/3"));
    Files.delete(out.resolve("_checkpoint/commits/.3.crc"));
    insertNumbers(5, 6);
    spark.stream(uri, null, out, options);
    assertThat(rows(spark, "concat_ws(' ', documentKey._id, operationType, fullDocument.n) e"))
        .isEqualTo(
            List.of(
                    "0 update 7",
                    "1 delete",
                    "2 insert 2",
                    "3 insert 3",
                    "4 insert 4",
                    "5 insert 100")
                .stream()
                .map("{'e':'%s'}"::formatted)
                .toList());

    collection.drop();
    insertNumbers(0, 1);
    assertThatThrownBy(() -> spark.stream(uri, null, out, options))
        .hasMessageContainingAll("dropped", "new checkpoint");
  }

  private static org.bson.Document number(int id) {
    return new org.bson.Document("_id", id).append("n", id);
  }

  @Test
  void documentsFromATimeOnAndTheOfficialConnectorsOptions() throws Exception {
    Session spark = Session.of(Spark.FOUR);
    long now = java.time.Instant.now().getEpochSecond();
    insertNumbers(0, 3);
    delete("{_id: 1}");
    assertThatThrownBy(() -> spark.stream(uri, null, out)).hasMessageContaining("changes=events");
    spark.stream(
        uri,
        null,
        out,
        "change.stream.publish.full.document.only",
        "true",
        "change.stream.startup.mode",
        "timestamp",
        "change.stream.startup.mode.timestamp.start.at.operation.time",
        "" + now);
    assertThat(rows(spark, "_id")).containsExactly("{'_id':0}", "{'_id':1}", "{'_id':2}");
  }

  @Test
  void aGivenSchemaSelectsAnEventsFields() throws Exception {
    Session spark = Session.of(Spark.FOUR);
    String schema =
        "ns struct<coll: string>, updateDescription struct<removedFields: array<string>>";
    insertNumbers(0, 1);
    spark.stream(uri, schema, out);
    update("{}", "{$unset: {n: 1}}");
    spark.stream(uri, schema, out);
    assertThat(rows(spark, "*"))
        .containsExactly("{'ns':{'coll':'c'},'updateDescription':{'removedFields':['n']}}");
  }
}
