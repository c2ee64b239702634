package io.ferrodoop.examples;

import io.ferrodoop.io.BsonBuilder;
import io.ferrodoop.io.BsonField;
import io.ferrodoop.io.BsonValue;
import io.ferrodoop.io.BsonWritable;
import io.ferrodoop.mongo.BsonFileInputFormat;
import io.ferrodoop.mongo.BsonFileOutputFormat;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/**
 * Gives each order lines with amounts, and a list of its labels. Arguments: a dump, and a folder.
 */
public final class ReshapeOrders extends Configured implements Tool {
  public static final class Reshape
      extends Mapper<LongWritable, BsonWritable, NullWritable, BsonWritable> {
    @Override
    protected void map(LongWritable offset, BsonWritable order, Context context)
        throws IOException, InterruptedException {
      List<BsonWritable> lines = new ArrayList<>();
      for (BsonValue element : order.getArray("items")) {
        BsonWritable item = element.asDocument();
        BigDecimal amount = item.getDecimal("price").multiply(item.getDecimal("qty"));
        lines.add(BsonWritable.builder().put("sku", item.get("sku")).put("amount", amount).build());
      }
      List<String> labels = new ArrayList<>();
      for (BsonField label : order.getDocument("labels").fields()) {
        if (label.value().asBoolean()) {
          labels.add(label.name());
        }
      }
      BsonBuilder reshaped = order.toBuilder().remove("card").remove("items");
      context.write(NullWritable.get(), reshaped.put("labels", labels).put("lines", lines).build());
    }
  }

  @Override
  public int run(String[] args) throws Exception {
    Job job = Job.getInstance(getConf(), "reshape orders");
    job.setJarByClass(ReshapeOrders.class);
    BsonFileInputFormat.setInput(job, new Path(args[0]));
    job.setMapperClass(Reshape.class);
    job.setNumReduceTasks(0);
    BsonFileOutputFormat.setOutput(job, new Path(args[1]));
    return job.waitForCompletion(true) ? 0 : 1;
  }

  public static void main(String[] args) throws Exception {
    System.exit(ToolRunner.run(new ReshapeOrders(), args));
  }
}
