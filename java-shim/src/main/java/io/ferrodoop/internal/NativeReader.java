package io.ferrodoop.internal;

import java.io.IOException;

/** A native task that reads one split, or does one step of a {@link MapTask}. */
public final class NativeReader extends Handle {
  NativeReader(long id, Host host, Inputs inputs) {
    super(id, host, inputs);
  }

  /** Gives records of this type, each after its row number or offset. */
  public static NativeReader records(Settings settings, Inputs inputs, RecordType type, Host host)
      throws IOException {
    return new NativeReader(openRecords(settings, inputs, type.id()), host, inputs);
  }

  /** Gives the phones and the flows of traffic logs. */
  public static NativeReader traffic(Settings settings, Inputs inputs, Host host)
      throws IOException {
    return new NativeReader(openTraffic(settings, inputs), host, inputs);
  }

  /** Reads a batch into {@link #output}. False means that it was the last. */
  public boolean read() throws IOException {
    return call(() -> read(id));
  }

  private static native boolean read(long id) throws IOException;

  /** From 0 to 1. */
  public float progress() throws IOException {
    return progress(id);
  }

  private static native float progress(long id) throws IOException;

  static native void prefetch(long id, byte[] getters) throws IOException;

  private static native long openRecords(Object settings, Object inputs, int type)
      throws IOException;

  private static native long openTraffic(Object settings, Object inputs) throws IOException;
}
