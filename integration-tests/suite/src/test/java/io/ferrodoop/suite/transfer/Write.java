package io.ferrodoop.suite.transfer;

import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.Projections;
import io.ferrodoop.io.BsonWritable;
import io.ferrodoop.mongo.MongoOutputFormat;
import io.ferrodoop.suite.mongo.Read;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.Counter;
import org.apache.hadoop.mapreduce.Counters;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.JobID;
import org.apache.hadoop.mapreduce.OutputCommitter;
import org.apache.hadoop.mapreduce.RecordWriter;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.TaskID;
import org.apache.hadoop.mapreduce.TaskType;
import org.apache.hadoop.mapreduce.task.TaskAttemptContextImpl;
import org.bson.RawBsonDocument;
import org.bson.types.ObjectId;

/** A job that writes through the output format, with its attempts made by hand in this JVM. */
public final class Write {
  public static final String MODE = "ferrodoop.mongo.mode";
  public static final String KEY = "ferrodoop.mongo.key";
  public static final String BATCH = "mongo.output.batch.size";

  public final Job job = Job.getInstance();
  private final Counters counters = new Counters();
  private final List<Long> signsOfLife = Collections.synchronizedList(new ArrayList<>());

  public Write(String uri, String... settings) throws Exception {
    MongoOutputFormat.setOutput(job, uri);
    for (int i = 0; i < settings.length; i += 2) {
      job.getConfiguration().set(settings[i], settings[i + 1]);
    }
    job.setJobID(new JobID(new ObjectId().toString(), 1));
    new MongoOutputFormat<>().checkOutputSpecs(job);
  }

  /** One try at a task. */
  public final class Attempt {
    private final TaskAttemptContext context;
    private final OutputCommitter committer;
    private final RecordWriter<Object, Object> writer;

    private Attempt(TaskAttemptID id) throws Exception {
      context =
          new TaskAttemptContextImpl(new JobConf(job.getConfiguration()), id) {
            @Override
            public Counter getCounter(String group, String name) {
              return counters.findCounter(group, name);
            }

            @Override
            public void progress() {
              signsOfLife.add(System.nanoTime());
            }
          };
      MongoOutputFormat<Object, Object> format = new MongoOutputFormat<>();
      committer = format.getOutputCommitter(context);
      committer.setupTask(context);
      writer = format.getRecordWriter(context);
    }

    Attempt write(Object key, Object value) throws Exception {
      writer.write(key, value);
      return this;
    }

    public Attempt write(List<RawBsonDocument> documents) throws Exception {
      for (RawBsonDocument document : documents) {
        write(NullWritable.get(), new BsonWritable(Samples.dump(List.of(document))));
      }
      return this;
    }

    public Write commit() throws Exception {
      writer.close(context);
      if (committer.needsTaskCommit(context)) {
        committer.commitTask(context);
      }
      return Write.this;
    }

    /** Ends as a task does whose Mapper throws: Hadoop closes the writer all the same. */
    public void fail() throws Exception {
      writer.close(context);
      committer.abortTask(context);
    }
  }

  public Attempt attempt(int task, int number) throws Exception {
    return new Attempt(new TaskAttemptID(new TaskID(job.getJobID(), TaskType.MAP, task), number));
  }

  /** Writes them in one task that succeeds at once. */
  public Write all(List<RawBsonDocument> documents) throws Exception {
    signsOfLife.add(System.nanoTime());
    attempt(0, 0).write(documents).commit();
    signsOfLife.add(System.nanoTime());
    return this;
  }

  public long counter(String name) {
    return counters.findCounter("Ferrodoop", name).getValue();
  }

  /** The longest time for which {@link #all} reported no progress. */
  Duration longestSilence() {
    return Duration.ofNanos(
        IntStream.range(1, signsOfLife.size())
            .mapToLong(i -> signsOfLife.get(i) - signsOfLife.get(i - 1))
            .max()
            .orElseThrow());
  }

  public static <T> Future<T> inBackground(Callable<T> work) {
    FutureTask<T> task = new FutureTask<>(work);
    new Thread(task).start();
    return task;
  }

  /** The collection has the same bytes, each as often, and nothing else. */
  public static void assertHolds(
      MongoCollection<?> collection, Iterable<RawBsonDocument> expected) {
    Samples.assertSame(Read.raw(collection).find(), expected);
  }

  /** The same but for the ids, which are ObjectIds that all differ. */
  public static void assertHoldsWithNewIds(
      MongoCollection<?> collection, List<RawBsonDocument> expected) {
    Samples.assertSame(Read.raw(collection).find().projection(Projections.excludeId()), expected);
    assertThat(collection.distinct("_id", ObjectId.class).into(new ArrayList<>()).size())
        .isEqualTo(expected.size());
  }
}
