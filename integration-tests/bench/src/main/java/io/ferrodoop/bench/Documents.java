package io.ferrodoop.bench;

import io.ferrodoop.bench.Mongod.Ids;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.UUID;
import org.bson.BsonBinaryWriter;
import org.bson.BsonWriter;
import org.bson.RawBsonDocument;
import org.bson.io.BasicOutputBuffer;
import org.bson.types.Decimal128;
import org.bson.types.ObjectId;

/** Seeded documents of one kind. */
final class Documents {
  static final int BATCH = 20_000;

  /** Orders of about 250 bytes, with a date, a decimal, a nested document and an array. */
  static final Documents ORDERS = new Documents(Documents::order);

  /**
   * Sales of about 260 bytes, at random times of a year, each with a list of one to three lines.
   */
  static final Documents SALES = new Documents(Documents::sale);

  private static final String NOTE = "n".repeat(160);
  private static final String[] STATES = {"new", "packed", "shipped", "delivered", "returned"};
  private static final String[] CITIES = {
    "Lisbon", "Zürich", "Nairobi", "Osaka", "São Paulo", "Toronto", "Mumbai", "Wellington"
  };
  private static final String[] TAGS = {"gift", "express", "fragile", "coupon", "bulk", "mobile"};

  private interface Fields {
    void write(int number, SplittableRandom random, BsonWriter document);
  }

  private final Fields fields;

  private Documents(Fields fields) {
    this.fields = fields;
  }

  /**
   * People of about 240 bytes. One in fifty has no age. The others' are doubles, as the shell
   * stores them.
   */
  static Documents people(Ids ids) {
    return new Documents((number, random, person) -> {
      if (ids == Ids.RANDOM) {
        person.writeString("_id", new UUID(random.nextLong(), random.nextLong()).toString());
      } else {
        person.writeObjectId("_id", objectId(number));
      }
      person.writeString("name", Long.toString(random.nextLong(), 36));
      if (random.nextInt(50) > 0) {
        person.writeDouble("age", random.nextInt(100));
      }
      person.writeString("sex", random.nextBoolean() ? "F" : "M");
      person.writeString("note", NOTE);
    });
  }

  private static void order(int number, SplittableRandom random, BsonWriter order) {
    order.writeObjectId("_id", objectId(number));
    order.writeString("customer", "u" + random.nextInt(1_000_000) + "@example.com");
    order.writeString("status", oneOf(STATES, random));
    order.writeDateTime("placed", 1_700_000_000_000L + number - random.nextInt(60_000));
    order.writeDecimal128(
        "total", new Decimal128(BigDecimal.valueOf(random.nextInt(100, 100_000), 2)));
    order.writeInt32("items", random.nextInt(1, 20));
    order.writeDouble("weight", random.nextInt(10, 3000) / 100.0);
    order.writeBoolean("paid", random.nextInt(10) > 0);
    order.writeStartDocument("address");
    order.writeString(
        "street",
        random.nextInt(1, 200) + " " + Integer.toString(random.nextInt(1 << 30), 36) + " Road");
    order.writeString("city", oneOf(CITIES, random));
    order.writeInt32("zip", random.nextInt(10_000, 100_000));
    order.writeEndDocument();
    order.writeStartArray("tags");
    for (int left = random.nextInt(4); left > 0; left--) {
      order.writeString(oneOf(TAGS, random));
    }
    order.writeEndArray();
  }

  private static void sale(int number, SplittableRandom random, BsonWriter sale) {
    sale.writeObjectId("_id", objectId(number));
    sale.writeString("customer", "u" + random.nextInt(1_000_000) + "@example.com");
    sale.writeString("status", oneOf(STATES, random));
    sale.writeDateTime("placed", 1_767_225_600_000L + random.nextLong(365 * 86_400_000L));
    sale.writeDecimal128(
        "total", new Decimal128(BigDecimal.valueOf(random.nextInt(100, 100_000), 2)));
    sale.writeStartDocument("address");
    sale.writeString("city", oneOf(CITIES, random));
    sale.writeInt32("zip", random.nextInt(10_000, 20_000));
    sale.writeEndDocument();
    sale.writeStartArray("lines");
    for (int left = random.nextInt(1, 4); left > 0; left--) {
      sale.writeStartDocument();
      sale.writeString("sku", "sku-" + random.nextInt(5000));
      sale.writeInt32("qty", random.nextInt(1, 10));
      sale.writeEndDocument();
    }
    sale.writeEndArray();
  }

  private static String oneOf(String[] words, SplittableRandom random) {
    return words[random.nextInt(words.length)];
  }

  /** As one client would make them, at a thousand a second. */
  private static ObjectId objectId(int number) {
    return new ObjectId(
        ByteBuffer.allocate(12).putInt(1_700_000_000 + number / 1000).putLong(number).array());
  }

  /** The batch that starts at number {@code from}, of {@code count} documents in all. */
  List<RawBsonDocument> batch(int from, int count) {
    SplittableRandom random = new SplittableRandom(from);
    List<RawBsonDocument> batch = new ArrayList<>(BATCH);
    for (int number = from; number < Math.min(count, from + BATCH); number++) {
      BasicOutputBuffer bytes = new BasicOutputBuffer(320);
      try (BsonBinaryWriter document = new BsonBinaryWriter(bytes)) {
        document.writeStartDocument();
        fields.write(number, random, document);
        document.writeEndDocument();
        batch.add(new RawBsonDocument(bytes.getInternalBuffer(), 0, bytes.getPosition()));
      }
    }
    return batch;
  }
}
