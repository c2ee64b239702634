package io.ferrodoop.jobs;

import io.ferrodoop.internal.BadInputException;
import io.ferrodoop.internal.Settings;
import io.ferrodoop.internal.Stage;
import io.ferrodoop.internal.UsageException;
import io.ferrodoop.internal.mapreduce.Listing;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsAction;
import org.apache.hadoop.mapred.FileAlreadyExistsException;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.security.AccessControlException;
import org.apache.hadoop.security.UserGroupInformation;

/** Keeps a job's output from replacing what is there, or from mixing with its input. */
final class OutputGuard {
  private OutputGuard() {}

  static boolean mayReplace(JobContext job) throws IOException {
    return mayReplace(job.getConfiguration(), Stages.of(job));
  }

  private static boolean mayReplace(Configuration conf, Stage stage) {
    return stage.overwritesPartitions() || conf.getBoolean(Settings.OVERWRITE, false);
  }

  /** On an object store a job works inside its output, so that alone does not count. */
  static boolean exists(Path out, Configuration conf) throws IOException {
    FileSystem fs = out.getFileSystem(conf);
    return fs.exists(out)
        && (new PathResolver(conf).isOnDisks(out)
            || fs.listStatus(out, entry -> !Placement.outlivesOutput(entry)).length > 0);
  }

  /**
   * Refuses a folder that exists, unless the job may replace it, and one that overlaps the input.
   */
  static void check(Path out, Stage stage, JobContext job) throws IOException {
    Configuration conf = job.getConfiguration();
    boolean exists = exists(out, conf);
    if (exists && !mayReplace(conf, stage)) {
      throw new FileAlreadyExistsException(
          "the output "
              + out
              + " exists; remove it, or pass --overwrite"
              + (stage.partitionDepth() > 0 ? " or --overwrite-partitions" : ""));
    }
    if (out.isRoot()) {
      throw new UsageException("the output cannot be the root folder");
    }
    checkWritable(out, conf);
    // The folder of the stage before may lie inside the output, and stays when that is replaced.
    if (conf.get(FileInputFormat.INPUT_DIR) == null || conf.get(TaskFiles.EARLIER_OUTPUT) != null) {
      return;
    }
    PathResolver resolver = new PathResolver(conf);
    Listing listing = new Listing(job);
    List<Path> inputs = new ArrayList<>(listing.roots());
    if (exists) {
      listing.files().forEach(file -> inputs.add(file.getPath()));
      for (Path input : inputs) {
        if (resolver.holds(out, input)) {
          throw new BadInputException(
              "the output " + out + " holds the input " + input + ", so it cannot be replaced");
        }
      }
    }
    for (Path input : listing.roots()) {
      if (!out.getName().startsWith("_") && resolver.holds(input, out)) {
        throw new UsageException(
            "the output "
                + out
                + " is inside the input, where the next job would read it as records");
      }
    }
  }

  /** Refuses an output that the user may not replace or create. */
  private static void checkWritable(Path out, Configuration conf) throws IOException {
    FileSystem fs = out.getFileSystem(conf);
    // An object store's permissions are not those that its file system shows.
    if (!new PathResolver(conf).isOnDisks(out)) {
      return;
    }
    Path folder = fs.exists(out) && fs.getFileStatus(out).isDirectory() ? out : out.getParent();
    while (!fs.exists(folder)) {
      folder = folder.getParent();
    }
    if (!mayWrite(fs, folder)) {
      String user = UserGroupInformation.getCurrentUser().getShortUserName();
      throw new AccessControlException(
          "cannot write the output " + out + ": " + user + " may not write in " + folder);
    }
  }

  private static boolean mayWrite(FileSystem fs, Path folder) throws IOException {
    Path real = fs.resolvePath(folder);
    FileSystem target = real.getFileSystem(fs.getConf());
    if (target instanceof LocalFileSystem local) {
      return Files.isWritable(local.pathToFile(real).toPath());
    }
    try {
      // A folder of the mount table itself is read-only, but its fallback may not be.
      if (!real.toUri().getScheme().equals("viewfs")) {
        target.access(real, FsAction.WRITE_EXECUTE);
      }
      return true;
    } catch (AccessControlException e) {
      return false;
    }
  }
}
