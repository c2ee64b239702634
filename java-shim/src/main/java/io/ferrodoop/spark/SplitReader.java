package io.ferrodoop.spark;

import io.ferrodoop.internal.Inputs;
import io.ferrodoop.internal.NativeReader;
import io.ferrodoop.internal.SparkTable;
import io.ferrodoop.internal.mapreduce.Splits;
import io.ferrodoop.internal.mapreduce.VersionedSplit;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.apache.spark.unsafe.Platform;
import org.apache.spark.util.SerializableConfiguration;

/** Reads one split, a batch of columns for each call to Rust. */
@SuppressWarnings("ArrayRecordComponent")
final class SplitReader implements PartitionReader<ColumnarBatch> {
  /** A range of a collection as Rust has planned it, or a {@code VersionedSplit}. */
  record Split(byte[] content, String[] preferredLocations) implements InputPartition {}

  /** The batch of a stream that ends at this offset. */
  record Changes(String offset) implements InputPartition {}

  /** The settings are null unless it reads files. */
  record Factory(SparkTable.Scan scan, StructType wanted, SerializableConfiguration conf)
      implements PartitionReaderFactory {
    @Override
    public boolean supportColumnarReads(InputPartition split) {
      return true;
    }

    @Override
    public PartitionReader<ColumnarBatch> createColumnarReader(InputPartition split) {
      SparkHost host = new SparkHost();
      NativeReader reader =
          Calls.get(() ->
              split instanceof Changes changes
                  ? scan.openBatch(changes.offset, host)
                  : scan.open(inputs(((Split) split).content), host));
      return new SplitReader(reader, host, wanted);
    }

    @Override
    public PartitionReader<InternalRow> createReader(InputPartition split) {
      throw new UnsupportedOperationException("this source gives columns, not rows");
    }

    private Inputs inputs(byte[] content) throws IOException {
      if (conf == null) {
        return new Inputs(new Configuration(false), List.of(), content);
      }
      VersionedSplit files = new VersionedSplit();
      files.readFields(new DataInputStream(new ByteArrayInputStream(content)));
      return new Inputs(conf.value(), Splits.chunks(files));
    }
  }

  private final SparkHost host;
  private final NativeReader reader;
  private final BatchVector rows;
  private final ColumnarBatch batch;
  private boolean more = true;

  private SplitReader(NativeReader reader, SparkHost host, StructType wanted) {
    this.reader = reader;
    this.host = host;
    rows = new BatchVector(wanted);
    batch = new ColumnarBatch(rows.children());
  }

  @Override
  public boolean next() throws IOException {
    while (more) {
      more = reader.read();
      rows.load(reader.output(), Platform.BYTE_ARRAY_OFFSET);
      if (rows.length() > 0) {
        batch.setNumRows(rows.length());
        return true;
      }
    }
    return false;
  }

  @Override
  public ColumnarBatch get() {
    return batch;
  }

  @Override
  public CustomTaskMetric[] currentMetricsValues() {
    return new CustomTaskMetric[] {
      new Metrics.Value(Metrics.MALFORMED, host.count("RECORDS_REJECTED")),
      new Metrics.Value(Metrics.NATIVE_PEAK, host.peak())
    };
  }

  @Override
  public void close() throws IOException {
    reader.close();
  }
}
