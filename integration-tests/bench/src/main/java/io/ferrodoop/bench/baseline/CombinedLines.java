package io.ferrodoop.bench.baseline;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.compress.CompressionCodecFactory;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.lib.input.CombineTextInputFormat;

/**
 * Hadoop's combined text input, without the process and the codec factory that it makes per file.
 */
public final class CombinedLines extends CombineTextInputFormat {
  private CompressionCodecFactory codecs;

  @Override
  protected List<FileStatus> listStatus(JobContext job) throws IOException {
    Path folder = getInputPaths(job)[0];
    codecs = new CompressionCodecFactory(job.getConfiguration());
    return Arrays.asList(
        folder
            .getFileSystem(job.getConfiguration())
            .listStatus(folder, path -> !path.getName().startsWith("_")));
  }

  @Override
  public List<InputSplit> getSplits(JobContext job) throws IOException {
    setMaxSplitSize(job.getConfiguration().getLong(SPLIT_MAXSIZE, 256 << 20));
    return super.getSplits(job);
  }

  @Override
  protected boolean isSplitable(JobContext job, Path file) {
    return codecs.getCodec(file) == null;
  }
}
