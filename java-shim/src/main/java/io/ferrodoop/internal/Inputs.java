package io.ferrodoop.internal;

import java.io.Closeable;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.StreamCapabilities;
import org.apache.hadoop.io.IOUtils;
import org.apache.hadoop.util.ReflectionUtils;

/** The content of some splits, and positioned reads of their files. Rust calls it. */
public final class Inputs implements Closeable {
  /** Rust reads in large pieces, so a large buffer for each file would only be garbage. */
  private static final int SMALL_BUFFER = 4096;

  private static final int ARRAY_BYTES = 256 << 10;
  private static final int MOST_OPEN = 8;

  final String[] paths;
  final long[] starts;
  final long[] lengths;
  final byte[][] ranges;
  final InputWatch watch;

  private final Configuration conf;

  /** The files that are open, with the least recently read first. */
  private final Map<String, Closeable> open = new LinkedHashMap<>(MOST_OPEN, 1, true);

  private byte[] array;

  /** A part of a file, with the version that was planned, if that is known. */
  public record Chunk(String path, long start, long length, FileVersion version) {}

  /** Each of the ranges is a part of a collection, as Rust has planned it. */
  public Inputs(Configuration conf, List<Chunk> chunks, byte[]... ranges) {
    this.conf = conf;
    this.ranges = ranges;
    watch = new InputWatch(conf, chunks);
    paths = chunks.stream().map(Chunk::path).toArray(String[]::new);
    starts = chunks.stream().mapToLong(Chunk::start).toArray();
    lengths = chunks.stream().mapToLong(Chunk::length).toArray();
  }

  /** Reads into Rust's own memory, which is lent for this call only. Zero is the end. */
  int read(String name, long offset, ByteBuffer into) throws IOException {
    InputWatch.Watched watched = watch.reading(name);
    // Some file systems cannot seek, so a read from the start opens the file again.
    if (offset == 0 || !open.containsKey(name)) {
      IOUtils.closeStream(open.put(name, open(watched.fs(), watched.path())));
      if (open.size() > MOST_OPEN) {
        open.remove(open.keySet().iterator().next()).close();
      }
    }
    Closeable file = open.get(name);
    int count = 0;
    while (count == 0 && into.hasRemaining()) {
      count =
          file instanceof FileChannel local
              ? local.read(into, offset)
              : read((FSDataInputStream) file, offset, into);
    }
    return Math.max(count, 0);
  }

  private int read(FSDataInputStream stream, long offset, ByteBuffer into) throws IOException {
    if (stream.getPos() != offset) {
      stream.seek(offset);
    }
    if (stream.hasCapability(StreamCapabilities.READBYTEBUFFER)) {
      return stream.read(into);
    }
    array = array == null ? new byte[ARRAY_BYTES] : array;
    int count = stream.read(array, 0, Math.min(array.length, into.remaining()));
    into.put(array, 0, Math.max(count, 0));
    return count;
  }

  private static Closeable open(FileSystem fs, Path path) throws IOException {
    // Hadoop's stream would only add two copies of every byte.
    return fs instanceof LocalFileSystem local && !hasChecksums(local, path)
        ? new FileInputStream(local.pathToFile(path)).getChannel()
        : fs.open(path, SMALL_BUFFER);
  }

  /** Hadoop cannot name the checksum file of a file with a colon in its name. */
  private static boolean hasChecksums(LocalFileSystem fs, Path path) {
    File file = fs.pathToFile(path);
    return !file.getName().contains(":")
        && new File(file.getParent(), "." + file.getName() + ".crc").exists();
  }

  long length(String name) throws IOException {
    InputWatch.Watched watched = watch.reading(name);
    return watched.fs() instanceof LocalFileSystem local
        ? Files.size(local.pathToFile(watched.path()).toPath())
        : watched.fs().getFileStatus(watched.path()).getLen();
  }

  /** The names in a file's folder that start with {@code _}, with slashes between them. */
  String hiddenNamesBeside(String name) throws IOException {
    Path folder = new Path(name).getParent();
    FileSystem fs = folder.getFileSystem(conf);
    // Hadoop cannot list a local folder in which a name has a colon.
    Stream<String> names =
        fs instanceof LocalFileSystem local
            ? Stream.of(FileUtil.list(local.pathToFile(folder)))
            : Stream.of(fs.listStatus(folder)).map(file -> file.getPath().getName());
    return names.filter(other -> other.startsWith("_")).collect(Collectors.joining("/"));
  }

  /** The id of a class's record type, or -1 if it is none of ours. */
  int typeOf(String name) throws ClassNotFoundException {
    Class<?> found = Class.forName(name, false, conf.getClassLoader());
    return Typed.class.isAssignableFrom(found)
        ? ((Typed) ReflectionUtils.newInstance(found, conf)).recordType().id()
        : -1;
  }

  @Override
  public void close() {
    open.values().forEach(IOUtils::closeStream);
    open.clear();
  }
}
