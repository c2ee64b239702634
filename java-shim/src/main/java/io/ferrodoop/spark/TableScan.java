package io.ferrodoop.spark;

import io.ferrodoop.internal.Inputs;
import io.ferrodoop.internal.SparkTable;
import io.ferrodoop.internal.mapreduce.Splits;
import io.ferrodoop.internal.mapreduce.VersionedSplit;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.WritableUtils;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.spark.sql.connector.metric.CustomMetric;
import org.apache.spark.sql.connector.read.Batch;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.read.Statistics;
import org.apache.spark.sql.connector.read.SupportsReportStatistics;
import org.apache.spark.sql.connector.read.streaming.MicroBatchStream;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.util.SerializableConfiguration;

/** A scan. It plans its splits once, when Spark first asks for them or for its size. */
final class TableScan implements Scan, Batch, SupportsReportStatistics {
  /** How many times larger than its file a compressed dump is taken to be. */
  private static final int COMPRESSION = 10;

  private record Size(OptionalLong sizeInBytes, OptionalLong numRows) implements Statistics {}

  private final TableOptions options;
  private final SparkTable.Scan scan;
  private final StructType wanted;
  private final List<SplitReader.Split> splits = new ArrayList<>();
  private Configuration conf;
  private Size size;

  TableScan(TableOptions options, SparkTable.Scan scan, StructType wanted) {
    this.options = options;
    this.scan = scan;
    this.wanted = wanted;
  }

  private synchronized Size plan() {
    if (size == null) {
      splits.clear();
      size = Calls.get(() -> options.readsFiles() ? planFiles() : planCollections());
    }
    return size;
  }

  private Size planFiles() throws IOException {
    conf = TableOptions.hadoopConf();
    long bytes = 0;
    for (InputSplit split : options.fileSplits(conf)) {
      VersionedSplit files = (VersionedSplit) split;
      splits.add(new SplitReader.Split(WritableUtils.toByteArray(files), files.getLocations()));
      for (Inputs.Chunk chunk : Splits.chunks(files)) {
        bytes += chunk.length() * (chunk.path().endsWith(".bson") ? 1 : COMPRESSION);
      }
    }
    return new Size(OptionalLong.of(bytes), OptionalLong.empty());
  }

  private Size planCollections() throws IOException {
    long rows = 0;
    long bytes = 0;
    boolean isKnown = true;
    for (ByteBuffer all = ByteBuffer.wrap(SparkTable.splits(scan)); all.hasRemaining(); ) {
      rows += all.getLong();
      long own = all.getLong();
      bytes += own;
      // A view has no size, and must not be broadcast as if it were empty.
      isKnown &= own > 0;
      byte[] range = new byte[all.getInt()];
      all.get(range);
      splits.add(new SplitReader.Split(range, new String[0]));
    }
    return isKnown
        ? new Size(OptionalLong.of(bytes), OptionalLong.of(rows))
        : new Size(OptionalLong.empty(), OptionalLong.empty());
  }

  @Override
  public Statistics estimateStatistics() {
    return plan();
  }

  @Override
  public InputPartition[] planInputPartitions() {
    plan();
    return splits.toArray(InputPartition[]::new);
  }

  @Override
  public PartitionReaderFactory createReaderFactory() {
    plan();
    return new SplitReader.Factory(
        scan, wanted, conf == null ? null : new SerializableConfiguration(conf));
  }

  @Override
  public StructType readSchema() {
    return wanted;
  }

  @Override
  public Batch toBatch() {
    return this;
  }

  @Override
  public MicroBatchStream toMicroBatchStream(String checkpoint) {
    return new ChangeStream(scan, wanted);
  }

  @Override
  public ColumnarSupportMode columnarSupportMode() {
    return ColumnarSupportMode.SUPPORTED;
  }

  @Override
  public String description() {
    return "Ferrodoop, server filter: " + Calls.get(() -> SparkTable.describe(scan));
  }

  @Override
  public CustomMetric[] supportedCustomMetrics() {
    return new CustomMetric[] {new Metrics.Malformed(), new Metrics.NativePeak()};
  }
}
