package io.ferrodoop.spark;

import io.ferrodoop.internal.NativeWriter;
import io.ferrodoop.internal.SparkTable;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.connector.write.DataWriter;
import org.apache.spark.sql.connector.write.DataWriterFactory;
import org.apache.spark.sql.connector.write.WriterCommitMessage;
import org.apache.spark.sql.types.StructType;

/** Hands a task's rows to Rust in batches, as Spark holds them. */
@SuppressWarnings("ArrayRecordComponent")
final class RowWriter implements DataWriter<InternalRow> {
  private static final int BATCH_BYTES = 512 << 10;

  record Factory(SparkTable.Write write, StructType schema) implements DataWriterFactory {
    @Override
    public DataWriter<InternalRow> createWriter(int partition, long task) {
      TaskContext context = TaskContext.get();
      long[] attempt = {partition, context.stageAttemptNumber(), context.attemptNumber()};
      return Calls.get(() -> new RowWriter(this, attempt));
    }
  }

  record Committed(long[] attempt, boolean hasGeneratedIds) implements WriterCommitMessage {}

  private final Factory factory;
  private final long[] attempt;
  private final SparkHost host = new SparkHost();
  private final NativeWriter writer;
  private UnsafeProjection toUnsafe;
  private ByteBuffer batch = ByteBuffer.allocate(BATCH_BYTES);

  private RowWriter(Factory factory, long[] attempt) throws IOException {
    this.factory = factory;
    this.attempt = attempt;
    writer = factory.write.open(attempt, host);
    // Without speculation the earlier attempts are dead, and their rows may hold a unique key.
    for (long dead = 0; dead < attempt[2] && !TableWrite.speculates(); dead++) {
      factory.write.take(SparkTable.Step.DISCARD, attempt[0], attempt[1], dead);
    }
  }

  private UnsafeRow unsafe(InternalRow row) {
    if (row instanceof UnsafeRow already) {
      return already;
    } else if (toUnsafe == null) {
      toUnsafe = UnsafeProjection.create(factory.schema);
    }
    return toUnsafe.apply(row);
  }

  @Override
  public void write(InternalRow record) throws IOException {
    UnsafeRow row = unsafe(record);
    int size = row.getSizeInBytes();
    if (batch.remaining() < Integer.BYTES + size) {
      send();
      batch =
          batch.remaining() < Integer.BYTES + size
              ? ByteBuffer.allocate(Integer.BYTES + size)
              : batch;
    }
    row.writeTo(batch.putInt(size));
  }

  private void send() throws IOException {
    writer.write(batch.array(), batch.position());
    batch.clear();
  }

  @Override
  public WriterCommitMessage commit() throws IOException {
    send();
    writer.finish();
    return new Committed(attempt, host.count("IDS_GENERATED") > 0);
  }

  @Override
  public void abort() throws IOException {
    writer.close();
    factory.write.take(SparkTable.Step.DISCARD, attempt);
  }

  @Override
  public void close() throws IOException {
    writer.close();
  }
}
