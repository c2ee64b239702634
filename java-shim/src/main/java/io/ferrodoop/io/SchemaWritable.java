package io.ferrodoop.io;

import io.ferrodoop.internal.Kind;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.Objects;

/**
 * A record whose fields a {@link Schema} declares. A subclass needs that, and a constructor with no
 * arguments. A setter takes null for an optional field, and throws an {@link
 * IllegalArgumentException} that names the field if the value does not fit it.
 *
 * @param <T> the subclass
 */
public abstract class SchemaWritable<T extends SchemaWritable<T>> extends RecordWritable<T> {

  /** Makes a record of nulls, zeros and empty values. */
  protected SchemaWritable(Schema<T> schema) {
    super(schema.type);
  }

  /** Sets a field that the schema declares as {@code boolean}. */
  public final void setBoolean(String field, Boolean value) {
    setNumber(field, Kind.BOOLEAN, value == null ? null : Long.valueOf(value ? 1 : 0));
  }

  /** Sets an {@code int} field, or widens the value for a {@code long} one. */
  public final void setInt(String field, Integer value) {
    setNumber(field, Kind.LONG, value == null ? null : Long.valueOf(value));
  }

  /** Sets a {@code long} field, or an {@code int} one if the value fits 32 bits. */
  public final void setLong(String field, Long value) {
    setNumber(field, Kind.LONG, value);
  }

  /** Sets a {@code double} field. NaN and the infinities are allowed. */
  public final void setDouble(String field, Double value) {
    setNumber(
        field, Kind.DOUBLE, value == null ? null : Long.valueOf(Double.doubleToLongBits(value)));
  }

  /** Sets a date, to the millisecond. */
  public final void setDate(String field, Instant value) {
    setNumber(field, Kind.DATE, value == null ? null : Long.valueOf(value.toEpochMilli()));
  }

  /** Sets a decimal of at most 34 digits. */
  public final void setDecimal(String field, BigDecimal value) {
    setText(field, Kind.DECIMAL, Objects.toString(value, null));
  }

  /** Sets a {@code string} field of at most 65,535 bytes, or a {@code text} one of 16 MiB. */
  public final void setString(String field, String value) {
    setText(field, Kind.TEXT, value);
  }

  /** Sets an ObjectId from its 24 hexadecimal digits. */
  public final void setObjectId(String field, String value) {
    setText(field, Kind.OBJECTID, value);
  }

  /** Sets a {@code bytes} field to a copy of at most 16 MiB. */
  public final void setBinary(String field, byte[] value) {
    setContent(field, Kind.BYTES, value);
  }

  /** Sets a {@code bson} field to a copy of the document. */
  public final void setDocument(String field, BsonWritable value) {
    setContent(field, Kind.BSON, value == null ? null : value.bytes());
  }

  private void setNumber(String name, Kind kind, Long value) {
    int field = recordType().field(name, kind);
    if (value == null) {
      setNull(field);
    } else {
      adopt(recordType().withNumber(bytes(), field, value));
    }
  }

  private void setText(String name, Kind kind, String value) {
    int field = recordType().field(name, kind);
    if (value == null) {
      setNull(field);
    } else {
      adopt(recordType().withString(bytes(), field, value));
    }
  }

  private void setContent(String name, Kind kind, byte[] value) {
    int field = recordType().field(name, kind);
    if (value == null) {
      setNull(field);
    } else {
      adopt(recordType().withBytes(bytes(), field, value));
    }
  }

  private void setNull(int field) {
    adopt(recordType().withNull(bytes(), field));
  }

  @Override
  final Long number(String field, Kind kind) {
    return recordType().number(bytes(), recordType().field(field, kind));
  }

  @Override
  final String string(String field, Kind kind) {
    return recordType().string(bytes(), recordType().field(field, kind));
  }

  @Override
  final byte[] content(String field, Kind kind) {
    return recordType().bytes(bytes(), recordType().field(field, kind));
  }
}
