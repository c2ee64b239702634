package io.ferrodoop.jobs;

import io.ferrodoop.internal.BadInputException;
import io.ferrodoop.internal.Planner;
import io.ferrodoop.internal.Settings;
import io.ferrodoop.internal.Stage;
import io.ferrodoop.internal.mapreduce.RejectedFile;
import io.ferrodoop.internal.mapreduce.TaskHost;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.JobContext;

/** The files that a job's tasks have committed: parts, bad records, and marks for the committer. */
final class TaskFiles {
  /** The folder of the stage before, whose bad records join those of this one. */
  static final String EARLIER_OUTPUT = Settings.INTERNAL + "earlier_output";

  /** Starts the names of the empty files by which reducers say what types a column has. */
  private static final String COLUMN_MARK = "_column-";

  private static final Set<String> RECORD_MARKS =
      Set.of(TaskHost.GOOD_MARK, TaskHost.WRITTEN_MARK, TaskHost.FILTERED_MARK);

  private final JobContext job;
  private final Stage stage;
  private final Set<String> names;
  private final List<FileStatus> rejectedEarlier = new ArrayList<>();

  /** The names are relative to the output. Those in partitions may be left out. */
  TaskFiles(JobContext job, Collection<String> names) throws IOException {
    this.job = job;
    this.names = new TreeSet<>(names);
    stage = Stages.of(job);
    String earlier = job.getConfiguration().getRaw(EARLIER_OUTPUT);
    if (earlier != null) {
      Path folder = new Path(earlier, RejectedFile.FOLDER);
      FileSystem fs = folder.getFileSystem(job.getConfiguration());
      if (fs.exists(folder)) {
        Collections.addAll(rejectedEarlier, fs.listStatus(folder));
      }
    }
  }

  private static boolean isMark(String name) {
    return RECORD_MARKS.contains(name) || (name.startsWith(COLUMN_MARK) && !name.contains("/"));
  }

  /** The names of the files that stay in the output. */
  List<String> kept() {
    return names.stream().filter(name -> !isMark(name)).toList();
  }

  private Stream<String> rejected() {
    return names.stream().filter(name -> name.startsWith(RejectedFile.FOLDER + "/"));
  }

  boolean hasRejected() {
    return rejected().findAny().isPresent() || !rejectedEarlier.isEmpty();
  }

  /** Fails a job whose result is empty by mistake, before that replaces anything. */
  void checkNotEmpty() throws BadInputException {
    boolean anyGood = names.contains(TaskHost.GOOD_MARK);
    boolean anyWritten = names.contains(TaskHost.WRITTEN_MARK);
    if (!anyWritten && rejected().findAny().isPresent()) {
      // A reducer's rejected records are rows that its sink has refused.
      boolean refusedRows = rejected().anyMatch(name -> name.contains("-r-"));
      if (refusedRows || !(anyGood || names.contains(TaskHost.FILTERED_MARK))) {
        throw new BadInputException(
            "every record was rejected; run without --on-bad-record skip to see why");
      }
    }
    if (stage.failsIfEmpty() && !(anyGood && anyWritten)) {
      throw new BadInputException(
          "--fail-if-empty: " + (anyGood ? "no row was written" : "no record was read"));
    }
  }

  /**
   * Removes the marks from the folder that holds the files, and adds the receipts and the bad
   * records of the stage before. Each partition ends with a slash, or is empty for the top.
   */
  void complete(FileSystem fs, Path folder, Collection<String> partitions) throws IOException {
    for (String name : names) {
      if (isMark(name)) {
        fs.delete(new Path(folder, name), false);
      }
    }
    copyRejected(fs, new Path(folder, RejectedFile.folder(job, stage)));
    if (stage.writesCollection()) {
      return;
    }
    long[] sizes =
        Stream.of(fs.listStatus(folder, path -> path.getName().startsWith("part-")))
            .sorted()
            .mapToLong(FileStatus::getLen)
            .toArray();
    String[] columns =
        names.stream()
            .filter(it -> isMark(it) && !RECORD_MARKS.contains(it))
            .toArray(String[]::new);
    for (String receipt : Planner.receiptNames(stage, sizes, columns)) {
      for (String partition : partitions) {
        fs.create(new Path(folder, partition + receipt)).close();
      }
    }
    if (stage.zoneMark() != null) {
      fs.create(new Path(folder, stage.zoneMark())).close();
    }
  }

  /** Both stages may have a file of the same name, so the earlier one then gets a suffix. */
  private void copyRejected(FileSystem fs, Path folder) throws IOException {
    Configuration conf = job.getConfiguration();
    for (FileStatus file : rejectedEarlier) {
      Path copy = new Path(folder, file.getPath().getName());
      Path free = fs.exists(copy) ? copy.suffix("-earlier") : copy;
      if (!FileUtil.copy(file.getPath().getFileSystem(conf), file, fs, free, false, true, conf)) {
        throw new IOException("cannot copy " + file.getPath());
      }
    }
  }
}
