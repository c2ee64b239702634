package io.ferrodoop.internal.mapreduce;

import io.ferrodoop.internal.Host;
import io.ferrodoop.internal.Stage;
import io.ferrodoop.internal.UsageException;
import io.ferrodoop.io.RecordWritable;
import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.io.IOUtils;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.lib.output.SequenceFileOutputFormat;
import org.apache.hadoop.util.ReflectionUtils;

/**
 * A file of a task's output. In a stage, another thread writes each batch while Rust makes the
 * next. In a user's job it does not, because Hadoop and Spark count only the bytes that their own
 * calls write.
 */
final class PartWriter implements Host.File, Closeable {
  private static final int PIECE_BYTES = 2 << 20;

  private final FSDataOutputStream file;
  private final OutputStream stream;
  private final SequenceFile.Writer sequence;
  private final boolean async;
  private byte[] filling = new byte[0];
  private byte[] leaving = filling;
  private FutureTask<Void> writing;

  /**
   * If the stage writes SequenceFiles, it takes whole pairs. The stage is null in a user's own job.
   */
  PartWriter(
      TaskAttemptContext context,
      String name,
      TaskHost.Folder folder,
      String codecClass,
      Stage stage)
      throws IOException {
    async = stage != null;
    String[] classes = async ? stage.sequenceClasses() : new String[0];
    Configuration conf = context.getConfiguration();
    CompressionCodec codec =
        codecClass.isEmpty()
            ? null
            : (CompressionCodec) ReflectionUtils.newInstance(load(conf, codecClass), conf);
    boolean wraps = codec != null && classes.length == 0;
    file =
        new FSDataOutputStream(
            folder.open(wraps ? name + codec.getDefaultExtension() : name), null);
    try {
      stream = wraps ? codec.createOutputStream(file) : file;
      sequence =
          classes.length == 0
              ? null
              : SequenceFile.createWriter(
                  conf,
                  SequenceFile.Writer.stream(file),
                  SequenceFile.Writer.keyClass(load(conf, classes[0])),
                  SequenceFile.Writer.valueClass(load(conf, classes[1])),
                  SequenceFile.Writer.compression(
                      codec == null
                          ? SequenceFile.CompressionType.NONE
                          : SequenceFileOutputFormat.getOutputCompressionType(context),
                      codec));
    } catch (IOException | RuntimeException e) {
      IOUtils.closeStream(file);
      throw e;
    }
  }

  private static Class<?> load(Configuration conf, String name) throws UsageException {
    try {
      return Class.forName(
          name,
          true,
          name.startsWith("io.ferrodoop")
              ? PartWriter.class.getClassLoader()
              : conf.getClassLoader());
    } catch (ClassNotFoundException e) {
      throw new UsageException("the class " + name + " is missing; add its jar with -libjars");
    }
  }

  @Override
  public void write(ByteBuffer bytes) throws IOException {
    while (bytes.hasRemaining()) {
      int length = sequence == null ? Math.min(bytes.remaining(), PIECE_BYTES) : bytes.remaining();
      byte[] full = filling.length < length ? new byte[length + length / 4] : filling;
      bytes.get(full, 0, length);
      await();
      filling = leaving;
      leaving = full;
      writing = new FutureTask<>(() -> store(full, length));
      if (async) {
        UserThreads.named("ferrodoop-output").newThread(writing).start();
      } else {
        writing.run();
      }
    }
  }

  private Void store(byte[] bytes, int length) throws IOException {
    if (sequence == null) {
      stream.write(bytes, 0, length);
      return null;
    }
    Writable key = (Writable) newInstance(sequence.getKeyClass());
    RecordWritable<?> value = (RecordWritable<?>) newInstance(sequence.getValueClass());
    PairBatch pairs = new PairBatch(bytes, length);
    while (pairs.hasNext()) {
      pairs.next(key, value, RecordWritable::setBytes);
      sequence.append(key, value);
    }
    return null;
  }

  private static Object newInstance(Class<?> type) {
    return ReflectionUtils.newInstance(type, null);
  }

  private void await() throws IOException {
    try {
      if (writing != null) {
        writing.get();
      }
    } catch (ExecutionException e) {
      throw e.getCause() instanceof IOException cause ? cause : new IOException(e.getCause());
    } catch (InterruptedException e) {
      throw new InterruptedIOException("the task was interrupted");
    }
  }

  @Override
  public long finish() throws IOException {
    close();
    return file.getPos();
  }

  boolean isClosed() {
    return filling == null;
  }

  @Override
  public void close() throws IOException {
    if (filling != null) {
      filling = null;
      try (stream;
          sequence) {
        await();
      }
    }
  }
}
