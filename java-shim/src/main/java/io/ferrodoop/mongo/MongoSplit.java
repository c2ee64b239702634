package io.ferrodoop.mongo;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.mapreduce.InputSplit;

/** One range of a collection. Only Rust reads its description, which holds no URI or password. */
public final class MongoSplit extends InputSplit implements org.apache.hadoop.mapred.InputSplit {
  private long length;
  private final BytesWritable collection = new BytesWritable();
  private final BytesWritable description = new BytesWritable();

  /** Returns the database and the collection, with a dot between them. */
  public String getCollection() {
    return new String(collection.copyBytes(), UTF_8);
  }

  /** For Ferrodoop's own input formats: the range as Rust planned it. */
  public byte[] description() {
    return description.copyBytes();
  }

  /** Returns the server's estimate of the range's bytes. */
  @Override
  public long getLength() {
    return length;
  }

  /** Returns no hosts, so a task may run on any node. */
  @Override
  public String[] getLocations() {
    return new String[0];
  }

  @Override
  public void write(DataOutput out) throws IOException {
    out.writeLong(length);
    collection.write(out);
    description.write(out);
  }

  @Override
  public void readFields(DataInput in) throws IOException {
    length = in.readLong();
    collection.readFields(in);
    description.readFields(in);
  }

  @Override
  public String toString() {
    return "about " + length + " bytes of " + getCollection();
  }
}
