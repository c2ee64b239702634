package io.ferrodoop.jobs;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashSet;
import java.util.Set;
import java.util.UUID;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.WritableUtils;

/**
 * A file in a lake that lists the partitions that a job is replacing. If the job dies, the file
 * stays, and keeps a run for other partitions from marking the lake as complete.
 */
final class UnfinishedPartitions {
  private static final String PREFIX = "_UNFINISHED-";

  private final FileSystem fs;
  private final Path lake;
  private final Path list;
  private final Set<String> partitions;

  /** Writes the list. */
  UnfinishedPartitions(FileSystem fs, Path lake, Collection<String> partitions) throws IOException {
    this.fs = fs;
    this.lake = lake;
    this.partitions = Set.copyOf(partitions);
    list = new Path(lake, PREFIX + UUID.randomUUID());
    write(list, partitions);
  }

  private static FileStatus[] lists(FileSystem fs, Path lake) throws IOException {
    return fs.listStatus(lake, path -> path.getName().startsWith(PREFIX));
  }

  static boolean areIn(FileSystem fs, Path lake) throws IOException {
    return lists(fs, lake).length > 0;
  }

  private void write(Path file, Collection<String> names) throws IOException {
    try (FSDataOutputStream out = fs.create(file)) {
      WritableUtils.writeStringArray(out, names.toArray(String[]::new));
    }
  }

  /** For when the partitions are as they were. */
  void cancel() throws IOException {
    fs.delete(list, false);
  }

  /** Takes the partitions off every job's list. True if the lake is then complete. */
  boolean finish() throws IOException {
    cancel();
    for (FileStatus other : lists(fs, lake)) {
      Set<String> left = new HashSet<>();
      try (FSDataInputStream in = fs.open(other.getPath())) {
        // A job that died before it had written its list had changed nothing.
        if (other.getLen() > 0) {
          left.addAll(Arrays.asList(WritableUtils.readStringArray(in)));
        }
      } catch (FileNotFoundException finished) {
        continue;
      }
      boolean isShorter = left.removeAll(partitions);
      if (left.isEmpty()) {
        fs.delete(other.getPath(), false);
      } else if (isShorter) {
        write(other.getPath(), left);
      }
    }
    return !areIn(fs, lake);
  }
}
