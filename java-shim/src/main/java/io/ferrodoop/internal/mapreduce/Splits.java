package io.ferrodoop.internal.mapreduce;

import io.ferrodoop.internal.FileVersion;
import io.ferrodoop.internal.Inputs;
import io.ferrodoop.internal.Planner;
import io.ferrodoop.internal.Stage;
import io.ferrodoop.mongo.MongoSplit;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.lib.input.CombineFileSplit;

/** The splits of collections, and the content of any splits. */
public final class Splits {
  private Splits() {}

  /** The stage is null in a user's own job. */
  public static List<InputSplit> ofCollections(JobContext job, Stage stage) throws IOException {
    Secrets.hideAll(job);
    if (stage == null) {
      ContainerOptions.addTo(job.getConfiguration());
    }
    DataInputStream planned =
        new DataInputStream(
            new ByteArrayInputStream(Planner.mongoSplits(stage, JobSettings.all(job))));
    List<InputSplit> splits = new ArrayList<>();
    while (planned.available() > 0) {
      MongoSplit split = new MongoSplit();
      split.readFields(planned);
      splits.add(split);
    }
    return splits;
  }

  public static Inputs inputs(JobContext job, List<InputSplit> splits) {
    List<Inputs.Chunk> chunks = new ArrayList<>();
    List<byte[]> ranges = new ArrayList<>();
    for (InputSplit split : splits) {
      if (split instanceof MongoSplit range) {
        ranges.add(range.description());
      } else {
        chunks.addAll(chunks(split));
      }
    }
    return new Inputs(job.getConfiguration(), chunks, ranges.toArray(new byte[0][]));
  }

  /** The content of a split of files. */
  public static List<Inputs.Chunk> chunks(InputSplit split) {
    CombineFileSplit files = (CombineFileSplit) split;
    List<Inputs.Chunk> chunks = new ArrayList<>();
    for (int i = 0; i < files.getNumPaths(); i++) {
      FileVersion version = files instanceof VersionedSplit known ? known.version(i) : null;
      chunks.add(
          new Inputs.Chunk(
              files.getPath(i).toString(), files.getOffset(i), files.getLength(i), version));
    }
    return chunks;
  }
}
