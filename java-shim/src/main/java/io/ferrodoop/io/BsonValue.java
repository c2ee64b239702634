package io.ferrodoop.io;

import io.ferrodoop.internal.Documents;
import io.ferrodoop.internal.Kind;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.List;

/**
 * One value of any BSON type. It never changes, and keeps its type when it is put into another
 * document. Its {@code as} methods convert as {@link BsonWritable}'s getters do, and return null
 * for null.
 */
public final class BsonValue {
  private static final String NAME = "v";

  /** BSON's null. */
  public static final BsonValue NULL = new BsonValue(BsonWritable.parse("{\"v\": null}").bytes());

  /** A document whose one field is the value. */
  private final BsonWritable holder = new BsonWritable();

  BsonValue(byte[] holder) {
    this.holder.adopt(holder);
  }

  /**
   * Makes a value of a {@code String}, {@code Boolean}, {@code Integer}, {@code Long}, {@code
   * Double}, {@code BigDecimal}, {@code Instant}, {@code byte[]}, {@code BsonWritable}, {@code
   * BsonValue} or null, or of a {@code List} of those.
   *
   * @throws IllegalArgumentException for any other class, a decimal of over 34 digits, or an
   *     instant with digits below a millisecond
   */
  public static BsonValue of(Object value) {
    if (value == null) {
      return NULL;
    }
    return value instanceof BsonValue own ? own : new BsonValue(hold(value));
  }

  /** Makes an ObjectId of its 24 hexadecimal digits. */
  public static BsonValue objectId(String hex) {
    return hex == null ? NULL : new BsonValue(Documents.hold(Kind.OBJECTID, hex));
  }

  private static byte[] hold(Object value) {
    if (value instanceof String text) {
      return Documents.hold(Kind.TEXT, text);
    } else if (value instanceof Boolean flag) {
      return Documents.hold(Kind.BOOLEAN, flag ? 1 : 0);
    } else if (value instanceof Integer number) {
      return Documents.hold(Kind.INT, number);
    } else if (value instanceof Long number) {
      return Documents.hold(Kind.LONG, number);
    } else if (value instanceof Double number) {
      return Documents.hold(Kind.DOUBLE, Double.doubleToRawLongBits(number));
    } else if (value instanceof BigDecimal number) {
      return Documents.hold(Kind.DECIMAL, number.toString());
    } else if (value instanceof Instant time) {
      if (!Instant.ofEpochMilli(time.toEpochMilli()).equals(time)) {
        throw new IllegalArgumentException(
            time + " has digits below a millisecond; use truncatedTo(MILLIS)");
      }
      return Documents.hold(Kind.DATE, time.toEpochMilli());
    } else if (value instanceof byte[] bytes) {
      return Documents.hold(Kind.BYTES, bytes);
    } else if (value instanceof BsonWritable document) {
      return Documents.hold(Kind.BSON, document.bytes());
    } else if (value instanceof List<?> items) {
      return Documents.fromParts(
          BsonField.write(items.stream().map(it -> new BsonField("", of(it))).toList()), true);
    }
    throw new IllegalArgumentException("BSON has no type for a " + value.getClass().getName());
  }

  byte[] holder() {
    return holder.bytes();
  }

  /** Returns its type as BSON numbers it, such as 2 for a string. */
  public int getType() {
    return holder.getType(NAME);
  }

  /** Returns a boolean. */
  public Boolean asBoolean() {
    return holder.getBoolean(NAME);
  }

  /** Returns a number that is whole and fits 32 bits. */
  public Integer asInt() {
    return holder.getInt(NAME);
  }

  /** Returns a number that is whole and fits 64 bits. */
  public Long asLong() {
    return holder.getLong(NAME);
  }

  /** Returns a number that loses no digit as a double. */
  public Double asDouble() {
    return holder.getDouble(NAME);
  }

  /** Returns a number as a decimal. */
  public BigDecimal asDecimal() {
    return holder.getDecimal(NAME);
  }

  /** Returns a string. */
  public String asString() {
    return holder.getString(NAME);
  }

  /** Returns a date. */
  public Instant asDate() {
    return holder.getDate(NAME);
  }

  /** Returns an ObjectId as 24 hexadecimal digits. */
  public String asObjectId() {
    return holder.getObjectId(NAME);
  }

  /** Returns the bytes of binary data. */
  public byte[] asBinary() {
    return holder.getBinary(NAME);
  }

  /** Returns a copy of a document. */
  public BsonWritable asDocument() {
    return holder.getDocument(NAME);
  }

  /** Returns the elements of an array. Null has none. */
  public List<BsonValue> asArray() {
    return holder.getArray(NAME);
  }

  /** Values are equal as MongoDB compares them, so 1 equals 1.0. */
  @Override
  public boolean equals(Object other) {
    return other instanceof BsonValue value && holder.equals(value.holder);
  }

  @Override
  public int hashCode() {
    return holder.hashCode();
  }

  /** Returns relaxed Extended JSON. */
  @Override
  public String toString() {
    return holder.getJson(NAME);
  }
}
