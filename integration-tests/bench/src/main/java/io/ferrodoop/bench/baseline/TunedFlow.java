package io.ferrodoop.bench.baseline;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.WritableComparator;
import org.apache.hadoop.io.WritableUtils;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Reducer;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.input.SequenceFileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.lib.output.SequenceFileOutputFormat;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/**
 * The flow jobs as a careful Java programmer would write them: bytes parsed in place, reused
 * objects and raw comparators. Arguments: {@code combiner} or {@code table} (how the maps
 * aggregate), the logs, and the output folder.
 */
public final class TunedFlow extends Configured implements Tool {
  public static final class Counts implements Writable {
    long up;
    long down;

    @Override
    public void write(DataOutput out) throws IOException {
      WritableUtils.writeVLong(out, up);
      WritableUtils.writeVLong(out, down);
    }

    @Override
    public void readFields(DataInput in) throws IOException {
      up = WritableUtils.readVLong(in);
      down = WritableUtils.readVLong(in);
    }
  }

  /** Its bytes are in rank order: the inverted total, then the phone. */
  public static final class Rank extends BytesWritable {
    static {
      WritableComparator.define(Rank.class, new BytesWritable.Comparator());
    }
  }

  public static final class Parse extends Mapper<LongWritable, Text, Text, Counts> {
    private final Text phone = new Text();
    private final Counts counts = new Counts();
    private final Line digits = new Line();
    private PhoneTable table;

    @Override
    protected void setup(Context context) {
      table =
          context.getConfiguration().getBoolean("baseline.table", false) ? new PhoneTable() : null;
    }

    @Override
    protected void map(LongWritable offset, Text text, Context context)
        throws IOException, InterruptedException {
      byte[] line = text.getBytes();
      int start = Line.tabAfter(line, 0) + 1;
      int end = Line.tabAfter(line, start);
      int status = Line.tabBefore(line, text.getLength());
      int down = Line.tabBefore(line, status);
      counts.up = Line.digits(0, line, Line.tabBefore(line, down) + 1, down);
      counts.down = Line.digits(0, line, down + 1, status);
      if (table == null) {
        phone.set(line, start, end - start);
        context.write(phone, counts);
        return;
      }
      table.add(Line.digits(1, line, start, end), counts.up, counts.down);
      if (table.isFull()) {
        cleanup(context);
      }
    }

    @Override
    protected void cleanup(Context context) throws IOException, InterruptedException {
      if (table != null) {
        table.drain((key, up, down) -> {
          counts.up = up;
          counts.down = down;
          context.write(digits.clear().append(key).into(phone, 2), counts);
        });
      }
    }
  }

  public static final class Sum extends Reducer<Text, Counts, Text, Counts> {
    private final Counts sum = new Counts();

    @Override
    protected void reduce(Text phone, Iterable<Counts> all, Context context)
        throws IOException, InterruptedException {
      sum.up = 0;
      sum.down = 0;
      for (Counts counts : all) {
        sum.up += counts.up;
        sum.down += counts.down;
      }
      context.write(phone, sum);
    }
  }

  public static final class ByRank extends Mapper<Text, Counts, Rank, Counts> {
    private final Rank rank = new Rank();

    @Override
    protected void map(Text phone, Counts counts, Context context)
        throws IOException, InterruptedException {
      rank.setSize(Long.BYTES + phone.getLength());
      ByteBuffer.wrap(rank.getBytes())
          .putLong(~(counts.up + counts.down))
          .put(phone.getBytes(), 0, phone.getLength());
      context.write(rank, counts);
    }
  }

  public static final class Print extends Reducer<Rank, Counts, Text, NullWritable> {
    private final Text text = new Text();
    private final Line line = new Line();

    @Override
    protected void reduce(Rank rank, Iterable<Counts> all, Context context)
        throws IOException, InterruptedException {
      for (Counts counts : all) {
        text.set(rank.getBytes(), Long.BYTES, rank.getLength() - Long.BYTES);
        line.start(text).append(counts.up).append(counts.down).append(counts.up + counts.down);
        context.write(line.into(text, 0), NullWritable.get());
      }
    }
  }

  @Override
  public int run(String[] args) throws Exception {
    Path sums = new Path(args[2] + "-sums");
    boolean table = args[0].equals("table");
    getConf().setBoolean("baseline.table", table);

    Job sum = Job.getInstance(getConf(), "tuned sum");
    sum.setJarByClass(TunedFlow.class);
    sum.setInputFormatClass(CombinedLines.class);
    FileInputFormat.addInputPath(sum, new Path(args[1]));
    sum.setMapperClass(Parse.class);
    if (!table) {
      sum.setCombinerClass(Sum.class);
    }
    sum.setReducerClass(Sum.class);
    sum.setNumReduceTasks(
        getConf().getInt("baseline.reducers", Runtime.getRuntime().availableProcessors()));
    sum.setOutputKeyClass(Text.class);
    sum.setOutputValueClass(Counts.class);
    sum.setOutputFormatClass(SequenceFileOutputFormat.class);
    FileOutputFormat.setOutputPath(sum, sums);

    Job sort = Job.getInstance(getConf(), "tuned sort");
    sort.setJarByClass(TunedFlow.class);
    sort.setInputFormatClass(SequenceFileInputFormat.class);
    FileInputFormat.addInputPath(sort, sums);
    FileInputFormat.setMinInputSplitSize(sort, 256 << 20);
    sort.setMapperClass(ByRank.class);
    sort.setMapOutputKeyClass(Rank.class);
    sort.setMapOutputValueClass(Counts.class);
    sort.setReducerClass(Print.class);
    FileOutputFormat.setOutputPath(sort, new Path(args[2]));

    boolean done = sum.waitForCompletion(false) && sort.waitForCompletion(false);
    sums.getFileSystem(getConf()).delete(sums, true);
    return done ? 0 : 1;
  }

  public static void main(String[] args) throws Exception {
    System.exit(ToolRunner.run(new TunedFlow(), args));
  }
}
