package io.ferrodoop.spark;

import io.ferrodoop.internal.NativeLibrary;
import io.ferrodoop.internal.UsageException;
import java.io.IOException;
import java.io.UncheckedIOException;

/** Calls Rust from Spark's interfaces, which allow no checked exception. */
final class Calls {
  interface Call<T> {
    T call() throws IOException;
  }

  private Calls() {}

  static <T> T get(Call<T> call) {
    try {
      NativeLibrary.load();
      try {
        return call.call();
      } finally {
        NativeLibrary.flushLog();
      }
    } catch (UsageException e) {
      throw new IllegalArgumentException(e.getMessage(), e);
    } catch (IOException e) {
      throw new UncheckedIOException(e.getMessage(), e);
    }
  }
}
