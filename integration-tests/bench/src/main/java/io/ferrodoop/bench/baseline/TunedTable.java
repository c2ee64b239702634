package io.ferrodoop.bench.baseline;

import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Reducer;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/**
 * Groups or sorts tab-separated rows by their first field, with bytes parsed in place and Text's
 * raw comparator. Grouping counts the rows and sums their second field, in the mapper's own table.
 * Arguments: {@code aggregate} or {@code sort}, the rows, and the output folder.
 */
public final class TunedTable extends Configured implements Tool {
  private static final int MOST_GROUPS = 2_000_000;

  public static final class Group extends Mapper<LongWritable, Text, Text, TunedFlow.Counts> {
    private final Map<Text, TunedFlow.Counts> groups = new HashMap<>(2 * MOST_GROUPS);
    private final Text key = new Text();

    @Override
    protected void map(LongWritable offset, Text row, Context context)
        throws IOException, InterruptedException {
      if (offset.get() == 0) {
        return;
      }
      int end = Line.tabAfter(row.getBytes(), 0);
      key.set(row.getBytes(), 0, end);
      TunedFlow.Counts counts = groups.get(key);
      if (counts == null) {
        counts = new TunedFlow.Counts();
        groups.put(new Text(key), counts);
      }
      counts.up++;
      counts.down +=
          Line.digits(0, row.getBytes(), end + 1, Line.tabAfter(row.getBytes(), end + 1));
      if (groups.size() >= MOST_GROUPS) {
        cleanup(context);
      }
    }

    @Override
    protected void cleanup(Context context) throws IOException, InterruptedException {
      for (Map.Entry<Text, TunedFlow.Counts> group : groups.entrySet()) {
        context.write(group.getKey(), group.getValue());
      }
      groups.clear();
    }
  }

  public static final class Sum extends Reducer<Text, TunedFlow.Counts, Text, NullWritable> {
    private final Line line = new Line();
    private final Text text = new Text();

    @Override
    protected void reduce(Text key, Iterable<TunedFlow.Counts> all, Context context)
        throws IOException, InterruptedException {
      long count = 0;
      long sum = 0;
      for (TunedFlow.Counts counts : all) {
        count += counts.up;
        sum += counts.down;
      }
      context.write(line.start(key).append(count).append(sum).into(text, 0), NullWritable.get());
    }
  }

  public static final class Cut extends Mapper<LongWritable, Text, Text, Text> {
    private final Text key = new Text();
    private final Text rest = new Text();

    @Override
    protected void map(LongWritable offset, Text row, Context context)
        throws IOException, InterruptedException {
      if (offset.get() > 0) {
        int end = Line.tabAfter(row.getBytes(), 0);
        key.set(row.getBytes(), 0, end);
        rest.set(row.getBytes(), end + 1, row.getLength() - end - 1);
        context.write(key, rest);
      }
    }
  }

  @Override
  public int run(String[] args) throws Exception {
    boolean sorts = args[0].equals("sort");
    Job job = Job.getInstance(getConf(), "tuned " + args[0]);
    job.setJarByClass(TunedTable.class);
    job.setInputFormatClass(CombinedLines.class);
    FileInputFormat.addInputPath(job, new Path(args[1]));
    job.setMapperClass(sorts ? Cut.class : Group.class);
    job.setReducerClass(sorts ? Reducer.class : Sum.class);
    job.setOutputKeyClass(Text.class);
    job.setMapOutputValueClass(sorts ? Text.class : TunedFlow.Counts.class);
    FileOutputFormat.setOutputPath(job, new Path(args[2]));
    return job.waitForCompletion(false) ? 0 : 1;
  }

  public static void main(String[] args) throws Exception {
    System.exit(ToolRunner.run(new TunedTable(), args));
  }
}
