package io.ferrodoop.jobs;

import io.ferrodoop.internal.NativeReader;
import io.ferrodoop.internal.mapreduce.UserThreads;
import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.DoubleAdder;

/** Threads that run native readers to their ends. The first failure stops them all. */
final class ReaderPool implements Closeable {
  private static final long POLL_MILLIS = 200;

  /** Opens a reader on the thread that will run it. */
  interface Opener {
    NativeReader open() throws IOException;
  }

  private final int count;
  private final ExecutorService threads;
  private final AtomicReference<Throwable> failure = new AtomicReference<>();
  private final AtomicLong batches = new AtomicLong();
  private final DoubleAdder done = new DoubleAdder();

  ReaderPool(List<Opener> readers, int size) throws IOException {
    count = readers.size();
    threads = Executors.newFixedThreadPool(size, UserThreads.named("ferrodoop-reader"));
    readers.forEach(opener -> threads.execute(() -> run(opener)));
    threads.shutdown();
  }

  private void run(Opener opener) {
    if (failure.get() != null) {
      return;
    }
    try (NativeReader reader = opener.open()) {
      float counted = 0;
      while (reader.read()) {
        float reached = reader.progress();
        done.add(reached - counted);
        counted = reached;
        batches.incrementAndGet();
      }
      done.add(1 - counted);
    } catch (Throwable e) {
      failure.compareAndSet(null, e);
    }
  }

  /**
   * Waits until some reader has moved on, so that Hadoop still notices a task that hangs. False
   * means that all have ended.
   */
  boolean awaitProgress() throws IOException, InterruptedException {
    long before = batches.get();
    boolean ended;
    do {
      ended = threads.awaitTermination(POLL_MILLIS, TimeUnit.MILLISECONDS);
      Throwable cause = failure.get();
      if (cause instanceof IOException checked) {
        throw checked;
      } else if (cause != null) {
        throw new IOException(cause);
      }
    } while (!ended && batches.get() == before);
    return !ended;
  }

  /** From 0 to 1. */
  float progress() {
    return Math.min(1, done.floatValue() / count);
  }

  /** Returns once no reader can write any more. */
  @Override
  public void close() throws IOException {
    threads.shutdownNow();
    try {
      threads.awaitTermination(Long.MAX_VALUE, TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      throw new InterruptedIOException("the task was interrupted");
    }
  }
}
