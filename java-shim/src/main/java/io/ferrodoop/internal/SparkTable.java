package io.ferrodoop.internal;

import java.io.IOException;
import java.io.Serializable;

/**
 * What Spark's source asks Rust. Options are keys and values by turns, and a schema is the JSON of
 * a {@code StructType}. The caller loads the library.
 */
@SuppressWarnings("ArrayRecordComponent")
public final class SparkTable {
  private SparkTable() {}

  /**
   * A scan.
   *
   * @param isDeclared whether the user gave the table's schema
   * @param wanted the part of that schema that Spark needs
   * @param filter what {@link #filter} has returned, or empty
   * @param limit the most rows of a split, or -1
   */
  public record Scan(
      String[] options, String table, boolean isDeclared, String wanted, byte[] filter, int limit)
      implements Serializable {

    public NativeReader open(Inputs split, Host host) throws IOException {
      NativeLibrary.load();
      return new NativeReader(openScan(this, split), host, split);
    }

    /** Reads the batch of a stream that ends at this offset. */
    public NativeReader openBatch(String offset, Host host) throws IOException {
      NativeLibrary.load();
      return new NativeReader(SparkTable.openBatch(this, offset), host, null);
    }
  }

  /**
   * A write. An attempt at a task is three numbers: its partition, the attempt at its stage, and
   * its own number.
   *
   * @param run differs for each write
   * @param started the second at which it began
   */
  public record Write(String[] options, String schema, String run, long started, boolean overwrites)
      implements Serializable {

    public NativeWriter open(long[] attempt, Host host) throws IOException {
      NativeLibrary.load();
      return new NativeWriter(openWrite(this, attempt, host), host);
    }

    public void take(Step step, long... attempts) throws IOException {
      takeStep(this, step.number, attempts);
    }
  }

  /** What happens to a collection around a write's tasks. */
  public enum Step {
    SET_UP(0),
    /** Deletes what these attempts have added under generated ids. */
    DISCARD(1),
    /** Takes the committed attempts, unless none has generated an id. */
    COMMIT(2),
    COMMIT_AFTER_SPECULATION(3),
    /** Takes the last known attempt for each partition. */
    ABORT(4);

    private final int number;

    Step(int number) {
      this.number = number;
    }
  }

  /** The files, folders and globs to read. There are none for collections. */
  public static native String[] paths(String[] options) throws IOException;

  /** The options to add, so that every task sees the collections that the driver does. */
  public static native String[] pins(String[] options) throws IOException;

  public static native String name(String[] options, boolean writes) throws IOException;

  /** A database's collections, or the databases if that is null. */
  public static native String[] names(String[] options, String database) throws IOException;

  /** The files are {@link Inputs}. */
  public static native String inferSchema(String[] options, Object files, String sparkVersion)
      throws IOException;

  /** Completes a schema. A write has the plan of its query, and a read has null. */
  public static native String prepareSchema(
      String[] options, String given, String plan, Object files) throws IOException;

  public static native boolean pushesLimit(Object scan) throws IOException;

  public static native boolean prunesColumns(Object scan) throws IOException;

  /** The server's filter for these predicates, each in JSON. */
  public static native byte[] filter(Object scan, String[] predicates) throws IOException;

  /** The scan's filter as text. */
  public static native String describe(Object scan) throws IOException;

  /** For each split: its rows and its bytes as longs, and then itself after its length. */
  public static native byte[] splits(Object scan) throws IOException;

  /** The offset of a stream that has no checkpoint. */
  public static native String firstOffset(Object scan) throws IOException;

  public static native long clusterTime(Object scan) throws IOException;

  /** The end of the next batch, which goes no further than a cluster time unless that is zero. */
  public static native String nextOffset(Object scan, String start, long until) throws IOException;

  /** Whether the batch that ends at this offset has any. */
  public static native boolean hasEvents(String offset) throws IOException;

  private static native long openBatch(Object scan, String offset) throws IOException;

  private static native long openScan(Object scan, Object inputs) throws IOException;

  private static native long openWrite(Object write, long[] attempt, Object host)
      throws IOException;

  private static native void takeStep(Object write, int step, long[] attempts) throws IOException;
}
