package io.ferrodoop.internal.mapreduce;

import io.ferrodoop.internal.Typed;
import java.io.IOException;
import java.util.List;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.RecordReader;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;

/** Files of any kind that Rust reads, as records under their offsets. */
public abstract class RecordFileFormat<V extends Typed> extends FileInputFormat<LongWritable, V> {
  private final Class<?> usual;
  private final PairBatch.Loader<V> loader;

  /** The class of the values, unless the job names one, may be null. */
  protected RecordFileFormat(Class<?> usual, PairBatch.Loader<V> loader) {
    this.usual = usual;
    this.loader = loader;
  }

  @SuppressWarnings("rawtypes")
  protected static void set(
      Job job, Class<? extends RecordFileFormat> format, Path path, Class<?> valueClass)
      throws IOException {
    job.setInputFormatClass(format);
    JobSettings.setValueClass(job.getConfiguration(), valueClass);
    setInputPaths(job, path);
  }

  @Override
  public final List<InputSplit> getSplits(JobContext job) throws IOException {
    return FileSplits.of(job);
  }

  @Override
  public final RecordReader<LongWritable, V> createRecordReader(
      InputSplit unused, TaskAttemptContext attempt) throws IOException {
    V value = JobSettings.newValue(attempt, usual);
    return TaskReader.ofRecords(value, loader);
  }
}
