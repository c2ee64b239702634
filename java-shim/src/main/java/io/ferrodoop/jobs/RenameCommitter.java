package io.ferrodoop.jobs;

import io.ferrodoop.internal.Stage;
import io.ferrodoop.internal.mapreduce.Listing;
import io.ferrodoop.internal.mapreduce.RejectedFile;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.lib.output.FileOutputCommitter;

/** For HDFS and local disks: commits into a hidden folder, and renames the result into place. */
final class RenameCommitter extends WholeCommitter {
  private final Path result;

  RenameCommitter(Path out, Path result, TaskAttemptContext context) throws IOException {
    super(out, new FileOutputCommitter(result, context), context);
    this.result = result;
  }

  @Override
  public void setupJob(JobContext job) throws IOException {
    if (masterAttempt(job) > 1 && CommitMarker.COMMIT_BEGUN.isSet(job)) {
      discard(job);
    }
    super.setupJob(job);
  }

  @Override
  TaskFiles gather(JobContext job) throws IOException {
    tasks.commitJob(job);
    List<String> names = new ArrayList<>();
    for (FileStatus entry : fs.listStatus(result)) {
      names.add(entry.getPath().getName());
    }
    if (names.contains(RejectedFile.FOLDER)) {
      String folder = RejectedFile.folder(job, Stages.of(job));
      for (FileStatus file : fs.listStatus(new Path(result, folder))) {
        names.add(folder + "/" + file.getPath().getName());
      }
    }
    return new TaskFiles(job, names);
  }

  @Override
  void publish(JobContext job, TaskFiles files) throws IOException {
    Stage stage = Stages.of(job);
    List<String> partitions = new ArrayList<>();
    addPartitions("", stage.partitionDepth(), partitions);
    files.complete(fs, result, partitions);
    claim(job);
    Publisher publisher = new Publisher(fs, result, out, masterAttempt(job));
    if (stage.overwritesPartitions()) {
      publisher.publishPartitions(partitions, RejectedFile.folder(job, stage));
    } else {
      publisher.publishAll();
    }
  }

  private void addPartitions(String folder, int depth, List<String> found) throws IOException {
    if (depth == 0) {
      found.add(folder);
      return;
    }
    for (FileStatus inner : fs.listStatus(result.suffix("/" + folder))) {
      String name = inner.getPath().getName();
      if (!Listing.isHidden(name)) {
        addPartitions(folder + name + "/", depth - 1, found);
      }
    }
  }

  @Override
  void discard(JobContext job) throws IOException {
    fs.delete(result, true);
  }
}
