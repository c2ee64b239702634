package io.ferrodoop.internal.mapreduce;

import io.ferrodoop.internal.Host;
import io.ferrodoop.internal.Inputs;
import io.ferrodoop.internal.NativeReader;
import io.ferrodoop.internal.PrefetchedGetters;
import io.ferrodoop.internal.Settings;
import io.ferrodoop.internal.Typed;
import io.ferrodoop.internal.mapreduce.PairBatch.Loader;
import java.io.IOException;
import java.util.List;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.RecordReader;
import org.apache.hadoop.mapreduce.TaskAttemptContext;

/**
 * Hands out what a native task has encoded, and calls Rust once for each batch. In the {@link
 * PairBatch}, a record has its {@link PrefetchedGetters} after it.
 */
public final class TaskReader<K extends Writable, V> extends RecordReader<K, V> {
  /** Starts the native reader of a split. */
  public interface Opener {
    NativeReader open(Settings settings, Inputs inputs, Host host) throws IOException;
  }

  private final Opener opener;
  private final K key;
  private final V value;
  private final Loader<V> loader;
  private final PrefetchedGetters prefetched = new PrefetchedGetters();
  private PairBatch batch = new PairBatch(new byte[0], 0);
  private NativeReader reader;
  private boolean more = true;
  private float progress;

  public TaskReader(Opener opener, K key, V value, Loader<V> loader) {
    this.opener = opener;
    this.key = key;
    this.value = value;
    this.loader = loader;
  }

  /** Reads records into {@code value}, each under its row number or offset. */
  public static <V extends Typed> TaskReader<LongWritable, V> ofRecords(V value, Loader<V> loader) {
    Opener opener =
        (settings, inputs, host) ->
            NativeReader.records(settings, inputs, value.recordType(), host);
    return new TaskReader<>(opener, new LongWritable(), value, loader);
  }

  @Override
  public void initialize(InputSplit split, TaskAttemptContext context) throws IOException {
    reader =
        opener.open(
            JobSettings.all(context),
            Splits.inputs(context, List.of(split)),
            new TaskHost(context, null));
  }

  @Override
  public boolean nextKeyValue() throws IOException {
    return next(key, value);
  }

  boolean next(K key, V value) throws IOException {
    while (!batch.hasNext()) {
      if (!more) {
        return false;
      }
      more = prefetched.readBatch(reader);
      progress = more ? reader.progress() : 1;
      batch = new PairBatch(reader.output(), reader.outputLength());
    }
    batch.next(key, value, loader);
    batch.skip(prefetched.moveTo(batch.position()));
    ((Typed) value).usePrefetched(prefetched);
    return true;
  }

  @Override
  public K getCurrentKey() {
    return key;
  }

  @Override
  public V getCurrentValue() {
    return value;
  }

  @Override
  public float getProgress() {
    return progress;
  }

  /** A later read reaches the closed task and fails, and so cannot look like the end. */
  @Override
  public void close() throws IOException {
    more = true;
    batch = new PairBatch(new byte[0], 0);
    if (reader != null) {
      reader.close();
    }
  }
}
