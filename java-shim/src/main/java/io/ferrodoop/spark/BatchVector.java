package io.ferrodoop.spark;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.stream.Stream;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarArray;
import org.apache.spark.sql.vectorized.ColumnarMap;
import org.apache.spark.unsafe.Platform;
import org.apache.spark.unsafe.types.UTF8String;

/** A view of one column in a batch from Rust. {@code spark/columns.rs} has the layout. */
final class BatchVector extends ColumnVector {
  private final BatchVector[] children;
  private byte[] batch;
  private int length;
  private int nulls;

  // Where the column's buffers start, as Platform counts.
  private long valid;
  private long values;
  private long bytes;

  BatchVector(DataType type) {
    super(type);
    children = childTypes(type).map(BatchVector::new).toArray(BatchVector[]::new);
  }

  private static Stream<DataType> childTypes(DataType type) {
    if (type instanceof StructType struct) {
      return Stream.of(struct.fields()).map(StructField::dataType);
    } else if (type instanceof ArrayType array) {
      return Stream.of(array.elementType());
    } else if (type instanceof MapType map) {
      return Stream.of(map.keyType(), map.valueType());
    }
    // Spark 3.5 has no class for this type.
    return type.typeName().equals("variant")
        ? Stream.of(DataTypes.BinaryType, DataTypes.BinaryType)
        : Stream.of();
  }

  /** Points this column and its children at a batch, and returns where they end. */
  long load(byte[] batch, long start) {
    this.batch = batch;
    length = Platform.getInt(batch, start);
    nulls = Platform.getInt(batch, start + 4);
    valid = start + 8;
    values = valid + length + 4;
    bytes = values + Platform.getInt(batch, values - 4) + 4;
    long end = bytes + Platform.getInt(batch, bytes - 4);
    for (BatchVector child : children) {
      end = child.load(batch, end);
    }
    return end;
  }

  int length() {
    return length;
  }

  ColumnVector[] children() {
    return children;
  }

  private int start(int row) {
    return Platform.getInt(batch, values + 4L * row);
  }

  private int size(int row) {
    return start(row + 1) - start(row);
  }

  private int byteIndex(int row) {
    return (int) (bytes - Platform.BYTE_ARRAY_OFFSET) + start(row);
  }

  @Override
  public boolean hasNull() {
    return nulls > 0;
  }

  @Override
  public int numNulls() {
    return nulls;
  }

  @Override
  public boolean isNullAt(int row) {
    return Platform.getByte(batch, valid + row) == 0;
  }

  @Override
  public boolean getBoolean(int row) {
    return getLong(row) != 0;
  }

  @Override
  public byte getByte(int row) {
    return (byte) getLong(row);
  }

  @Override
  public short getShort(int row) {
    return (short) getLong(row);
  }

  @Override
  public int getInt(int row) {
    return (int) getLong(row);
  }

  @Override
  public long getLong(int row) {
    return Platform.getLong(batch, values + 8L * row);
  }

  @Override
  public float getFloat(int row) {
    return (float) getDouble(row);
  }

  @Override
  public double getDouble(int row) {
    return Double.longBitsToDouble(getLong(row));
  }

  @Override
  public Decimal getDecimal(int row, int precision, int scale) {
    if (isNullAt(row)) {
      return null;
    }
    long low = getLong(2 * row);
    long high = getLong(2 * row + 1);
    if (high == low >> 63) {
      return precision <= Decimal.MAX_LONG_DIGITS()
          ? Decimal.createUnsafe(low, precision, scale)
          : Decimal.apply(low, precision, scale);
    }
    BigInteger unscaled =
        new BigInteger(ByteBuffer.allocate(16).putLong(high).putLong(low).array());
    return Decimal.apply(new BigDecimal(unscaled, scale), precision, scale);
  }

  @Override
  public UTF8String getUTF8String(int row) {
    return isNullAt(row) ? null : UTF8String.fromBytes(batch, byteIndex(row), size(row));
  }

  @Override
  public byte[] getBinary(int row) {
    return isNullAt(row) ? null : Arrays.copyOfRange(batch, byteIndex(row), byteIndex(row + 1));
  }

  @Override
  public ColumnarArray getArray(int row) {
    return isNullAt(row) ? null : new ColumnarArray(children[0], start(row), size(row));
  }

  @Override
  public ColumnarMap getMap(int row) {
    return isNullAt(row) ? null : new ColumnarMap(children[0], children[1], start(row), size(row));
  }

  @Override
  public ColumnVector getChild(int index) {
    return children[index];
  }

  @Override
  public void close() {}
}
