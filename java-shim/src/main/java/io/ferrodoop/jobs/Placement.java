package io.ferrodoop.jobs;

import io.ferrodoop.internal.Settings;
import io.ferrodoop.internal.Stage;
import java.io.IOException;
import java.util.List;
import java.util.UUID;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.lib.output.FileOutputCommitter;
import org.apache.hadoop.mapreduce.lib.output.FileOutputCommitterFactory;
import org.apache.hadoop.mapreduce.lib.output.PathOutputCommitterFactory;

/** Where a job's files wait until they are its output. It is chosen once, at submission. */
enum Placement {
  /** In a folder beside the output, which then takes its name. */
  BESIDE,

  /**
   * In a folder inside the output, where they get its encryption and policies. This is for an
   * output that a new folder could not, or should not, replace, and for a store with no committer.
   */
  INSIDE,

  /** With the committer of an object store, where a rename would be a copy. */
  STORE;

  /** Whether to write {@code _SUCCESS}, which a store's own committer must not. */
  static final String MARKS_SUCCESS = Settings.INTERNAL + "marks_success";

  private static final String S3A_COMMITTER = "fs.s3a.committer.name";
  private static final String KEY = Settings.INTERNAL + "placement";

  /** Jobs that read the folder pass over a name that starts like this. */
  private static final String WORK = "_ferrodoop-";

  static Placement choose(Path out, Stage stage, Configuration conf) throws IOException {
    FileSystem fs = out.getFileSystem(conf);
    if (!new PathResolver(conf).isOnDisks(out)) {
      return hasOwnCommitter(out, conf) ? STORE : INSIDE;
    }
    return !isFolder(fs, out) || isLikeNew(fs, out, !stage.overwritesPartitions())
        ? BESIDE
        : INSIDE;
  }

  /** Hadoop's plain committer would mix the files of all jobs that write to one folder. */
  private static boolean hasOwnCommitter(Path out, Configuration conf) {
    boolean isPlainS3a =
        out.toUri().getScheme().equals("s3a")
            && !Settings.isDefault(conf, S3A_COMMITTER)
            && List.of("", "file").contains(conf.getTrimmed(S3A_COMMITTER, ""));
    return !isPlainS3a
        && !(PathOutputCommitterFactory.getCommitterFactory(out, conf)
            instanceof FileOutputCommitterFactory);
  }

  private static boolean isFolder(FileSystem fs, Path path) throws IOException {
    return fs.exists(path) && fs.getFileStatus(path).isDirectory();
  }

  /** Whether the user can make a folder beside this one, and it is then the same in all else. */
  private static boolean isLikeNew(FileSystem fs, Path folder, boolean withSubfolders) {
    Path probe = BESIDE.folder(folder, UUID.randomUUID());
    try {
      if (!fs.mkdirs(probe)) {
        return false;
      }
      try {
        // A mount point of ViewFS lies elsewhere than its neighbours.
        if (!fs.resolvePath(folder).getParent().equals(fs.resolvePath(probe).getParent())) {
          return false;
        }
        FolderAttributes fresh = FolderAttributes.of(fs, probe);
        return fresh.match(fs, folder) && (!withSubfolders || fresh.matchBelow(fs, folder));
      } finally {
        fs.delete(probe, false);
      }
    } catch (IOException e) {
      return false;
    }
  }

  /** A new path for what one stage passes to the next. It is protected as the output is. */
  static Path scratch(Path out, Stage stage, Configuration conf) throws IOException {
    return choose(out, stage, conf).folder(out, UUID.randomUUID());
  }

  /** The hidden folder that has this id. */
  Path folder(Path out, Object id) {
    return new Path(this == BESIDE ? out.getParent() : out, WORK + id);
  }

  /**
   * Whether an entry of the output stays when that is replaced. It may be the work of this job or
   * of another, or an encryption zone's trash.
   */
  static boolean outlivesOutput(Path entry) {
    String name = entry.getName();
    return name.startsWith(WORK)
        || name.startsWith("__magic")
        || name.equals("_temporary")
        || name.equals(".Trash");
  }

  void set(Configuration conf, Stage stage) {
    conf.setEnum(KEY, this);
    if (this == STORE) {
      String marker = FileOutputCommitter.SUCCESSFUL_JOB_OUTPUT_DIR_MARKER;
      conf.setIfUnset(MARKS_SUCCESS, conf.get(marker, "true"));
      conf.setBoolean(marker, false);
      // S3A's default committer renames.
      Tuning.prefer(conf, S3A_COMMITTER, "magic");
      // If the site prefers a staging committer, that must neither rename nor delete our files.
      conf.setBoolean("fs.s3a.committer.staging.unique-filenames", false);
      conf.set("fs.s3a.committer.staging.conflict-mode", "append");
      if (stage.overwritesPartitions()) {
        // Other jobs may be writing other partitions.
        Tuning.prefer(conf, "fs.s3a.committer.abort.pending.uploads", false);
      }
    }
  }

  static boolean isChosen(JobContext job) {
    return job.getConfiguration().get(KEY) != null;
  }

  static Placement of(JobContext job) {
    return job.getConfiguration().getEnum(KEY, BESIDE);
  }
}
