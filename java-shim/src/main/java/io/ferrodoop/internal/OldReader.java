package io.ferrodoop.internal;

import java.io.IOException;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.RecordReader;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.mapreduce.StatusReporter;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.task.TaskAttemptContextImpl;
import org.apache.hadoop.util.Progressable;
import org.apache.hadoop.util.ReflectionUtils;

/** A reader in Hadoop's old API, which fills the objects that its caller gives it. */
public final class OldReader<K extends Writable, V> implements RecordReader<K, V> {
  private final TaskReader<K, V> reader;
  private long position;

  public OldReader(TaskReader<K, V> reader) {
    this.reader = reader;
  }

  /** In a task, the old API's reporter is also the new one's. */
  public static TaskAttemptContext context(JobConf job, Progressable reporter) {
    String attempt = job.get(MRJobConfig.TASK_ATTEMPT_ID);
    TaskAttemptID id = attempt == null ? new TaskAttemptID() : TaskAttemptID.forName(attempt);
    return reporter instanceof StatusReporter
        ? new TaskAttemptContextImpl(job, id, (StatusReporter) reporter)
        : new TaskAttemptContextImpl(job, id) {
          @Override
          public void progress() {
            if (reporter != null) {
              reporter.progress();
            }
          }
        };
  }

  @Override
  public boolean next(K key, V value) throws IOException {
    boolean found = reader.next(key, value);
    position += found ? 1 : 0;
    return found;
  }

  @Override
  public K createKey() {
    return ReflectionUtils.newInstance(ReflectionUtils.getClass(reader.getCurrentKey()), null);
  }

  @Override
  public V createValue() {
    return ReflectionUtils.newInstance(ReflectionUtils.getClass(reader.getCurrentValue()), null);
  }

  @Override
  public long getPos() {
    return position;
  }

  @Override
  public float getProgress() {
    return reader.getProgress();
  }

  @Override
  public void close() throws IOException {
    reader.close();
  }
}
