package io.ferrodoop.bench;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.HexFormat;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.IOUtils;

/** A folder on the local disk or on HDFS, which programs read from and write to. */
final class Storage {
  private static final int BUFFER = 1 << 17;

  private final FileSystem files;
  private final Path home;

  private Storage(FileSystem files, Path home) {
    this.files = files;
    this.home = home;
  }

  static Storage local(java.nio.file.Path folder) throws IOException {
    return new Storage(
        FileSystem.getLocal(new Configuration()).getRaw(), new Path(folder.toString()));
  }

  /** The one that {@code HADOOP_CONF_DIR} names. */
  static Storage cluster() throws IOException {
    FileSystem files = FileSystem.get(new Configuration());
    return new Storage(files, new Path(files.getHomeDirectory(), "bench"));
  }

  /** Copies a local folder here unless that has been done, and reads it into the page cache. */
  String copyOf(java.nio.file.Path folder) throws IOException {
    Path copy = new Path(home, folder.getFileName().toString());
    if (!files.exists(copy)) {
      Path partial = new Path(emptied("partial"), copy.getName());
      files.copyFromLocalFile(new Path(folder.toUri()), partial);
      if (!files.rename(partial, copy)) {
        throw new IOException("could not rename " + partial + " to " + copy);
      }
    }
    read(copy, OutputStream.nullOutputStream());
    return copy.toString();
  }

  /** Returns an empty folder of this name. */
  String emptied(String name) throws IOException {
    Path folder = new Path(home, name);
    files.delete(folder, true);
    files.mkdirs(folder);
    return folder.toString();
  }

  /** The SHA-256 of a result: of one file, or of all of a folder's parts in their order. */
  String digest(String result) throws IOException {
    MessageDigest digest = sha256();
    if (read(new Path(result), new DigestOutputStream(OutputStream.nullOutputStream(), digest))
        == 0) {
      throw new IOException(result + " is empty");
    }
    return HexFormat.of().formatHex(digest.digest());
  }

  static MessageDigest sha256() {
    try {
      return MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException(e);
    }
  }

  private long read(Path path, OutputStream out) throws IOException {
    FileStatus[] parts = files.listStatus(path, part -> !part.getName().matches("[_.].*"));
    Arrays.sort(parts);
    long bytes = 0;
    for (FileStatus part : parts) {
      try (InputStream in = files.open(part.getPath(), BUFFER)) {
        IOUtils.copyBytes(in, out, BUFFER, false);
      }
      bytes += part.getLen();
    }
    return bytes;
  }
}
