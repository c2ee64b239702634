package io.ferrodoop.jobs;

import io.ferrodoop.internal.Inputs;
import io.ferrodoop.internal.Planner;
import io.ferrodoop.internal.Stage;
import io.ferrodoop.internal.mapreduce.Listing;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/** Shows Rust the output that a job replaces or adds to. Its newest file has all of its columns. */
final class EarlierOutput {
  private EarlierOutput() {}

  static Stage fit(Stage stage, Path out, Configuration conf) throws IOException {
    if (stage.writesCollection() || !out.getFileSystem(conf).exists(out)) {
      return stage;
    }
    FileSystem fs = out.getFileSystem(conf);
    Optional<FileStatus> newest = newest(fs, fs.getFileStatus(out));
    String[] top = names(fs, out);
    if (newest.isEmpty()) {
      return Planner.following(stage, top, new Inputs(conf, List.of()), 0, top);
    }
    Path path = newest.get().getPath();
    Inputs.Chunk whole = new Inputs.Chunk(path.toString(), 0, newest.get().getLen(), null);
    int depth = Math.max(path.depth() - fs.makeQualified(out).depth() - 1, 0);
    return Planner.following(
        stage,
        top,
        new Inputs(conf, List.of(whole)),
        depth,
        depth == 0 ? top : names(fs, path.getParent()));
  }

  private static String[] names(FileSystem fs, Path folder) throws IOException {
    return Stream.of(fs.listStatus(folder))
        .map(it -> it.getPath().getName())
        .toArray(String[]::new);
  }

  /** It lists one folder at each level, unless that holds no file. */
  private static Optional<FileStatus> newest(FileSystem fs, FileStatus entry) throws IOException {
    if (!entry.isDirectory()) {
      return Optional.of(entry).filter(file -> file.getLen() > 0);
    }
    List<FileStatus> shown =
        Stream.of(fs.listStatus(entry.getPath(), path -> !Listing.isHidden(path.getName())))
            .sorted(Comparator.comparingLong(FileStatus::getModificationTime).reversed())
            .toList();
    for (FileStatus inner : shown) {
      Optional<FileStatus> found = newest(fs, inner);
      if (found.isPresent()) {
        return found;
      }
    }
    return Optional.empty();
  }
}
