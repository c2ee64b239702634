package io.ferrodoop.internal;

import java.io.IOException;

/** What happens to a job's collection before its tasks and after them. */
public enum TargetCollection {
  /** Refuses a collection that the job could not write to. It changes nothing. */
  CHECK(0),
  SET_UP(1),
  COMMIT(2),
  ABORT(3);

  private final int number;

  TargetCollection(int number) {
    this.number = number;
  }

  /** The stage is null in a user's own job. */
  public void apply(Stage stage, Settings settings) throws IOException {
    take(number, stage, settings);
  }

  private static void take(int step, Stage stage, Settings settings) throws IOException {
    try {
      apply(step, Planner.planOf(stage), settings);
    } finally {
      NativeLibrary.flushLog();
    }
  }

  private static native void apply(int step, byte[] plan, Object settings) throws IOException;
}
