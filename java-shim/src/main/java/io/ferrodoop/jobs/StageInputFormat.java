package io.ferrodoop.jobs;

import io.ferrodoop.internal.Capacity;
import io.ferrodoop.internal.Inputs;
import io.ferrodoop.internal.Planner;
import io.ferrodoop.internal.Schedule;
import io.ferrodoop.internal.Stage;
import io.ferrodoop.internal.TargetCollection;
import io.ferrodoop.internal.mapreduce.ContainerOptions;
import io.ferrodoop.internal.mapreduce.FileSplits;
import io.ferrodoop.internal.mapreduce.JobSettings;
import io.ferrodoop.internal.mapreduce.Splits;
import io.ferrodoop.mongo.MongoSplit;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.LongStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.mapreduce.InputFormat;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.RecordReader;
import org.apache.hadoop.mapreduce.TaskAttemptContext;

/** The input of a built-in job. At submission, it has Rust fit the job's tasks to the cluster. */
final class StageInputFormat extends InputFormat<NullWritable, BytesWritable> {
  @Override
  public List<InputSplit> getSplits(JobContext job) throws IOException, InterruptedException {
    List<StageSplit> maps = plan(job);
    Stages.markSetUp(job);
    StageCommitter.apply(TargetCollection.SET_UP, job);
    return List.copyOf(maps);
  }

  /** Completes the job's stage, and returns its maps. It changes nothing outside the job. */
  static List<StageSplit> plan(JobContext job) throws IOException, InterruptedException {
    Configuration conf = job.getConfiguration();
    Stage planned = EarlierOutput.fit(Stages.of(job), WholeOutputFormat.folder(job), conf);
    Capacity capacity = Capacities.of(conf, planned);
    List<InputSplit> splits =
        planned.readsCollections()
            ? Splits.ofCollections(job, planned)
            : FileSplits.of(job, planned, Capacities.coresToFill(capacity));
    Schedule schedule = schedule(job, planned, splits, capacity);
    Stage stage =
        Planner.sampled(
            Planner.stage(schedule.plan()), JobSettings.endpoints(job), Splits.inputs(job, splits));
    Stages.set(job, stage);
    Tuning.apply(conf, schedule);
    ContainerOptions.addForStage(conf);

    Map<Long, StageSplit> maps = new TreeMap<>();
    for (int split = 0; split < splits.size(); split++) {
      maps.computeIfAbsent(schedule.maps()[split], map -> new StageSplit(stage))
          .members()
          .add(new StageSplit.Member(split, splits.get(split)));
    }
    return List.copyOf(maps.values());
  }

  private static Schedule schedule(
      JobContext job, Stage stage, List<InputSplit> splits, Capacity capacity)
      throws IOException, InterruptedException {
    List<Inputs.Chunk> chunks = new ArrayList<>();
    LongStream.Builder owners = LongStream.builder();
    Map<String, Long> numbers = new HashMap<>();
    long[] hosts = new long[splits.size()];
    for (int index = 0; index < hosts.length; index++) {
      InputSplit split = splits.get(index);
      for (Inputs.Chunk chunk :
          split instanceof MongoSplit
              ? List.of(new Inputs.Chunk("", 0, split.getLength(), null))
              : Splits.chunks(split)) {
        chunks.add(chunk);
        owners.add(index);
      }
      String[] names = split.getLocations();
      hosts[index] =
          numbers.computeIfAbsent(names.length == 0 ? "" : names[0], name -> (long) numbers.size());
    }
    Inputs all = new Inputs(job.getConfiguration(), chunks);
    return Planner.schedule(stage, all, owners.build().toArray(), hosts, capacity);
  }

  @Override
  public RecordReader<NullWritable, BytesWritable> createRecordReader(
      InputSplit split, TaskAttemptContext context) {
    return new StageReader();
  }
}
