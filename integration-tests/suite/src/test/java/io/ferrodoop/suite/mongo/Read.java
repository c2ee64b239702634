package io.ferrodoop.suite.mongo;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;

import com.mongodb.client.MongoCollection;
import io.ferrodoop.io.BsonWritable;
import io.ferrodoop.mongo.MongoInputFormat;
import io.ferrodoop.suite.support.Reading;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.mapreduce.Counters;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.RecordReader;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.bson.RawBsonDocument;

/** A read of whole documents through the input format, to compare with the Java driver's. */
public final class Read {
  /** Runs before each document is asked for. */
  interface Hook {
    void before(int split, int document) throws Exception;
  }

  final Job job = Job.getInstance();
  final List<List<ByteBuffer>> splits = new ArrayList<>();
  private final Counters counters = new Counters();
  private List<InputSplit> planned;

  Read(String uri, String... settings) throws IOException {
    MongoInputFormat.setInput(job, uri);
    for (int i = 0; i < settings.length; i += 2) {
      job.getConfiguration().set(settings[i], settings[i + 1]);
    }
  }

  Read plan() throws Exception {
    planned = planned == null ? Reading.splits(job) : planned;
    return this;
  }

  Read run() throws Exception {
    return run((split, document) -> {});
  }

  /** Before a split is opened, the hook gets the document -1. */
  Read run(Hook hook) throws Exception {
    Set<Long> keys = new HashSet<>();
    for (InputSplit split : plan().planned) {
      List<ByteBuffer> documents = new ArrayList<>();
      TaskAttemptContext context = Reading.context(job, counters);
      hook.before(splits.size(), -1);
      try (RecordReader<LongWritable, BsonWritable> reader =
          new MongoInputFormat<BsonWritable>().createRecordReader(split, context)) {
        reader.initialize(split, context);
        for (hook.before(splits.size(), 0);
            reader.nextKeyValue();
            hook.before(splits.size(), documents.size())) {
          assertThat(keys.add(reader.getCurrentKey().get())).isTrue();
          documents.add(ByteBuffer.wrap(reader.getCurrentValue().copyBytes()));
        }
      }
      splits.add(documents);
    }
    return this;
  }

  long counter(String name) {
    return counters.findCounter("Ferrodoop", name).getValue();
  }

  List<ByteBuffer> documents() {
    return splits.stream().flatMap(List::stream).toList();
  }

  List<Integer> splitBytes() {
    return splits.stream()
        .map(split -> split.stream().mapToInt(ByteBuffer::remaining).sum())
        .toList();
  }

  public static MongoCollection<RawBsonDocument> raw(MongoCollection<?> collection) {
    return collection.withDocumentClass(RawBsonDocument.class);
  }

  public static List<ByteBuffer> bytes(Iterable<RawBsonDocument> documents) {
    List<ByteBuffer> all = new ArrayList<>();
    documents.forEach(document -> all.add(document.getByteBuffer().asNIO().slice()));
    return all;
  }

  Read gives(MongoCollection<?> collection) {
    return gives(bytes(raw(collection).find()));
  }

  /** The same bytes, each as often. */
  Read gives(List<ByteBuffer> expected) {
    assertSame(documents(), expected);
    return this;
  }

  /** The field {@code n} of each document, in ascending order. */
  List<Integer> numbers() {
    return documents().stream()
        .map(document -> parse(document).getInt32("n").getValue())
        .sorted()
        .toList();
  }

  /** Each number below {@code count} once, and no other. */
  void givesNumbersBelow(int count) {
    Set<Integer> lost = new TreeSet<>(IntStream.range(0, count).boxed().toList());
    List<Integer> doubled = new ArrayList<>();
    for (Integer number : numbers()) {
      if (!lost.remove(number)) {
        doubled.add(number);
      }
    }
    if (!lost.isEmpty() || !doubled.isEmpty()) {
      fail(
          "%d lost: %s; %d doubled or unexpected: %s",
          lost.size(),
          lost.stream().limit(20).toList(),
          doubled.size(),
          doubled.stream().limit(20).toList());
    }
  }

  public static void assertSame(List<ByteBuffer> found, List<ByteBuffer> expected) {
    Map<ByteBuffer, Integer> surplus = new HashMap<>();
    found.forEach(document -> surplus.merge(document, 1, Integer::sum));
    expected.forEach(document -> surplus.merge(document, -1, Integer::sum));
    surplus.values().removeIf(count -> count == 0);
    assertThat(
            surplus.entrySet().stream()
                .limit(5)
                .map(wrong ->
                    wrong.getValue()
                        + " times "
                        + parse(wrong.getKey()).toJson().replaceAll("x{9,}", "x")))
        .as("%d documents doubled or lost, of %d", surplus.size(), expected.size())
        .isEmpty();
  }

  static RawBsonDocument parse(ByteBuffer bytes) {
    byte[] copy = new byte[bytes.remaining()];
    bytes.duplicate().get(copy);
    return new RawBsonDocument(copy);
  }
}
