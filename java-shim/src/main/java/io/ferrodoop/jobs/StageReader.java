package io.ferrodoop.jobs;

import io.ferrodoop.internal.Host;
import io.ferrodoop.internal.MapTask;
import io.ferrodoop.internal.NativeReader;
import io.ferrodoop.internal.Resources;
import io.ferrodoop.internal.Settings;
import io.ferrodoop.internal.Stage;
import io.ferrodoop.internal.TaskId;
import io.ferrodoop.internal.mapreduce.JobSettings;
import io.ferrodoop.internal.mapreduce.LocalFailure;
import io.ferrodoop.internal.mapreduce.Splits;
import io.ferrodoop.internal.mapreduce.TaskHost;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.stream.IntStream;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.IOUtils;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.RecordReader;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.TaskType;

/**
 * Runs a built-in job's map. Its records are batches of blocks for the shuffle. Before those it
 * gives empty ones, because Hadoop updates a task's progress only between records.
 */
final class StageReader extends RecordReader<NullWritable, BytesWritable> {
  /** The share of its progress that a map which also sorts has made once it has read its splits. */
  private static final float READING_SHARE = 0.8f;

  private TaskAttemptContext context;
  private Stage stage;
  private Settings endpoints;
  private MapTask task;
  private int threads;
  private final Queue<List<ReaderPool.Opener>> laterPhases = new ArrayDeque<>();
  private ReaderPool reading;
  private ReaderPool running;
  private NativeReader blocks;
  private boolean more = true;

  @Override
  public void initialize(InputSplit split, TaskAttemptContext context) throws IOException {
    this.context = context;
    LocalFailure.watch(context.getJobID(), () -> start((StageSplit) split));
  }

  private void start(StageSplit split) throws IOException {
    stage = split.stage();
    endpoints = JobSettings.endpoints(context);
    Resources resources = TaskResources.of(context, split.members().size());
    threads = (int) resources.threads();
    task = new MapTask(stage, resources, new TaskHost(context, stage));
    if (stage.parts() > 0) {
      laterPhases.add(List.of(() -> task.sort(new TaskHost(context, stage))));
    }
    if (stage.reducesInMap()) {
      laterPhases.add(IntStream.range(0, stage.parts()).mapToObj(this::part).toList());
    }
    reading = new ReaderPool(split.members().stream().map(this::split).toList(), threads);
    running = reading;
  }

  private ReaderPool.Opener split(StageSplit.Member member) {
    return () -> {
      TaskId id = JobSettings.partId(context, TaskType.MAP, member.number());
      Host host = new TaskHost(context, stage, id.output());
      return task.split(endpoints, Splits.inputs(context, List.of(member.content())), host, id);
    };
  }

  private ReaderPool.Opener part(int number) {
    return () -> {
      TaskId id = JobSettings.partId(context, TaskType.REDUCE, number);
      return task.part(endpoints, new TaskHost(context, stage, id.output()), id);
    };
  }

  @Override
  public boolean nextKeyValue() throws IOException, InterruptedException {
    if (!more) {
      return false;
    } else if (blocks != null) {
      more = blocks.read();
    } else if (running.awaitProgress()) {
      return true;
    } else if (!laterPhases.isEmpty()) {
      running = new ReaderPool(laterPhases.remove(), threads);
    } else if (stage.reducers() > 0) {
      blocks = task.blocks(new TaskHost(context, stage));
    } else {
      more = false;
    }
    return true;
  }

  @Override
  public NullWritable getCurrentKey() {
    return NullWritable.get();
  }

  @Override
  public BytesWritable getCurrentValue() {
    return blocks == null
        ? new BytesWritable()
        : new BytesWritable(blocks.output(), blocks.outputLength());
  }

  @Override
  public float getProgress() {
    return more ? reading.progress() * (stage.parts() > 0 ? READING_SHARE : 1) : 1;
  }

  @Override
  public void close() {
    // The threads end first, since they use the task.
    IOUtils.closeStreams(running, blocks, task);
  }
}
