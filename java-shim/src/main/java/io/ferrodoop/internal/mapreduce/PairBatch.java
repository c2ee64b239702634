package io.ferrodoop.internal.mapreduce;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import org.apache.hadoop.io.Writable;

/**
 * Pairs that Rust has encoded: the bytes of a key's Writable, then the length and the bytes of its
 * value. Hadoop's {@code DataInputBuffer} would take a lock for each field.
 */
public final class PairBatch {
  /** Copies bytes into a value. */
  public interface Loader<V> {
    void load(V value, byte[] bytes, int start, int length);
  }

  private final byte[] array;
  private final ByteBuffer bytes;
  private final DataInputStream keys;

  public PairBatch(byte[] array, int length) {
    ByteBuffer all = ByteBuffer.wrap(array, 0, length);
    this.array = array;
    bytes = all;
    keys =
        new DataInputStream(
            new InputStream() {
              @Override
              public int read() {
                return Byte.toUnsignedInt(all.get());
              }

              @Override
              public int read(byte[] into, int start, int count) {
                all.get(into, start, count);
                return count;
              }
            });
  }

  public boolean hasNext() {
    return bytes.hasRemaining();
  }

  public <V> void next(Writable key, V value, Loader<V> loader) throws IOException {
    key.readFields(keys);
    int length = bytes.getInt();
    loader.load(value, array, position(), length);
    skip(length);
  }

  int position() {
    return bytes.position();
  }

  void skip(int count) {
    bytes.position(bytes.position() + count);
  }
}
