package io.ferrodoop.suite.transfer;

import io.ferrodoop.suite.mongo.Read;
import io.ferrodoop.suite.support.Folders;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.bson.BsonArray;
import org.bson.BsonBinaryWriter;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.BsonTimestamp;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.bson.codecs.BsonValueCodec;
import org.bson.codecs.EncoderContext;
import org.bson.io.BasicOutputBuffer;
import org.bson.json.JsonMode;
import org.bson.json.JsonWriterSettings;

/** Documents to move about, encoded by the Java driver. */
public final class Samples {
  private static final int LARGEST = 16 << 20;
  private static final String VALUES =
      """
      [0, -2147483648, 2147483647, {$numberLong: '1'}, {$numberLong: '-9223372036854775808'},
       {$numberLong: '9007199254740993'}, 1.0, {$numberDouble: '-0.0'}, 0.1, 1e21, 4.9e-324,
       1.7976931348623157e308, {$numberDouble: 'Infinity'}, {$numberDouble: '-Infinity'},
       {$numberDecimal: '1.10'}, {$numberDecimal: '-0'}, {$numberDecimal: '0E-6176'},
       {$numberDecimal: '9.999999999999999999999999999999999E+6144'}, {$numberDecimal: 'NaN'},
       {$numberDecimal: '-Infinity'}, '', 'a\\u0000b\\n\\r\\t"\\\\ \\u007f\\u2028 é 汉 😀', true, false, null,
       {}, [], [[], [1, 'a', null], {a: []}], {a: {b: {c: 1}}, '': 2},
       {$oid: '0123456789abcdef01234567'}, {$date: {$numberLong: '0'}}, {$date: {$numberLong: '-1'}},
       {$date: {$numberLong: '1709285400123'}}, {$date: {$numberLong: '253402300800000'}},
       {$date: {$numberLong: '-62135596800001'}}, {$timestamp: {t: 2147483647, i: 1}},
       {$binary: {base64: '', subType: '00'}}, {$binary: {base64: 'AP8Q', subType: '00'}},
       {$binary: {base64: 'AP8Q', subType: '02'}}, {$binary: {base64: 'AP8Q', subType: '80'}},
       {$binary: {base64: 'ASNFZ4mrze8BI0VniavN7w==', subType: '03'}},
       {$binary: {base64: 'ASNFZ4mrze8BI0VniavN7w==', subType: '04'}},
       {$regularExpression: {pattern: '^a/"\\\\d', options: 'imx'}}, {$code: 'f()'},
       {$code: 'f(x)', $scope: {x: {$numberLong: '1'}}}, {$symbol: 's'}, {$undefined: true},
       {$dbPointer: {'$ref': 'db.c', '$id': {'$oid': '0123456789abcdef01234567'}}},
       {$minKey: 1}, {$maxKey: 1}, {$ref: 'c', $id: 1, $db: 'db'}]
      """;

  private Samples() {}

  /** A document of names and values. Unlike the driver's own, it may repeat a name. */
  static RawBsonDocument document(Object... fields) {
    BasicOutputBuffer bytes = new BasicOutputBuffer();
    try (BsonBinaryWriter writer = new BsonBinaryWriter(bytes)) {
      writer.writeStartDocument();
      for (int i = 0; i < fields.length; i += 2) {
        writer.writeName((String) fields[i]);
        BsonValue value =
            fields[i + 1] instanceof Integer number
                ? new BsonInt32(number)
                : fields[i + 1] instanceof String text
                    ? new BsonString(text)
                    : (BsonValue) fields[i + 1];
        new BsonValueCodec().encode(writer, value, EncoderContext.builder().build());
      }
      writer.writeEndDocument();
    }
    return new RawBsonDocument(bytes.toByteArray());
  }

  public static List<RawBsonDocument> parse(String... json) {
    return Stream.of(json).map(RawBsonDocument::parse).toList();
  }

  public static List<RawBsonDocument> numbered(int from, int to) {
    return IntStream.range(from, to)
        .mapToObj(n -> document("_id", n, "n", n, "text", "row " + n))
        .toList();
  }

  public static List<RawBsonDocument> withoutIds(int from, int to) {
    return IntStream.range(from, to).mapToObj(n -> document("n", n, "text", "row " + n)).toList();
  }

  public static List<RawBsonDocument> shuffled(List<RawBsonDocument> documents) {
    List<RawBsonDocument> copy = new ArrayList<>(documents);
    Collections.shuffle(copy, new Random(1));
    return copy;
  }

