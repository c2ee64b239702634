package io.ferrodoop.suite.values;

import static org.assertj.core.api.Assertions.assertThat;

import io.ferrodoop.suite.support.DuckDb;
import io.ferrodoop.suite.support.Folders;
import io.ferrodoop.suite.support.Mongo;
import io.ferrodoop.suite.support.Run;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Date;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.bson.Document;
import org.bson.json.JsonMode;
import org.bson.json.JsonWriterSettings;
import org.bson.types.Decimal128;
import org.bson.types.ObjectId;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Fields whose types change from one record to the next, and values that a sample misses. */
class DriftTest {
  private static final int FIELDS = 60;
  private static final JsonWriterSettings CANONICAL =
      JsonWriterSettings.builder().outputMode(JsonMode.EXTENDED).build();
  private static final List<Function<Random, Object>> KINDS =
      List.of(
          random -> random.nextInt(),
          random -> random.nextLong(),
          random -> random.nextInt(100_000) / 100.0,
          random -> random.nextGaussian() * Math.pow(10, random.nextInt(-40, 40)),
          random -> new Decimal128(BigDecimal.valueOf(random.nextLong(), random.nextInt(12))),
          random -> BigDecimal.valueOf(random.nextInt(), 2).toPlainString(),
          random -> "0" + random.nextInt(1000),
          random -> random.nextBoolean(),
          random -> Date.from(Instant.ofEpochMilli(random.nextLong(-1L << 42, 1L << 42))),
          random -> new ObjectId("%024x".formatted(random.nextLong())),
          random -> new Document("n", random.nextInt()),
          random -> List.of(random.nextInt()));

  @TempDir Path folder;

  /** Each field has one usual kind, and up to two that come in a single document each. */
  private static List<Document> drifting(Random random, int count) {
    List<Document> documents =
        IntStream.range(0, count).mapToObj(id -> new Document("_id", id)).toList();
    for (int field = 0; field < FIELDS; field++) {
      int kinds = field % 2 == 0 ? 6 : KINDS.size();
      var usual = KINDS.get(random.nextInt(kinds));
      for (int filled = random.nextInt(4) * 100; filled > 0; filled--) {
        documents.get(random.nextInt(count)).put("f" + field, usual.apply(random));
      }
      for (int rare = 1 + random.nextInt(2); rare > 0; rare--) {
        Object value = KINDS.get(random.nextInt(kinds)).apply(random);
        documents.get(random.nextInt(count)).put("f" + field, value);
      }
    }
    return documents;
  }

  /** The value that DuckDB's text of a cell stands for must be the original. */
  private static void assertKept(Object original, String type, String text) {
    if (text.startsWith("{") || text.startsWith("[") || text.startsWith("\"")) {
      assertThat(Document.parse("{v: " + text + "}").get("v")).isEqualTo(original);
    } else if (original instanceof Date date) {
      assertThat(type.equals("VARCHAR") ? Instant.parse(text).toEpochMilli() : Long.parseLong(text))
          .isEqualTo(date.toInstant().toEpochMilli());
    } else if (original instanceof Double number) {
      assertThat(Double.parseDouble(text)).isEqualTo(number);
    } else if (original instanceof Number || !type.matches("VARCHAR|BOOLEAN")) {
      assertThat(original.toString()).doesNotMatch("0\\d.*");
      assertThat(new BigDecimal(text)).isEqualByComparingTo(original.toString());
    } else {
      assertThat(text).isEqualTo(original.toString());
    }
  }

