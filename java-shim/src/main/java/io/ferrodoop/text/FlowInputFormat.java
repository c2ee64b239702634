package io.ferrodoop.text;

import io.ferrodoop.internal.NativeLibrary;
import io.ferrodoop.internal.NativeReader;
import io.ferrodoop.internal.mapreduce.FileSplits;
import io.ferrodoop.internal.mapreduce.TaskReader;
import io.ferrodoop.io.FlowBean;
import java.io.IOException;
import java.util.List;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.RecordReader;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;

/**
 * Reads traffic logs as a phone and its {@link FlowBean} for each line. Small files are combined
 * into splits. The key and value objects are reused.
 */
public final class FlowInputFormat extends FileInputFormat<Text, FlowBean> {
  @Override
  public List<InputSplit> getSplits(JobContext job) throws IOException {
    return FileSplits.of(job);
  }

  @Override
  public RecordReader<Text, FlowBean> createRecordReader(
      InputSplit split, TaskAttemptContext context) throws IOException {
    NativeLibrary.load();
    return new TaskReader<>(NativeReader::traffic, new Text(), new FlowBean(), FlowBean::setBytes);
  }
}
