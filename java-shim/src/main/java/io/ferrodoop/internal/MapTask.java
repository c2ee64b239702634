package io.ferrodoop.internal;

import java.io.IOException;

/**
 * A stage's map task. Several threads may read its splits at once. If the stage has partitions,
 * {@link #sort} follows, and then either {@link #blocks} or each {@link #part}.
 */
public final class MapTask extends Handle {
  /** Opens the task, whose host hears of nothing but its end. */
  public MapTask(Stage stage, Resources resources, Host host) throws IOException {
    super(open(stage.plan(), resources), host, null);
  }

  /** Reads a split. If the stage has no partitions, it writes that split's part. */
  public NativeReader split(Settings endpoints, Inputs inputs, Host host, TaskId task)
      throws IOException {
    return new NativeReader(openSplit(id, endpoints, inputs, host, task), host, inputs);
  }

  /** Sorts what all the splits have given. */
  public NativeReader sort(Host host) throws IOException {
    return new NativeReader(openSort(id), host, null);
  }

  /** Gives the blocks for the shuffle. */
  public NativeReader blocks(Host host) throws IOException {
    return new NativeReader(openBlocks(id), host, null);
  }

  /** Does the work of the reducer that has this id. */
  public NativeReader part(Settings endpoints, Host host, TaskId reducer) throws IOException {
    return new NativeReader(openPart(id, endpoints, host, reducer), host, null);
  }

  private static native long open(byte[] plan, Object resources) throws IOException;

  private static native long openSplit(
      long id, Object endpoints, Object inputs, Object host, Object task) throws IOException;

  private static native long openSort(long id) throws IOException;

  private static native long openBlocks(long id) throws IOException;

  private static native long openPart(long id, Object endpoints, Object host, Object task)
      throws IOException;
}
