package io.ferrodoop.jobs;

import io.ferrodoop.internal.Host;
import io.ferrodoop.internal.NativeWriter;
import io.ferrodoop.internal.Stage;
import io.ferrodoop.internal.mapreduce.JobSettings;
import io.ferrodoop.internal.mapreduce.LocalFailure;
import io.ferrodoop.internal.mapreduce.PairBatch;
import io.ferrodoop.internal.mapreduce.TaskHost;
import java.io.IOException;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.WritableComparator;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Partitioner;
import org.apache.hadoop.mapreduce.Reducer;

/**
 * The Hadoop side of a built-in job. Rust sorts records into blocks, and these classes carry each
 * block through the shuffle as one pair. Its key is its partition, then the key of its first row.
 */
final class BlockTasks {
  private BlockTasks() {}

  static final class Send
      extends Mapper<NullWritable, BytesWritable, BytesWritable, BytesWritable> {
    private final BytesWritable key = new BytesWritable();
    private final BytesWritable block = new BytesWritable();

    @Override
    public void run(Context context) throws IOException, InterruptedException {
      LocalFailure.watch(context.getJobID(), () -> super.run(context));
      // A task in the master has no rival attempt. Its request to commit would come before the
      // master is ready to answer, and Hadoop would then sleep for a second.
      if (TaskResources.isInMaster(context)
          && context.getOutputCommitter().needsTaskCommit(context)) {
        context.getOutputCommitter().commitTask(context);
      }
    }

    @Override
    protected void map(NullWritable none, BytesWritable batch, Context context)
        throws IOException, InterruptedException {
      PairBatch pairs = new PairBatch(batch.getBytes(), batch.getLength());
      while (pairs.hasNext()) {
        pairs.next(key, block, BytesWritable::set);
        context.write(key, block);
      }
    }
  }

  static final class Route extends Partitioner<BytesWritable, BytesWritable> {
    @Override
    public int getPartition(BytesWritable key, BytesWritable block, int reducers) {
      return WritableComparator.readInt(key.getBytes(), 0);
    }
  }

  static final class Merge extends Reducer<BytesWritable, BytesWritable, Writable, Writable> {
    @Override
    public void run(Context context) throws IOException, InterruptedException {
      LocalFailure.watch(context.getJobID(), () -> merge(context));
    }

    private void merge(Context context) throws IOException, InterruptedException {
      Stage stage = Stages.of(context);
      Host host = new TaskHost(context, stage);
      try (NativeWriter writer =
          NativeWriter.reduce(
              stage,
              TaskResources.of(context, 1),
              JobSettings.endpoints(context),
              host,
              JobSettings.partId(context))) {
        while (context.nextKeyValue()) {
          BytesWritable block = context.getCurrentValue();
          writer.write(block.getBytes(), block.getLength());
        }
        writer.finish();
      }
    }
  }
}
