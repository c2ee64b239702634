package io.ferrodoop.spark;

import io.ferrodoop.internal.SparkTable;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.spark.SparkEnv;
import org.apache.spark.sql.connector.write.BatchWrite;
import org.apache.spark.sql.connector.write.DataWriterFactory;
import org.apache.spark.sql.connector.write.PhysicalWriteInfo;
import org.apache.spark.sql.connector.write.SupportsTruncate;
import org.apache.spark.sql.connector.write.Write;
import org.apache.spark.sql.connector.write.WriteBuilder;
import org.apache.spark.sql.connector.write.WriterCommitMessage;
import org.apache.spark.sql.types.StructType;

/** A write to a collection, on the driver. */
final class TableWrite implements BatchWrite {
  /** Builds an append, or an overwrite. */
  static final class Builder implements SupportsTruncate, Write {
    private final TableOptions options;
    private final StructType schema;
    private boolean overwrites;

    Builder(TableOptions options, StructType schema) {
      this.options = options;
      this.schema = schema;
    }

    @Override
    public WriteBuilder truncate() {
      overwrites = true;
      return this;
    }

    @Override
    public Write build() {
      return this;
    }

    @Override
    public String toString() {
      return "Ferrodoop " + Calls.get(() -> SparkTable.name(options.pairs(), true));
    }

    @Override
    public BatchWrite toBatch() {
      String hinted = options.writeSchema(schema, PlanJson.ofCurrentWrite());
      String run = UUID.randomUUID().toString();
      long now = Instant.now().getEpochSecond();
      return new TableWrite(
          new SparkTable.Write(options.pairs(), hinted, run, now, overwrites), schema);
    }
  }

  private final SparkTable.Write write;
  private final StructType schema;
  private int partitions;

  private TableWrite(SparkTable.Write write, StructType schema) {
    this.write = write;
    this.schema = schema;
  }

  private void take(SparkTable.Step step, Stream<long[]> attempts) {
    Calls.get(() -> {
      write.take(step, attempts.flatMapToLong(LongStream::of).toArray());
      return step;
    });
  }

  @Override
  public DataWriterFactory createBatchWriterFactory(PhysicalWriteInfo info) {
    take(SparkTable.Step.SET_UP, Stream.of());
    partitions = info.numPartitions();
    return new RowWriter.Factory(write, schema);
  }

  @Override
  public void commit(WriterCommitMessage[] messages) {
    List<RowWriter.Committed> tasks =
        Stream.of(messages).map(RowWriter.Committed.class::cast).toList();
    boolean anyGenerated = tasks.stream().anyMatch(RowWriter.Committed::hasGeneratedIds);
    take(
        speculates() ? SparkTable.Step.COMMIT_AFTER_SPECULATION : SparkTable.Step.COMMIT,
        anyGenerated ? tasks.stream().map(RowWriter.Committed::attempt) : Stream.of());
  }

  static boolean speculates() {
    return SparkEnv.get().conf().getBoolean("spark.speculation", false);
  }

  @Override
  public void abort(WriterCommitMessage[] messages) {
    take(
        SparkTable.Step.ABORT,
        IntStream.range(0, partitions)
            .mapToObj(it ->
                messages[it] instanceof RowWriter.Committed task
                    ? task.attempt()
                    : new long[] {it, 0, 0}));
  }

  @Override
  public String toString() {
    return "Ferrodoop";
  }
}