  /** Each BSON type at the top level, in a document and in an array. */
  static List<RawBsonDocument> everyType() {
    List<RawBsonDocument> all = new ArrayList<>();
    for (BsonValue value : BsonArray.parse(VALUES)) {
      all.add(
          document(
              "_id",
              "type " + all.size(),
              "v",
              value,
              "in",
              document("v", value),
              "list",
              new BsonArray(List.of(value, value))));
    }
    return all;
  }

  /** What MongoDB stores, but a trip through maps or through JSON is apt to change. */
  static List<RawBsonDocument> awkward() {
    RawBsonDocument deep = document("end", 1);
    for (int level = 0; level < 85; level++) {
      deep = document("a", new BsonArray(List.of(deep)));
    }
    return List.of(
        document("_id", "repeated", "a", 1, "b", 2, "a", "again", "in", document("x", 1, "x", 1)),
        document(
            "_id",
            "names",
            "$set",
            document("a", 1),
            "a.b",
            1,
            "",
            2,
            "q\"\\\n",
            document("$gt", 1, ".", 2)),
        document(
            "_id", "wrappers",
            "a", document("$oid", "0123456789abcdef01234567"),
            "b", document("$oid", "x"),
            "c", document("$numberLong", "1"),
            "d", document("$date", document("$numberLong", "1")),
            "e", document("$regex", "a", "$options", "i"),
            "f", document("$type", "00", "$binary", "AA=="),
            "g", document("x", 1, "$minKey", 1),
            "h", document("$uuid", "01234567-89ab-cdef-0123-456789abcdef"),
            "i", document("$code", "f()", "$scope", document()),
            "j", document("\\u0024oid", "x")),
        document("_id", "top wrapper", "$numberInt", "1"),
        document(
            "_id",
            "times",
            "in",
            document("at", new BsonTimestamp(0, 0)),
            "last",
            new BsonTimestamp(-1, -1)),
        document(
            "_id",
            "far dates",
            "v",
            BsonArray.parse(
                "[{$date: {$numberLong: '-9223372036854775808'}}, {$date: {$numberLong: '9223372036854775807'}}]")),
        document("_id", "not a number", "v", new BsonDouble(Double.NaN)),
        document("_id", document("b", 1, "a", 2)),
        document("_id", "deep", "v", deep));
  }

  /** A document of exactly 16 MiB, whose line of JSON is longer than that. */
  static RawBsonDocument largest() {
    int rest = document("_id", "largest", "v", "").getByteBuffer().remaining();
    return document("_id", "largest", "v", "\n".repeat(1000) + "x".repeat(LARGEST - rest - 1000));
  }

  public static byte[] dump(List<RawBsonDocument> documents) {
    ByteArrayOutputStream dump = new ByteArrayOutputStream();
    for (ByteBuffer document : Read.bytes(documents)) {
      byte[] bytes = new byte[document.remaining()];
      document.get(bytes);
      dump.writeBytes(bytes);
    }
    return dump.toByteArray();
  }

  static List<RawBsonDocument> undump(byte[] dump) {
    List<RawBsonDocument> documents = new ArrayList<>();
    ByteBuffer lengths = ByteBuffer.wrap(dump).order(ByteOrder.LITTLE_ENDIAN);
    for (int at = 0; at < dump.length; at += lengths.getInt(at)) {
      documents.add(new RawBsonDocument(dump, at, lengths.getInt(at)));
    }
    return documents;
  }

  static String lines(List<RawBsonDocument> documents) {
    JsonWriterSettings canonical =
        JsonWriterSettings.builder().outputMode(JsonMode.EXTENDED).build();
    return documents.stream()
        .map(document -> document.toJson(canonical) + "\n")
        .collect(Collectors.joining());
  }

  static byte[] gzip(byte[] plain) throws IOException {
    ByteArrayOutputStream zipped = new ByteArrayOutputStream();
    try (OutputStream out = new GZIPOutputStream(zipped)) {
      out.write(plain);
    }
    return zipped.toByteArray();
  }

  /** The parts of a job's output, one after the other and without gzip. */
  static byte[] joined(Path out) throws IOException {
    ByteArrayOutputStream all = new ByteArrayOutputStream();
    for (String name : Folders.names(out)) {
      if (name.startsWith("part-")) {
        try (InputStream in = Files.newInputStream(out.resolve(name))) {
          (name.endsWith(".gz") ? new GZIPInputStream(in) : in).transferTo(all);
        }
      }
    }
    return all.toByteArray();
  }

  static void assertSame(Iterable<RawBsonDocument> found, Iterable<RawBsonDocument> expected) {
    Read.assertSame(Read.bytes(found), Read.bytes(expected));
  }
}
