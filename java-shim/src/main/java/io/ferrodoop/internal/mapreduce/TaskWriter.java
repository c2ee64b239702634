package io.ferrodoop.internal.mapreduce;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ferrodoop.internal.Host;
import io.ferrodoop.internal.NativeWriter;
import io.ferrodoop.internal.UsageException;
import java.io.IOException;
import java.util.List;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.DataOutputBuffer;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.mapreduce.OutputCommitter;
import org.apache.hadoop.mapreduce.RecordWriter;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;

/**
 * Hands a job's pairs to a native task, in either API, and calls Rust once for each batch. A batch
 * is the names of a key's and a value's class, each after its length, and then pairs of those
 * classes.
 */
public final class TaskWriter<K, V> extends RecordWriter<K, V>
    implements org.apache.hadoop.mapred.RecordWriter<K, V> {
  private static final int BATCH_BYTES = 256 << 10;

  private final NativeWriter writer;
  private final Runnable finished;
  private final DataOutputBuffer batch = new DataOutputBuffer();
  private Class<?> keyClass;
  private Class<?> valueClass;
  private boolean closed;

  private TaskWriter(NativeWriter writer, Runnable finished) {
    this.writer = writer;
    this.finished = finished;
  }

  /** A task's writers have different names. In the old API, the committer is null. */
  public static <K, V> TaskWriter<K, V> toCollection(
      TaskAttemptContext context, OutputCommitter committer, String name) throws IOException {
    TaskHost host =
        new TaskHost(
            context,
            committer,
            null,
            FileOutputFormat.getUniqueFile(context, "output-" + name, ""));
    return new TaskWriter<>(
        open(context, host, name, NativeWriter.KEEP_STALE_IDS),
        () -> StaleIdCleanup.note(context, name, host.generatedIds()));
  }

  static NativeWriter open(TaskAttemptContext context, Host host, String name, long idsKept)
      throws IOException {
    return NativeWriter.toCollection(
        JobSettings.all(context),
        Splits.inputs(context, List.of()),
        host,
        JobSettings.taskId(context, name),
        idsKept);
  }

  public static <K, V> TaskWriter<K, V> toDump(
      TaskAttemptContext context, OutputCommitter committer) throws IOException {
    Host host =
        new TaskHost(
            context, committer, null, FileOutputFormat.getUniqueFile(context, "output", ""));
    return new TaskWriter<>(
        NativeWriter.toDump(
            JobSettings.all(context),
            Splits.inputs(context, List.of()),
            host,
            JobSettings.partId(context)),
        () -> {});
  }

  private static Writable writable(Object object) throws UsageException {
    if (object != null && !(object instanceof Writable)) {
      throw new UsageException(object.getClass().getName() + " is no Writable");
    }
    return object == null ? NullWritable.get() : (Writable) object;
  }

  @Override
  public void write(K key, V value) throws IOException {
    if (closed) {
      throw new IOException("the writer is used after it was closed");
    }
    Writable first = writable(key);
    Writable second = writable(value);
    if (first.getClass() != keyClass
        || second.getClass() != valueClass
        || batch.getLength() >= BATCH_BYTES) {
      send();
      keyClass = first.getClass();
      valueClass = second.getClass();
      new BytesWritable(keyClass.getName().getBytes(UTF_8)).write(batch);
      new BytesWritable(valueClass.getName().getBytes(UTF_8)).write(batch);
    }
    first.write(batch);
    second.write(batch);
  }

  private void send() throws IOException {
    if (batch.getLength() > 0) {
      writer.write(batch.getData(), batch.getLength());
      batch.reset();
    }
  }

  @Override
  public void close(TaskAttemptContext context) throws IOException {
    if (!closed) {
      closed = true;
      try (writer) {
        send();
        writer.finish();
        finished.run();
      }
    }
  }

  @Override
  public void close(Reporter reporter) throws IOException {
    close((TaskAttemptContext) null);
  }
}
