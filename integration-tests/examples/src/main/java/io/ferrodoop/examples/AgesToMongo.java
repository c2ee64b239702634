package io.ferrodoop.examples;

import io.ferrodoop.io.Person;
import io.ferrodoop.mongo.BsonFileInputFormat;
import io.ferrodoop.mongo.MongoOutputFormat;
import java.io.IOException;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.lib.reduce.LongSumReducer;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/** Counts the people of each age. Arguments: a dump, and the URI of a collection for the counts. */
public final class AgesToMongo extends Configured implements Tool {
  public static final class Age extends Mapper<LongWritable, Person, IntWritable, LongWritable> {
    @Override
    protected void map(LongWritable offset, Person person, Context context)
        throws IOException, InterruptedException {
      Integer age = person.getAge();
      if (age != null) {
        context.write(new IntWritable(age), new LongWritable(1));
      }
    }
  }

  @Override
  public int run(String[] args) throws Exception {
    Job job = Job.getInstance(getConf(), "ages to MongoDB");
    job.setJarByClass(AgesToMongo.class);
    BsonFileInputFormat.setInput(job, new Path(args[0]), Person.class);
    job.setMapperClass(Age.class);
    job.setReducerClass(LongSumReducer.class);
    job.setOutputKeyClass(IntWritable.class);
    job.setOutputValueClass(LongWritable.class);
    job.getConfiguration().set("ferrodoop.mongo.mode", "replace");
    MongoOutputFormat.setOutput(job, args[1]);
    return job.waitForCompletion(true) ? 0 : 1;
  }

  public static void main(String[] args) throws Exception {
    System.exit(ToolRunner.run(new AgesToMongo(), args));
  }
}
