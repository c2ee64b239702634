package io.ferrodoop.suite.records;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ferrodoop.io.BsonField;
import io.ferrodoop.io.BsonValue;
import io.ferrodoop.io.BsonWritable;
import io.ferrodoop.suite.support.Run;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import org.bson.RawBsonDocument;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Walking and building documents, against the Java driver's encoding. */
class BsonBuilderTest {
  private static byte[] encoded(String json) {
    RawBsonDocument document = RawBsonDocument.parse(json);
    return Arrays.copyOf(document.getByteBuffer().array(), document.getByteBuffer().remaining());
  }

  @Test
  void eachJavaTypeBecomesItsBsonType() {
    BsonWritable built =
        BsonWritable.builder()
            .put("a.b", 0)
            .put("gone", 1)
            .put("id", BsonValue.objectId("0123456789abcdef01234567"))
            .put(
                "all",
                Arrays.asList(
                    1L,
                    -0.0,
                    "\0é😀",
                    true,
                    null,
                    new BigDecimal("1.50"),
                    Instant.ofEpochMilli(-1),
                    new byte[] {1},
                    List.of(),
                    BsonWritable.parse("{}")))
            .remove("gone")
            .put("a.b", 7)
            .build();
    assertThat(built.copyBytes())
        .isEqualTo(
            encoded(
                "{'a.b': 7, id: ObjectId('0123456789abcdef01234567'), all: [NumberLong(1), -0.0, '\\u0000é😀', true, null, NumberDecimal('1.50'), {$date: {$numberLong: '-1'}}, BinData(0, 'AQ=='), [], {}]}"));
  }

  @Test
  void fieldsAndElementsKeepTheirBytes() {
    String list = "[/a/i, MinKey, Timestamp(1, 2), [1], {b: 2}, null]";
    BsonWritable document =
        new BsonWritable(encoded("{'': 1, in: {list: %s}, n: null}".formatted(list)));
    assertThat(document.fields()).extracting(BsonField::name).containsExactly("", "in", "n");
    assertThat(document.toBuilder().build().copyBytes()).isEqualTo(document.copyBytes());
    List<BsonValue> elements = document.getArray("in.list");
    assertThat(BsonWritable.builder().put("l", elements).build().copyBytes())
        .isEqualTo(encoded("{l: %s}".formatted(list)));
    assertThat(elements.get(3).asArray().getFirst().asLong()).isEqualTo(1);
    assertThat(document.get("in.list.4").asDocument().getInt("b")).isEqualTo(2);
    assertThat(document.get("n")).isEqualTo(BsonValue.NULL);
    assertThat(document.get("none")).isNull();
    assertThat(document.getArray("none")).isEmpty();
    assertThatThrownBy(() -> document.getArray("in"))
        .hasMessageContaining("field in: a document is no array");
  }

  @Test
  void whatBsonCannotHoldIsRefusedByName() {
    for (Object value :
        List.of(Instant.ofEpochSecond(0, 1), new BigDecimal("1".repeat(35)), "\uD83D", 1f)) {
      assertThatThrownBy(() -> BsonWritable.builder().put("v", value))
          .isInstanceOf(IllegalArgumentException.class)
          .hasMessageStartingWith("field v: ");
    }
    assertThatThrownBy(() -> BsonWritable.builder().put("a\0", 1).build())
        .hasMessageContaining("has a zero");
    assertThatThrownBy(() -> BsonWritable.builder().put("a", new byte[17 << 20]).build())
        .hasMessageContaining("the limit is");
  }

  @Test
  void theExampleReshapesAnOrder(@TempDir Path folder) throws Exception {
    Path in =
        Files.writeString(
            folder.resolve("in.jsonl"),
            """
            {"_id": 1, "card": "x", "items": [{"sku": "a", "qty": 2, "price": {"$numberDecimal": "1.25"}}, {"sku": "b", "qty": 1, "price": 3}], "labels": {"gift": true, "rush": false}}
            """);
    Run.example("ReshapeOrders", "-fs", "file:///", "-jt", "local", in, folder.resolve("out"))
        .succeeds();
    assertThat(Files.readAllBytes(folder.resolve("out/part-m-00000.bson")))
        .isEqualTo(
            encoded(
                "{_id: 1, labels: ['gift'], lines: [{sku: 'a', amount: NumberDecimal('2.50')}, {sku: 'b', amount: NumberDecimal('3')}]}"));
  }
}
