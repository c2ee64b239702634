package io.ferrodoop.jobs;

import io.ferrodoop.internal.mapreduce.LocalFailure;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.lib.output.FileOutputCommitter;

/**
 * Renames a job's finished folder, its contents or its partitions into place. After a failure it
 * undoes that.
 */
final class Publisher {
  private static final String MARKER = FileOutputCommitter.SUCCEEDED_FILE_NAME;

  private record Move(Path from, Path to) {}

  private final FileSystem fs;
  private final Path result;
  private final Path out;
  private final int attempt;

  /** Holds what has been replaced, until all of the new output is in place. */
  private final Path replaced;

  private final Deque<Move> done = new ArrayDeque<>();
  private UnfinishedPartitions unfinished;

  /** An earlier attempt may have left the output half replaced. */
  Publisher(FileSystem fs, Path result, Path out, int attempt) {
    this.fs = fs;
    this.result = result;
    this.out = out;
    this.attempt = attempt;
    replaced = result.suffix("-replaced");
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
      move(path, replaced.suffix("/" + attempt + "." + done.size() + "-" + path.getName()));
    }
  }

  private void replace(Path from, Path to) throws IOException {
    setAside(to);
    fs.mkdirs(to.getParent());
    move(from, to);
  }

  /**
   * Keeps the folder itself, and so its encryption zone, ACL, quota and policies. It also keeps
   * each folder below it that gets new files.
   */
  private void replaceContents(Path from, Path to) throws IOException {
    Map<String, FileStatus> entries = new TreeMap<>();
    for (FileStatus entry : fs.listStatus(from, path -> !path.getName().equals(MARKER))) {
      entries.put(entry.getPath().getName(), entry);
    }
    for (FileStatus old : fs.listStatus(to, path -> !Placement.outlivesOutput(path))) {
      FileStatus successor = entries.get(old.getPath().getName());
      if (old.isDirectory() && successor != null && successor.isDirectory()) {
        replaceContents(entries.remove(old.getPath().getName()).getPath(), old.getPath());
      } else {
        setAside(old.getPath());
      }
    }
    for (FileStatus entry : entries.values()) {
      move(entry.getPath(), to.suffix("/" + entry.getPath().getName()));
    }
  }

  private void mark() throws IOException {
    if (fs.exists(new Path(result, MARKER))) {
      // Another job in the same lake may have ended meanwhile.
      replace(new Path(result, MARKER), new Path(out, MARKER));
    }
  }

  private void undo() throws IOException {
    // Hadoop interrupts the commit of a job that is killed, and HDFS then refuses every call.
    boolean interrupted = Thread.interrupted();
    for (Move move : done) {
      fs.mkdirs(move.from.getParent());
      rename(move.to, move.from);
    }
    if (unfinished != null) {
      unfinished.cancel();
    }
    if (fs.listStatus(replaced).length == 0) {
      fs.delete(replaced, false);
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  private void publish(LocalFailure.Work<IOException> replacement) throws IOException {
    if (!fs.exists(out)) {
      rename(result, out);
    } else {
      fs.mkdirs(replaced);
      try {
        replacement.run();
      } catch (IOException e) {
        undo();
        throw e;
      }
      fs.delete(result, true);
    }
    fs.delete(replaced, true);
  }

  /** Replaces the output's contents if the result lies inside it, and else the folder itself. */
  void publishAll() throws IOException {
    publish(() -> {
      if (result.getParent().equals(out)) {
        setAside(new Path(out, MARKER));
        replaceContents(result, out);
        mark();
      } else {
        replace(result, out);
      }
    });
  }

  /** The bad records of earlier runs stay, as their partitions may. */
  void publishPartitions(List<String> partitions, String rejected) throws IOException {
    publish(() -> {
      unfinished = new UnfinishedPartitions(fs, out, partitions);
      setAside(new Path(out, MARKER));
      replacePartitions(partitions, rejected);
      if (unfinished.finish()) {
        mark();
      }
    });
  }

  private void replacePartitions(List<String> partitions, String rejected) throws IOException {
    FolderAttributes fresh = FolderAttributes.of(fs, result);
    for (String partition : partitions) {
      Path from = result.suffix("/" + partition);
      Path to = out.suffix("/" + partition);
      if (fs.exists(to) && !fresh.match(fs, to)) {
        replaceContents(from, to);
      } else {
        replace(from, to);
      }
    }
    // A lake that has had no rows yet lacks the mark of its time zone.
    for (FileStatus file : fs.listStatus(result, path -> !path.getName().equals(MARKER))) {
      Path to = new Path(out, file.getPath().getName());
      if (file.isFile() && !fs.exists(to)) {
        move(file.getPath(), to);
      }
    }
    if (fs.exists(new Path(result, rejected))) {
      replace(new Path(result, rejected), new Path(out, rejected));
    }
  }
}
