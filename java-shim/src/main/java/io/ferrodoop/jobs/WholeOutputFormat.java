package io.ferrodoop.jobs;

import io.ferrodoop.internal.Stage;
import io.ferrodoop.internal.TargetCollection;
import io.ferrodoop.internal.mapreduce.JobSettings;
import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.OutputCommitter;
import org.apache.hadoop.mapreduce.RecordWriter;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.lib.output.NullOutputFormat;
import org.apache.hadoop.mapreduce.security.TokenCache;

/**
 * A built-in job's output, whose folder is whole or absent. Where Rust writes to a collection, the
 * folder is only for the bad records and the tasks' marks.
 */
final class WholeOutputFormat extends FileOutputFormat<Writable, Writable> {
  static boolean hasFolder(Stage stage) {
    return !stage.writesCollection() || stage.skips() || stage.failsIfEmpty();
  }

  /** Rust's sink writes the files. */
  @Override
  public RecordWriter<Writable, Writable> getRecordWriter(TaskAttemptContext attempt) {
    return new NullOutputFormat<Writable, Writable>().getRecordWriter(attempt);
  }

  static Path folder(JobContext job) {
    return new Path(job.getConfiguration().getRaw(OUTDIR));
  }

  @Override
  public synchronized OutputCommitter getOutputCommitter(TaskAttemptContext context)
      throws IOException {
    if (!hasFolder(Stages.of(context))) {
      return new StageCommitter(context);
    }
    return Placement.isChosen(context) ? committer(context) : new LocalJobCommitter(context);
  }

  static WholeCommitter committer(TaskAttemptContext context) throws IOException {
    return Placement.of(context) == Placement.STORE
        ? new StoreCommitter(folder(context), workFolder(context), context)
        : new RenameCommitter(folder(context), workFolder(context), context);
  }

  /** The hidden folder of a job that has been submitted. */
  static Path workFolder(JobContext job) {
    return Placement.of(job).folder(folder(job), job.getJobID());
  }

  @Override
  public void checkOutputSpecs(JobContext job) throws IOException {
    checkOutput(job, job);
    Stage stage = Stages.of(job);
    if (hasFolder(stage)) {
      Configuration conf = job.getConfiguration();
      Path out = folder(job);
      Placement.choose(out, stage, conf).set(conf, stage);
      TokenCache.obtainTokensForNamenodes(job.getCredentials(), new Path[] {out}, conf);
    }
  }

  /** Refuses the output of a job. The input that counts is that of the command's first job. */
  static void checkOutput(JobContext job, JobContext first) throws IOException {
    Stage stage = Stages.of(job);
    if (hasFolder(stage)) {
      OutputGuard.check(folder(job), stage, first);
    }
    if (stage.writesCollection()) {
      JobSettings.prepareCollection(job, stage);
      if (Stages.of(first).readsCollections() && !stage.readsCollections()) {
        TargetCollection.CHECK.apply(stage, JobSettings.all(first));
      }
    }
  }
}
