package io.ferrodoop.internal;

import java.io.IOException;

/** A native task that takes batches, and writes them to its sink. */
public final class NativeWriter extends Handle {
  /** For {@link #toCollection}: the writer deletes nothing that earlier attempts wrote. */
  public static final long KEEP_STALE_IDS = -1;

  NativeWriter(long id, Host host) {
    super(id, host, null);
  }

  /** Takes a stage's blocks, in the order of their keys. */
  public static NativeWriter reduce(
      Stage stage, Resources resources, Settings endpoints, Host host, TaskId task)
      throws IOException {
    return new NativeWriter(openReduce(stage.plan(), resources, endpoints, host, task), host);
  }

  /**
   * Takes pairs of Writables. At its end, a retry deletes the generated ids after the first {@code
   * idsKept}.
   */
  public static NativeWriter toCollection(
      Settings settings, Inputs classes, Host host, TaskId task, long idsKept) throws IOException {
    return new NativeWriter(openPairs(settings, classes, host, task, true, idsKept), host);
  }

  /** Takes pairs of Writables. */
  public static NativeWriter toDump(Settings settings, Inputs classes, Host host, TaskId task)
      throws IOException {
    return new NativeWriter(openPairs(settings, classes, host, task, false, KEEP_STALE_IDS), host);
  }

  /** Returns when the sink is ready for the next batch. */
  public void write(byte[] batch, int length) throws IOException {
    call(() -> {
      write(id, batch, length);
      return true;
    });
  }

  private static native void write(long id, byte[] batch, int length) throws IOException;

  /** Ends the input, and returns when the sink has stored everything. */
  public void finish() throws IOException {
    boolean more = true;
    while (more) {
      more = call(() -> finish(id));
    }
  }

  private static native boolean finish(long id) throws IOException;

  private static native long openReduce(
      byte[] plan, Object resources, Object endpoints, Object host, Object task) throws IOException;

  private static native long openPairs(
      Object settings, Object classes, Object host, Object task, boolean collection, long idsKept)
      throws IOException;
}
