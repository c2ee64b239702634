package io.ferrodoop.suite.transfer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ferrodoop.io.BsonWritable;
import io.ferrodoop.mongo.BsonFileInputFormat;
import io.ferrodoop.suite.mongo.Read;
import io.ferrodoop.suite.support.Folders;
import io.ferrodoop.suite.support.Reading;
import io.ferrodoop.suite.support.Run;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.RecordReader;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.bson.BsonBinary;
import org.bson.RawBsonDocument;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Dumps through the input format, cut at any byte. */
class DumpsTest {
  @TempDir Path folder;

  private Job job(long splitBytes) throws IOException {
    Job job = Job.getInstance();
    BsonFileInputFormat.setInput(job, new org.apache.hadoop.fs.Path(folder.toUri()));
    FileInputFormat.setMaxInputSplitSize(job, splitBytes);
    return job;
  }

  /** Reads every split, and adds the keys to the list. */
  private List<RawBsonDocument> read(long splitBytes, List<Long> keys) throws Exception {
    Job job = job(splitBytes);
    List<RawBsonDocument> documents = new ArrayList<>();
    for (InputSplit split : Reading.splits(job)) {
      try (RecordReader<LongWritable, BsonWritable> reader =
          Reading.open(new BsonFileInputFormat<BsonWritable>(), job, split)) {
        while (reader.nextKeyValue()) {
          keys.add(reader.getCurrentKey().get());
          documents.add(new RawBsonDocument(reader.getCurrentValue().copyBytes()));
        }
      }
    }
    return documents;
  }

  private List<RawBsonDocument> read(long splitBytes) throws Exception {
    return read(splitBytes, new ArrayList<>());
  }

  private void assertReadsOnce(List<RawBsonDocument> documents, int splitBytes) throws Exception {
    byte[] dump = Samples.dump(documents);
    Files.write(folder.resolve("c.bson"), dump);
    assertThat(Reading.splits(job(splitBytes)))
        .hasSizeGreaterThanOrEqualTo(dump.length / splitBytes / 2);
    List<Long> keys = new ArrayList<>();
    Samples.assertSame(read(splitBytes, keys), documents);
    List<Long> offsets = new ArrayList<>();
    long offset = 0;
    for (ByteBuffer document : Read.bytes(documents)) {
      offsets.add(offset);
      offset += document.remaining();
    }
    assertThat(keys.stream().sorted().toList()).isEqualTo(offsets);
  }

  @ParameterizedTest
  @ValueSource(ints = {31, 500, 100_000})
  void anySplitSizeGivesEachDocumentOnceWithItsOffset(int splitBytes) throws Exception {
    List<RawBsonDocument> documents = new ArrayList<>(Samples.everyType());
    documents.addAll(Samples.awkward());
    documents.addAll(Collections.nCopies(30, Samples.document()));
    documents.addAll(Samples.withoutIds(0, 30));
    assertReadsOnce(Samples.shuffled(documents), splitBytes);
  }

  /** As a GridFS chunk of a dump does, these hold long runs of whole documents. */
  @ParameterizedTest
  @CsvSource({"20, 97", "5000, 50000"})
  void aDumpInsideADocumentIsNotTakenForDocuments(int inner, int splitBytes) throws Exception {
    BsonBinary data = new BsonBinary(Samples.dump(Samples.numbered(0, inner)));
    assertReadsOnce(
        IntStream.range(0, 8).mapToObj(n -> Samples.document("_id", n, "data", data)).toList(),
        splitBytes);
  }

  @Test
  void anEmptyFileAfterAFullOneAddsNothing() throws Exception {
    Files.write(folder.resolve("a.bson"), Samples.dump(Samples.numbered(0, 10)));
    Files.write(folder.resolve("b.bson"), new byte[0]);
    Files.write(folder.resolve("c.bson.gz"), Samples.gzip(new byte[0]));
    Files.write(folder.resolve("d.bson.gz"), Samples.gzip(Samples.dump(Samples.numbered(10, 20))));
    Files.write(folder.resolve("no-ending"), Samples.dump(Samples.numbered(20, 30)));
    Samples.assertSame(read(1 << 30), Samples.numbered(0, 30));
    Samples.assertSame(read(100), Samples.numbered(0, 30));
  }

  @Test
  void theOtherFilesOfADumpArePassedOver() throws Exception {
    Path database = Files.createDirectory(folder.resolve("db"));
    Files.write(database.resolve("c.bson"), Samples.dump(Samples.numbered(0, 3)));
    for (String name : List.of("oplog.bson", "db/system.views.bson")) {
      Files.write(folder.resolve(name), Samples.dump(Samples.numbered(3, 4)));
    }
    for (String name : List.of("prelude.json", "db/c.metadata.json")) {
      Files.writeString(folder.resolve(name), "{\"indexes\": []}");
    }
    Samples.assertSame(read(1 << 30), Samples.numbered(0, 3));
  }

  @ParameterizedTest
  @CsvSource({"c.bson, 1", "c.bson, 3", "c.bson, 4", "c.bson, 37", "c.bson.gz, 20"})
  void aTruncatedFileFailsWithTheOffset(String name, int left) throws Exception {
    int offset = Samples.dump(Samples.numbered(0, 50)).length;
    byte[] cut = Arrays.copyOf(Samples.dump(Samples.numbered(0, 51)), offset + left);
    Files.write(folder.resolve(name), name.endsWith(".gz") ? Samples.gzip(cut) : cut);
    assertThatThrownBy(() -> read(1 << 30)).hasMessageContaining(name + ", offset " + offset + ":");
    assertThatThrownBy(() -> read(100)).hasMessageContaining(name + ", offset ");
  }

  /** The damage is in a document's length, in the type of its first field, or in its last byte. */
  @ParameterizedTest
  @CsvSource({"0, 0", "0, 76", "3, 127", "3, -1", "4, 99", "37, 1"})
  void damageFailsWithTheOffsetHoweverTheFileIsSplit(int place, byte value) throws Exception {
    int offset = Samples.dump(Samples.numbered(0, 50)).length;
    byte[] dump = Samples.dump(Samples.numbered(0, 100));
    dump[offset + place] = value;
    Files.write(folder.resolve("c.bson"), dump);
    assertThatThrownBy(() -> read(1 << 30)).hasMessageContaining("c.bson, offset " + offset + ":");
    for (int splitBytes : new int[] {100, offset - 1, offset, offset + 1}) {
      assertThatThrownBy(() -> read(splitBytes)).hasMessageContaining("c.bson, offset ");
    }
  }

  @Test
  void skippingBadRecordsDoesNotHideATruncatedDump() throws Exception {
    int offset = Samples.dump(Samples.numbered(0, 50)).length;
    Path dump =
        Files.write(
            folder.resolve("c.bson"),
            Arrays.copyOf(Samples.dump(Samples.numbered(0, 51)), offset + 9));
    Run.local("export", "--on-bad-record", "skip", dump, folder.resolve("out"))
        .fails(1, "c.bson, offset " + offset + ":");
    assertThat(Folders.names(folder)).containsExactly("c.bson");
  }
}