  @Test
  void duckDbFindsEveryValueOfDriftingDocuments() throws Exception {
    List<Document> documents = drifting(new Random(14), 40_000);
    Path out = folder.resolve("out");
    try (Mongo mongo = new Mongo()) {
      Run run =
          Run.local(
              "export",
              "--format",
              "parquet",
              "--split-rows",
              15_000,
              mongo.insert("c", documents),
              out);
      assertThat(run.succeeds().err()).contains("surveying every record");
    }
    assertThat(Folders.names(folder)).containsExactly("out");
    List<String> queries = new ArrayList<>();
    for (String column :
        DuckDb.query(out, "SELECT column_name, column_type FROM (DESCRIBE FROM PARTS)")) {
      String name = column.split("\\|", -1)[0];
      String type = column.split("\\|", -1)[1];
      String text = type.startsWith("TIMESTAMP") ? "epoch_ms(%s)" : "%s";
      queries.add(
          "SELECT _id, '%s', '%s', %s FROM PARTS WHERE %1$s IS NOT NULL"
              .formatted(name, type, text.formatted(name)));
    }
    List<String> cells = DuckDb.query(out, String.join("; ", queries));
    assertThat(cells)
        .hasSize(documents.stream().mapToInt(Document::size).sum())
        .doesNotHaveDuplicates();
    for (String cell : cells) {
      String[] parts = cell.split("\\|", -1);
      assertKept(documents.get(Integer.parseInt(parts[0])).get(parts[1]), parts[2], parts[3]);
    }
  }

  /** A table that is too large to be read whole, with one code far from any sampled range. */
  private static String zips(int rows) {
    return IntStream.range(0, rows)
        .mapToObj(row -> (row == 1000 ? "01234" : 10_000 + row % 2) + "," + "x".repeat(40) + "\n")
        .collect(Collectors.joining("", "zip,note\n", ""));
  }

  @Test
  @Tag("full")
  void onYarnACellThatTheSampleMissesRetypesItsColumn() throws Exception {
    String in = "/tmp/drift-" + new ObjectId();
    Run.of(
            "scripts/hadoop",
            "fs",
            "-put",
            Files.writeString(folder.resolve("in"), zips(60_001)),
            in)
        .succeeds();
    Run run = Run.yarn("aggregate", "--by", "zip", "--count", in, in + "-out").succeeds();
    assertThat(run.jobs()).hasSize(3);
    assertThat(Run.of("dist/ferrodoop", "cat", "--json", in + "-out").succeeds().out().lines())
        .containsExactly(
            "{\"zip\":\"01234\",\"count\":1}",
            "{\"zip\":\"10000\",\"count\":30000}",
            "{\"zip\":\"10001\",\"count\":30000}");
  }

  @Test
  void importReadsAWholeTableBeforeItWritesAnyRow() throws Exception {
    try (Mongo mongo = new Mongo()) {
      Run.local("import", Files.writeString(folder.resolve("in"), zips(60_001)), mongo.uri("c"))
          .succeeds();
      var stored = mongo.database().getCollection("c");
      assertThat(stored.countDocuments(Document.parse("{zip: {$type: 'string'}}")))
          .isEqualTo(stored.countDocuments())
          .isEqualTo(60_001);
    }
  }

  @Test
  void aMisspeltFieldWritesNothingAndARareOneIsFound() throws Exception {
    List<Document> orders =
        IntStream.range(0, 30_000).mapToObj(id -> new Document("_id", id).append("k", 1)).toList();
    orders.get(29_000).append("total", 5);
    try (Mongo mongo = new Mongo()) {
      Object[] sum = {"aggregate", "--split-rows", 20_000, "--by", "k", "--sum"};
      String uri = mongo.insert("orders", orders);
      Run typo = Run.local(sum, "totl", uri, mongo.uri("report"));
      assertThat(typo.status()).isOne();
      assertThat(typo.err()).contains("no record has the field \"totl\"");
      assertThat(mongo.database().getCollection("report").countDocuments()).isZero();
      Run.local(sum, "total", uri, mongo.uri("report")).succeeds();
      assertThat(mongo.database().getCollection("report").find().map(row -> row.toJson(CANONICAL)))
          .singleElement()
          .asString()
          .endsWith("\"sum_total\": {\"$numberLong\": \"5\"}}");
    }
  }
}
