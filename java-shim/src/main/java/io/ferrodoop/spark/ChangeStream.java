package io.ferrodoop.spark;

import io.ferrodoop.internal.SparkTable;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.connector.read.streaming.MicroBatchStream;
import org.apache.spark.sql.connector.read.streaming.Offset;
import org.apache.spark.sql.connector.read.streaming.ReadLimit;
import org.apache.spark.sql.connector.read.streaming.SupportsTriggerAvailableNow;
import org.apache.spark.sql.types.StructType;

/** A collection's changes as micro-batches. {@code spark/stream.rs} makes and reads the offsets. */
final class ChangeStream implements MicroBatchStream, SupportsTriggerAvailableNow {
  private static final class JsonOffset extends Offset {
    private final String json;

    JsonOffset(String json) {
      this.json = json;
    }

    @Override
    public String json() {
      return json;
    }
  }

  private final SparkTable.Scan scan;
  private final StructType schema;
  private Offset first;
  private long until;

  ChangeStream(SparkTable.Scan scan, StructType schema) {
    this.scan = scan;
    this.schema = schema;
  }

  @Override
  public Offset initialOffset() {
    if (first == null) {
      first = new JsonOffset(Calls.get(() -> SparkTable.firstOffset(scan)));
    }
    return first;
  }

  @Override
  public void prepareForTriggerAvailableNow() {
    until = Calls.get(() -> SparkTable.clusterTime(scan));
  }

  @Override
  public Offset latestOffset(Offset start, ReadLimit limit) {
    return new JsonOffset(Calls.get(() -> SparkTable.nextOffset(scan, start.json(), until)));
  }

  @Override
  public Offset latestOffset() {
    throw new UnsupportedOperationException("a batch's end depends on its start");
  }

  @Override
  public InputPartition[] planInputPartitions(Offset start, Offset end) {
    return Calls.get(() -> SparkTable.hasEvents(end.json()))
        ? new InputPartition[] {new SplitReader.Changes(end.json())}
        : new InputPartition[0];
  }

  @Override
  public PartitionReaderFactory createReaderFactory() {
    return new SplitReader.Factory(scan, schema, null);
  }

  @Override
  public Offset deserializeOffset(String json) {
    return new JsonOffset(json);
  }

  @Override
  public void commit(Offset end) {}

  @Override
  public void stop() {}

  @Override
  public String toString() {
    return "Ferrodoop " + Calls.get(() -> SparkTable.name(scan.options(), false));
  }
}
