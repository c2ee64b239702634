package io.ferrodoop.bench.users;

import io.ferrodoop.bench.baseline.CombinedLines;
import io.ferrodoop.bench.baseline.DriverOutput;
import io.ferrodoop.io.FlowBean;
import io.ferrodoop.mongo.MongoOutputFormat;
import java.io.IOException;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;
import org.bson.Document;

/**
 * A user's job that writes a document for each line of traffic logs. Arguments: {@code ferrodoop}
 * or {@code driver}, the logs, and the collection's URI.
 */
public final class InsertJob extends Configured implements Tool {
  abstract static class Parse<K, V> extends Mapper<LongWritable, Text, K, V> {
    abstract void write(long stamp, long up, long down, Context context)
        throws IOException, InterruptedException;

    @Override
    protected void map(LongWritable offset, Text line, Context context)
        throws IOException, InterruptedException {
      String[] cells = line.toString().split("\t", -1);
      write(Long.parseLong(cells[0]), Long.parseLong(cells[8]), Long.parseLong(cells[9]), context);
    }
  }

  public static final class ToBean extends Parse<LongWritable, FlowBean> {
    private final LongWritable id = new LongWritable();
    private final FlowBean flow = new FlowBean();

    @Override
    void write(long stamp, long up, long down, Context context)
        throws IOException, InterruptedException {
      id.set(stamp);
      flow.set(up, down);
      context.write(id, flow);
    }
  }

  public static final class ToDocument extends Parse<NullWritable, Document> {
    @Override
    void write(long stamp, long up, long down, Context context)
        throws IOException, InterruptedException {
      context.write(
          NullWritable.get(),
          new Document("_id", stamp)
              .append("up", up)
              .append("down", down)
              .append("total", up + down));
    }
  }

  @Override
  public int run(String[] args) throws Exception {
    Job job = Job.getInstance(getConf(), "insert with " + args[0]);
    job.setInputFormatClass(CombinedLines.class);
    FileInputFormat.addInputPath(job, new Path(args[1]));
    job.setNumReduceTasks(0);
    if (args[0].equals("ferrodoop")) {
      job.setMapperClass(ToBean.class);
      MongoOutputFormat.setOutput(job, args[2]);
    } else {
      job.setMapperClass(ToDocument.class);
      DriverOutput.set(job, args[2]);
    }
    return job.waitForCompletion(false) ? 0 : 1;
  }

  public static void main(String[] args) throws Exception {
    System.exit(ToolRunner.run(new InsertJob(), args));
  }
}
