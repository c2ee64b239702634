package io.ferrodoop.internal;

import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;

/** A file whose bytes pass through a native task that compresses them. */
final class Compressing extends OutputStream {
  private final Task task;
  private final OutputStream file;
  private boolean closed;

  Compressing(Task task, OutputStream file) {
    this.task = task;
    this.file = file;
  }

  @Override
  public void write(int value) throws IOException {
    write(new byte[] {(byte) value});
  }

  @Override
  public void write(byte[] bytes, int start, int length) throws IOException {
    // To the task, no input is the end.
    if (length > 0) {
      task.feed(
          start == 0 ? bytes : Arrays.copyOfRange(bytes, start, start + length),
          length,
          file::write);
    }
  }

  @Override
  public void close() throws IOException {
    if (!closed) {
      closed = true;
      try (Task last = task;
          OutputStream out = file) {
        last.finish(out::write);
      }
    }
  }
}
