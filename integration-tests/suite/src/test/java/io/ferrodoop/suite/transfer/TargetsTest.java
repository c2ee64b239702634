package io.ferrodoop.suite.transfer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ferrodoop.internal.BadInputException;
import io.ferrodoop.suite.mongo.Standalone;
import io.ferrodoop.suite.support.Run;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.bson.BsonTimestamp;
import org.bson.Document;
import org.bson.RawBsonDocument;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Collections, keys and documents that the server would treat otherwise than the job means. */
class TargetsTest extends Standalone {
  @TempDir Path folder;

  private void run(String command) {
    database.runCommand(Document.parse(command));
  }

  private Write byKey(String mode, String... json) throws Exception {
    return new Write(uri("c"), Write.MODE, mode, Write.KEY, "k").all(Samples.parse(json));
  }

  @Test
  void aCappedCollectionIsRefused() {
    run("{create: 'c', capped: true, size: 4096, max: 3}");
    assertThatThrownBy(() -> new Write(uri("c"))).hasMessageContaining("is capped");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "{locale: 'en', strength: 2} | {locale: 'simple'} | ann ANN",
        "{locale: 'simple'} | {locale: 'en', strength: 2} | ANN"
      })
  void keysAreEqualIfTheirIndexSaysSo(String ofCollection, String ofIndex, String kept)
      throws Exception {
    run("{create: 'c', collation: %s}".formatted(ofCollection));
    run(
        "{createIndexes: 'c', indexes: [{key: {k: 1}, name: 'k', unique: true, collation: %s}]}"
            .formatted(ofIndex));
    byKey("replace", "{k: 'ann'}", "{k: 'ANN'}");
    assertThat(collection.find().map(found -> found.getString("k")).into(new ArrayList<>()))
        .containsExactlyInAnyOrder(kept.split(" "));
  }

  @Test
  void aPartialIndexMakesNoKeysEqual() throws Exception {
    run(
        "{createIndexes: 'c', indexes: [{key: {k: 1}, name: 'k', unique: true, collation: {locale: 'en', strength: 2}, partialFilterExpression: {active: true}}]}");
    byKey("replace", "{k: 'ann'}", "{k: 'ANN'}");
    assertThat(collection.countDocuments()).isEqualTo(2);
  }

  @Test
  void anIndexSaysNothingOfTheKeysOtherFields() throws Exception {
    run(
        "{createIndexes: 'c', indexes: [{key: {k: 1}, name: 'k', unique: true, collation: {locale: 'en', strength: 2}}]}");
    Write write = new Write(uri("c"), Write.MODE, "replace", Write.KEY, "k,j");
    assertThatThrownBy(() -> write.all(Samples.parse("{k: 'a', j: 'b'}", "{k: 'a', j: 'B'}")))
        .hasMessageContaining("E11000");
    assertThat(collection.find().first()).containsEntry("j", "b");
  }

  /** One of the two lengths has the server cut its message within a character. */
  @ParameterizedTest
  @ValueSource(strings = {"", "x"})
  void aLongKeyInAnyScriptMayBeThereAlready(String start) throws Exception {
    String id = start + "Ж".repeat(90);
    List<RawBsonDocument> documents = List.of(Samples.document("_id", id));
    new Write(uri("c")).all(documents);
    assertThat(new Write(uri("c")).all(documents).counter("RECORDS_UNCHANGED")).isEqualTo(1);
    assertThatThrownBy(() -> new Write(uri("c")).all(List.of(Samples.document("_id", id, "v", 1))))
        .isInstanceOf(BadInputException.class)
        .hasMessageContainingAll("record 1", "E11000");
  }

  @Test
  void aTimestampOfZeroIsKeptOrRefused() throws Exception {
    List<RawBsonDocument> documents =
        List.of(Samples.document("_id", 1, "at", new BsonTimestamp(0, 0)));
    boolean old = server.admin("{buildInfo: 1}").getString("version").startsWith("5.");
    if (old) {
      assertThatThrownBy(() -> new Write(uri("c")).all(documents))
          .hasMessageContaining("timestamp of zero");
    } else {
      new Write(uri("c")).all(documents);
    }
    Write.assertHolds(collection, old ? List.of() : documents);
  }

  @Test
  void anUpdateDropsNoFieldWhoseNameRepeats() throws Exception {
    Write write = new Write(uri("c"), Write.MODE, "update", Write.KEY, "k");
    assertThatThrownBy(() -> write.all(List.of(Samples.document("k", 7, "d", 1, "d", 2, "x.y", 1))))
        .hasMessageContaining("two fields of one name");
    assertThat(collection.countDocuments()).isZero();
  }

  @ParameterizedTest
  @ValueSource(strings = {"insert", "update"})
  void aDocumentThatIsTooDeepFailsAlone(String mode) throws Exception {
    StringBuilder lines = new StringBuilder("{\"_id\": 0}\n");
    for (int levels : new int[] {190, 191, 200}) {
      lines.append(
          "{\"_id\": %d, \"a.b\": %s1%s\n"
              .formatted(levels, "{\"a\":".repeat(levels - 1), "}".repeat(levels)));
    }
    Path in = Files.writeString(folder.resolve("in.jsonl"), lines);
    Object[] skip = {"--on-bad-record", "skip", "--rejected", folder.resolve("bad")};
    assertThat(Run.local("import", "--mode", mode, skip, in, uri("c")).succeeds().err())
        .contains("3 rejected; 1 row");
    assertThat(collection.countDocuments()).isEqualTo(1);
  }

  @Test
  void columnsThatNoDocumentOrKeyCouldHoldAreRefusedBeforeAnythingIsMade() throws Exception {
    Path in = Files.writeString(folder.resolve("in.jsonl"), "{\"a\": {\"b\": 1}, \"count\": 2}\n");
    Run.local("aggregate", "--by", "a,a.b", "--count", "--mode=replace", "--key=a.b", in, uri("c"))
        .fails(2, "a.b has a dot in its name");
    Run.local("aggregate", "--by", "count", "--count", in, uri("c"))
        .fails(2, "two columns named count");
    assertThat(database.listCollectionNames()).isEmpty();
  }
}
