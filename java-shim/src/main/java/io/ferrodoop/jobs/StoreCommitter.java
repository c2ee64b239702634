package io.ferrodoop.jobs;

import io.ferrodoop.internal.Stage;
import io.ferrodoop.internal.mapreduce.RejectedFile;
import io.ferrodoop.internal.mapreduce.TaskManifest;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.WritableUtils;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.JobStatus;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.lib.output.FileOutputCommitter;
import org.apache.hadoop.mapreduce.lib.output.PathOutputCommitterFactory;

/**
 * For object stores. The store's own committer puts the files in the output with no copy. Only then
 * are the old files deleted and the marker written.
 *
 * <p>Files cannot be seen before that commit, so each task leaves a manifest of their names.
 */
final class StoreCommitter extends WholeCommitter implements TaskManifest {
  private final Path work;
  private final Path manifests;
  private final Path marker;
  private final Set<String> written = ConcurrentHashMap.newKeySet();
  private boolean isCommitted;

  StoreCommitter(Path out, Path work, TaskAttemptContext context) throws IOException {
    super(out, PathOutputCommitterFactory.createCommitter(out, context), context);
    this.work = work;
    manifests = new Path(work, Integer.toString(masterAttempt(context)));
    marker = new Path(out, FileOutputCommitter.SUCCEEDED_FILE_NAME);
  }

  @Override
  public void setupJob(JobContext job) throws IOException {
    super.setupJob(job);
    fs.mkdirs(manifests);
  }

  @Override
  public boolean isRecoverySupported(JobContext job) {
    return false;
  }

  @Override
  public void add(String name) {
    written.add(name);
  }

  /** A task in the master commits early, and Hadoop then asks again. */
  @Override
  public boolean needsTaskCommit(TaskAttemptContext task) {
    return !isCommitted;
  }

  @Override
  public void commitTask(TaskAttemptContext task) throws IOException {
    if (tasks.needsTaskCommit(task)) {
      super.commitTask(task);
    }
    Path manifest = new Path(manifests, task.getTaskAttemptID().getTaskID().toString());
    try (FSDataOutputStream file = fs.create(manifest)) {
      WritableUtils.writeStringArray(file, written.toArray(String[]::new));
    }
    isCommitted = true;
  }

  @Override
  TaskFiles gather(JobContext job) throws IOException {
    List<String> names = new ArrayList<>();
    for (FileStatus manifest : fs.listStatus(manifests)) {
      try (FSDataInputStream file = fs.open(manifest.getPath())) {
        Collections.addAll(names, WritableUtils.readStringArray(file));
      }
    }
    return new TaskFiles(job, names);
  }

  @Override
  void publish(JobContext job, TaskFiles files) throws IOException {
    Stage stage = Stages.of(job);
    Set<String> folders = new TreeSet<>(Set.of(""));
    Set<String> partitions = new TreeSet<>(stage.partitionDepth() == 0 ? folders : Set.of());
    for (String name : files.kept()) {
      for (int end = name.indexOf('/'); end >= 0; end = name.indexOf('/', end + 1)) {
        folders.add(name.substring(0, end + 1));
      }
      if (!name.startsWith(RejectedFile.FOLDER + "/")) {
        partitions.add(name.substring(0, name.lastIndexOf('/') + 1));
      }
    }
    Set<String> replaced = folders;
    if (stage.overwritesPartitions()) {
      replaced = new TreeSet<>(partitions);
      replaced.add(RejectedFile.folder(job, stage) + "/");
    }

    claim(job);
    Map<String, FileStatus> before = list(replaced);
    UnfinishedPartitions unfinished =
        stage.overwritesPartitions() ? new UnfinishedPartitions(fs, out, partitions) : null;
    fs.delete(marker, false);
    tasks.commitJob(job);
    Map<String, FileStatus> others = list(replaced);
    for (String name : files.kept()) {
      checkCommitted(name, before.get(name), others.remove(name));
    }
    for (Map.Entry<String, FileStatus> other : others.entrySet()) {
      Path path = other.getValue().getPath();
      if (!folders.contains(other.getKey() + "/") && !Placement.outlivesOutput(path)) {
        fs.delete(path, true);
      }
    }
    files.complete(fs, out, partitions);
    fs.delete(work, true);
    boolean isComplete = unfinished == null || unfinished.finish();
    if (isComplete && job.getConfiguration().getBoolean(Placement.MARKS_SUCCESS, true)) {
      fs.create(marker).close();
    }
  }

  /** The entries of those of the output's folders that exist, by their relative names. */
  private Map<String, FileStatus> list(Set<String> folders) throws IOException {
    Map<String, FileStatus> entries = new HashMap<>();
    for (String folder : folders) {
      try {
        for (FileStatus entry : fs.listStatus(out.suffix("/" + folder))) {
          entries.put(folder + entry.getPath().getName(), entry);
        }
      } catch (FileNotFoundException absent) {
        // It has no entries.
      }
    }
    return entries;
  }

  /** Some committers clean up the whole output, and so may drop the files of another job. */
  private void checkCommitted(String name, FileStatus before, FileStatus after) throws IOException {
    if (after == null
        || (before != null && before.getModificationTime() == after.getModificationTime())) {
      throw new IOException(
          "the store has not committed " + name + "; another job may be writing to " + out);
    }
  }

  @Override
  void discard(JobContext job) throws IOException {
    tasks.abortJob(job, JobStatus.State.FAILED);
    fs.delete(work, true);
    if (fs.exists(out) && fs.listStatus(out).length == 0) {
      fs.delete(out, false);
    }
  }
}
