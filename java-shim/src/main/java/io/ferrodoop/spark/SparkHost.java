package io.ferrodoop.spark;

import io.ferrodoop.internal.BadInputException;
import io.ferrodoop.internal.Host;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.HashMap;
import java.util.Map;
import org.apache.spark.TaskContext;

/** A Spark task as the host of a native one. It keeps the counts, and has no files. */
final class SparkHost implements Host {
  private final Map<String, Long> counts = new HashMap<>();
  private long peak;

  long count(String counter) {
    return counts.getOrDefault(counter, 0L);
  }

  @Override
  public void count(String counter, long amount) {
    counts.merge(counter, amount, Long::sum);
  }

  long peak() {
    return peak;
  }

  @Override
  public void notePeak(long bytes) {
    peak = Math.max(peak, bytes);
  }

  @Override
  public void keepAlive() throws IOException {
    TaskContext task = TaskContext.get();
    if (task != null && task.isInterrupted()) {
      throw new InterruptedIOException("the task was killed");
    }
  }

  @Override
  public Host.File create(String name, String codec) throws IOException {
    throw new IOException("a task in Spark writes no file");
  }

  /** Only {@code DROPMALFORMED} gets here, and that asks for them to be dropped. */
  @Override
  public void reject(byte[] lines) {}

  @Override
  public void wrote(String name, long bytes) {}

  @Override
  public void failed(BadInputException failure) {}

  @Override
  public void close() {}
}
