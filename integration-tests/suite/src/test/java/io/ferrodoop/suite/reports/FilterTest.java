package io.ferrodoop.suite.reports;

import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoCollection;
import io.ferrodoop.io.BsonWritable;
import io.ferrodoop.mongo.BsonFileInputFormat;
import io.ferrodoop.suite.mongo.Standalone;
import io.ferrodoop.suite.support.Folders;
import io.ferrodoop.suite.support.Reading;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.Job;
import org.bson.BsonDocument;
import org.bson.Document;
import org.bson.RawBsonDocument;
import org.bson.json.JsonMode;
import org.bson.json.JsonWriterSettings;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Filters, projections and unwinding on files, against what mongod answers for the same documents.
 */
class FilterTest extends Standalone {
  private static final List<String> PATHS =
      List.of("a", "a", "b", "a.a", "a.b", "b.a", "a.0", "a.1", "a.0.b", "a.a.b", "a.b.0", "b.0.0");

  @TempDir Path folder;
  private final MongoCollection<RawBsonDocument> raw =
      collection.withDocumentClass(RawBsonDocument.class);

  private static String canonical(BsonDocument document) {
    return document.toJson(JsonWriterSettings.builder().outputMode(JsonMode.EXTENDED).build());
  }

  private Job reading(Path path) throws IOException {
    Job job = Job.getInstance();
    BsonFileInputFormat.setInput(job, new org.apache.hadoop.fs.Path(path.toUri()));
    return job;
  }

  private static List<BsonDocument> read(Job job, List<InputSplit> splits, String key, String value)
      throws Exception {
    job.getConfiguration().set(key, value);
    List<BsonDocument> found = new ArrayList<>();
    for (InputSplit split : splits) {
      try (var reader = Reading.open(new BsonFileInputFormat<BsonWritable>(), job, split)) {
        while (reader.nextKeyValue()) {
          found.add(new RawBsonDocument(reader.getCurrentValue().copyBytes()));
        }
      }
    }
    return found;
  }

  private Job messyDump() throws Exception {
    Queries random = new Queries(1, PATHS, Queries.MIXED);
    raw.insertMany(
        IntStream.range(0, 400)
            .mapToObj(id -> RawBsonDocument.parse("{_id: %d, %s}".formatted(id, random.fields(3))))
            .toList());
    Local.job("export", "--format", "bson", uri("c"), folder.resolve("dump"));
    return reading(folder.resolve("dump"));
  }

  private void assertFiltersAgree(Job job, Queries random, int count) throws Exception {
    List<InputSplit> splits = Reading.splits(job);
    int selective = 0;
    for (int round = 0; round < count; round++) {
      BsonDocument filter = BsonDocument.parse(random.filter(2));
      var expected = raw.find(filter).map(it -> it.get("_id")).into(new ArrayList<>());
      assertThat(
              read(job, splits, "ferrodoop.query", canonical(filter)).stream()
                  .map(it -> it.get("_id")))
          .as(canonical(filter))
          .containsExactlyInAnyOrderElementsOf(expected);
      selective += expected.isEmpty() || expected.size() == raw.countDocuments() ? 0 : 1;
    }
    assertThat(selective).isGreaterThan(count / 6);
  }

  @Test
  void aFilterOnADumpMatchesWhatMongodMatches() throws Exception {
    assertFiltersAgree(messyDump(), new Queries(2, PATHS, Queries.MIXED), 1200);
  }

  @Test
  void soDoesAFilterOnALakeOfParquet() throws Exception {
    Map<String, List<String>> columns =
        Map.of(
            "n", List.of("0", "1", "2", "7"),
            "x", List.of("0.1", "1.5", "-0.0", "{$numberDouble: 'NaN'}"),
            "d",
                List.of("NumberDecimal('1.50')", "NumberDecimal('0.10')", "NumberDecimal('-2.00')"),
            "s", List.of("''", "'1'", "'ab'", "'Ab\\nb'", "'é'"),
            "p", List.of("''", "'1'", "1", "'ab'", "2", "true"),
            "t", List.of("ISODate('2026-03-01T00:00:00Z')", "ISODate('1969-01-01T00:00:00Z')"),
            "o",
                List.of(
                    "ObjectId('0123456789abcdef01234567')", "ObjectId('f123456789abcdef01234567')"),
            "a", List.of("{a: 1}", "{b: 'ab'}", "{a: 2, b: '1'}"),
            "b", List.of("[]", "[{a: 1}]", "[{a: 2, b: '1'}, {b: 'ab'}]", "[null]"),
            "j", Queries.MIXED);
    List<String> names = columns.keySet().stream().sorted().toList();
    Queries random =
        new Queries(
            3,
            Stream.concat(names.stream(), Stream.of("a.a", "a.b", "b.a", "b.0.b", "n.a", "none"))
                .toList(),
            Queries.MIXED);
    for (int id = 0; id < 300; id++) {
      // A column cannot tell null from missing where it has both, so only j has nulls, and is never
      // missing.
      String fields =
          names.stream()
              .filter(
                  name -> name.equals("j") || !random.oneOf(List.of("", "x", "x", "x")).isEmpty())
              .map(name -> name + ": " + random.oneOf(columns.get(name)))
              .collect(Collectors.joining(", "));
      raw.insertOne(RawBsonDocument.parse("{_id: %d, %s}".formatted(id, fields)));
    }
    Local.job(
        "export", "--format", "parquet", "--partition-by", "p", uri("c"), folder.resolve("lake"));
    assertFiltersAgree(reading(folder.resolve("lake")), random, 500);
  }

  @Test
  void aProjectionKeepsWhatMongodKeeps() throws Exception {
    Job job = messyDump();
    List<InputSplit> splits = Reading.splits(job);
    Queries random = new Queries(4, PATHS, Queries.MIXED);
    for (int round = 0; round < 100; round++) {
      BsonDocument fields = BsonDocument.parse(random.projection());
      assertThat(
              read(job, splits, "ferrodoop.fields", canonical(fields)).stream()
                  .map(FilterTest::canonical))
          .as(canonical(fields))
          .containsExactlyElementsOf(
              raw.find().projection(fields).map(FilterTest::canonical).into(new ArrayList<>()));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"a", "a,a", "b,a"})
  void unwindingGivesWhatMongodGives(String paths) throws Exception {
    Job job = messyDump();
    var stages =
        Stream.of(paths.split(",")).map(path -> new Document("$unwind", "$" + path)).toList();
    List<String> expected =
        raw.aggregate(stages).map(FilterTest::canonical).into(new ArrayList<>());
    assertThat(
            read(job, Reading.splits(job), "ferrodoop.unwind", paths).stream()
                .map(FilterTest::canonical))
        .containsExactlyElementsOf(expected);
    Local.job("export", "--unwind", paths, uri("c"), folder.resolve("out"));
    assertThat(
            String.join("", Folders.parts(folder.resolve("out")))
                .lines()
                .map(it -> canonical(BsonDocument.parse(it))))
        .containsExactlyElementsOf(expected);
  }
}
