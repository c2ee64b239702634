package io.ferrodoop.internal;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.IOUtils;

/** What {@code sync} asks Rust, which reads the two fields. */
public final class TableSync {
  final Settings settings;
  final String table;

  /** The table is the JSON that Iceberg's adapter has given. */
  public TableSync(Settings settings, String table) {
    this.settings = settings;
    this.table = table;
  }

  /**
   * A load whose job has succeeded.
   *
   * @param start what {@link #beginLoad} has returned before that
   */
  public record Load(String start, Stage stage) {}

  /**
   * The commit and the report's summary are JSON, and the message is for the terminal. The commit
   * is empty if the table must be loaded anew.
   */
  public record Outcome(String commit, String summary, String message) {}

  /** The folder of a run's files. Rust calls it as it does a {@link Host}. */
  private static final class Folder implements Closeable {
    private final FileSystem fs;
    private final Path path;
    private final List<Closeable> open = new ArrayList<>();
    private final byte[] piece = new byte[256 << 10];

    Folder(FileSystem fs, Path path) {
      this.fs = fs;
      this.path = path;
    }

    @SuppressWarnings({"UnusedMethod", "UnusedVariable"})
    Host.File create(String name, String codec) throws IOException {
      FSDataOutputStream out = fs.create(path.suffix("/" + name), false);
      open.add(out);
      return new Host.File() {
        @Override
        public void write(ByteBuffer bytes) throws IOException {
          while (bytes.hasRemaining()) {
            int length = Math.min(piece.length, bytes.remaining());
            bytes.get(piece, 0, length);
            out.write(piece, 0, length);
          }
        }

        @Override
        public long finish() throws IOException {
          long length = out.getPos();
          out.close();
          open.remove(out);
          return length;
        }
      };
    }

    void keepAlive() throws IOException {
      NativeLibrary.flushLog();
    }

    @Override
    public void close() throws IOException {
      open.forEach(IOUtils::closeStream);
      keepAlive();
    }
  }

  public Stage loadStage() throws IOException {
    return Planner.stage(planLoad(this));
  }

  /** The place in the change stream from which a load that starts now must catch up. */
  public String beginLoad() throws IOException {
    return beginLoad(this);
  }

  private static native String beginLoad(Object sync) throws IOException;

  /** Writes files into the folder, which has those of the load unless that is null. */
  public Outcome run(Load load, Inputs loaded, FileSystem fs, Path folder) throws IOException {
    Resources resources = new Resources(1, 0, System.getProperty("java.io.tmpdir"));
    try (loaded;
        Folder host = new Folder(fs, folder)) {
      String start = load == null ? null : load.start;
      byte[] plan = load == null ? null : load.stage.plan();
      String[] texts = run(this, start, plan, loaded, folder.toString(), host, resources);
      return new Outcome(texts[0], texts[1], texts[2]);
    }
  }

  private static native String[] run(
      Object sync,
      String start,
      byte[] stage,
      Object files,
      String folder,
      Object host,
      Object resources)
      throws IOException;

  private static native byte[] planLoad(Object sync) throws IOException;
}
