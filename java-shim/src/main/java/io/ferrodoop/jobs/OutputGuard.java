package io.ferrodoop.jobs;

import io.ferrodoop.internal.BadInputException;
import io.ferrodoop.internal.Settings;
import io.ferrodoop.internal.Stage;
import io.ferrodoop.internal.UsageException;
import io.ferrodoop.internal.mapreduce.Listing;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.FileAlreadyExistsException;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;

/** Keeps a job's output from replacing what is there, or from mixing with its input. */
final class OutputGuard {
  private OutputGuard() {}

  static boolean mayReplace(Configuration conf, Stage stage) {
    return stage.overwritesPartitions() || conf.getBoolean(Settings.OVERWRITE, false);
  }

  /**
   * Refuses a folder that exists, unless the job may replace it, and one that overlaps the input.
   */
  static void check(Path out, Stage stage, JobContext job) throws IOException {
    Configuration conf = job.getConfiguration();
    boolean exists = out.getFileSystem(conf).exists(out);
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
    if (conf.get(FileInputFormat.INPUT_DIR) == null) {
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
}
