package io.ferrodoop.jobs;

import io.ferrodoop.internal.mapreduce.Listing;
import io.ferrodoop.internal.mapreduce.RejectedFile;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.lib.output.FileOutputCommitter;

/**
 * Renames a job's finished folder, or its partitions, into place. After a failure it undoes that.
 */
final class Publisher {
  private record Move(Path from, Path to) {}

  private final FileSystem fs;
  private final Path staging;
  private final Path out;

  /** Holds what has been replaced, until all of the new output is in place. */
  private final Path replaced;

  private final Deque<Move> done = new ArrayDeque<>();

  Publisher(FileSystem fs, Path staging, Path out) {
    this.fs = fs;
    this.staging = staging;
    this.out = out;
    replaced = staging.suffix("-replaced");
  }

  /**
   * The paths of the partitions that lie this deep below a folder, each with a slash at its end.
   */
  static List<String> partitions(FileSystem fs, Path folder, int depth) throws IOException {
    if (depth == 0) {
      return new ArrayList<>(List.of(""));
    }
    List<String> found = new ArrayList<>();
    for (FileStatus inner : fs.listStatus(folder)) {
      String name = inner.getPath().getName();
      if (!Listing.isHidden(name)) {
        partitions(fs, inner.getPath(), depth - 1).forEach(rest -> found.add(name + "/" + rest));
      }
    }
    return found;
  }

  private void move(Path from, Path to) throws IOException {
    rename(from, to);
    done.push(new Move(from, to));
  }

  private void rename(Path from, Path to) throws IOException {
    if (!fs.rename(from, to)) {
      throw new IOException("cannot rename " + from + " to " + to);
    }
  }

  private void setAside(Path path) throws IOException {
    if (fs.exists(path)) {
      move(path, new Path(replaced, Integer.toString(done.size())));
    }
  }

  private void replace(Path from, Path to) throws IOException {
    setAside(to);
    fs.mkdirs(to.getParent());
    move(from, to);
  }

  private void replacePartitions(int depth, String job) throws IOException {
    String marker = FileOutputCommitter.SUCCEEDED_FILE_NAME;
    setAside(new Path(out, marker));
    for (String partition : partitions(fs, staging, depth)) {
      replace(new Path(staging, partition), new Path(out, partition));
    }
    // The bad records of earlier runs stay, as their partitions may.
    Path rejected = new Path(staging, RejectedFile.FOLDER);
    if (fs.exists(rejected)) {
      replace(rejected, new Path(new Path(out, RejectedFile.FOLDER), job));
    }
    if (fs.exists(new Path(staging, marker))) {
      move(new Path(staging, marker), new Path(out, marker));
    }
  }

  /** With a depth of zero, it replaces the whole output. */
  void publish(boolean mayReplace, int depth, String job) throws IOException {
    if (!fs.exists(out)) {
      rename(staging, out);
      return;
    }
    if (!mayReplace) {
      throw new IOException("the output " + out + " appeared while the job ran");
    }
    fs.mkdirs(replaced);
    try {
      if (depth == 0) {
        replace(staging, out);
      } else {
        replacePartitions(depth, job);
      }
    } catch (IOException e) {
      for (Move move : done) {
        rename(move.to, move.from);
      }
      fs.delete(replaced, false);
      throw e;
    }
    fs.delete(replaced, true);
    fs.delete(staging, true);
  }
}
