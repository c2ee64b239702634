package io.ferrodoop.suite.transfer;

import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoCollection;
import io.ferrodoop.io.BsonWritable;
import io.ferrodoop.mongo.BsonFileInputFormat;
import io.ferrodoop.mongo.BsonFileOutputFormat;
import io.ferrodoop.mongo.MongoInputFormat;
import io.ferrodoop.mongo.MongoOutputFormat;
import io.ferrodoop.suite.mongo.Read;
import io.ferrodoop.suite.support.Cluster;
import io.ferrodoop.suite.support.Folders;
import io.ferrodoop.suite.support.Mongo;
import io.ferrodoop.suite.support.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.compress.GzipCodec;
import org.apache.hadoop.mapred.JobClient;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.RunningJob;
import org.apache.hadoop.mapreduce.Counters;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.lib.output.MultipleOutputs;
import org.bson.Document;
import org.bson.RawBsonDocument;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The formats in jobs of a user's own. */
class UsersJobsTest {
  @TempDir Path folder;
  private final Mongo mongo = new Mongo();
  private final MongoCollection<Document> target = mongo.database().getCollection("target");

  @AfterEach
  void close() {
    mongo.close();
  }

  private org.apache.hadoop.fs.Path path(String name) {
    return new org.apache.hadoop.fs.Path(folder.resolve(name).toUri());
  }

  private JobConf local() {
    JobConf conf = new JobConf();
    conf.set("hadoop.tmp.dir", folder.resolve("tmp").toString());
    conf.setInt("mapreduce.client.completion.pollinterval", 5);
    conf.setInt("mapreduce.client.progressmonitor.pollinterval", 5);
    conf.setInt("mapreduce.task.io.sort.mb", 1);
    conf.setOutputKeyClass(LongWritable.class);
    conf.setOutputValueClass(BsonWritable.class);
    conf.setNumReduceTasks(0);
    return conf;
  }

  /** A job whose maps get these documents, in several splits. */
  private Job over(List<RawBsonDocument> documents) throws IOException {
    Files.write(folder.resolve("in.bson"), Samples.dump(documents));
    Job job = Job.getInstance(local());
    BsonFileInputFormat.setInput(job, path("in.bson"));
    FileInputFormat.setMaxInputSplitSize(job, 3_000);
    return job;
  }

  private static Counters run(Job job) throws Exception {
    assertThat(job.waitForCompletion(false)).as("the job succeeds").isTrue();
    return job.getCounters();
  }

  @Test
  @Tag("yarn")
  void theExampleCountsADumpOnHdfsIntoACollection() throws Exception {
    List<RawBsonDocument> people =
        Samples.parse(Files.readAllLines(Run.DATA.resolve("persons.json")).toArray(String[]::new));
    var dump = Cluster.put(Cluster.newFolder().suffix("/persons.bson"), Samples.dump(people));
    target.insertOne(new Document("_id", 15).append("value", 99));
    Run.example("AgesToMongo", dump, mongo.uri("target")).succeeds();
    Write.assertHolds(
        target,
        Samples.parse(
            "{_id: 15, value: NumberLong(3)}",
            "{_id: 17, value: NumberLong(1)}",
            "{_id: 18, value: NumberLong(2)}"));
  }

  @Test
  void aCollectionThatIsWrittenBackToItselfIsUnchanged() throws Exception {
    target.insertMany(IntStream.range(0, 300).mapToObj(n -> new Document("n", n)).toList());
    List<RawBsonDocument> before = Read.raw(target).find().into(new ArrayList<>());
    Job job = Job.getInstance(local());
    MongoInputFormat.setInput(job, mongo.uri("target"));
    job.setOutputFormatClass(MongoOutputFormat.class);
    job.getConfiguration().set("mongo.output.uri", mongo.uri("target"));
    job.setNumReduceTasks(2);
    assertThat(run(job).findCounter("Ferrodoop", "RECORDS_UNCHANGED").getValue()).isEqualTo(300);
    Write.assertHolds(target, before);
  }

  @Test
  void theOldApiCopiesDocumentsWithoutIdsInSeveralTasks() throws Exception {
    Read.raw(mongo.database().getCollection("c")).insertMany(Samples.numbered(0, 300));
    JobConf job = local();
    io.ferrodoop.mongo.mapred.MongoInputFormat.setInput(job, mongo.uri("c"), BsonWritable.class);
    job.set("mongo.input.fields", "{\"_id\": 0}");
    job.set("ferrodoop.mongo.split_rows", "100");
    job.setMapperClass(OldWithoutKey.class);
    io.ferrodoop.mongo.mapred.MongoOutputFormat.setOutput(job, mongo.uri("target"));
    RunningJob done = JobClient.runJob(job);
    assertThat(done.getCounters().findCounter("Ferrodoop", "RECORDS_WRITTEN").getValue())
        .isEqualTo(300);
    Write.assertHoldsWithNewIds(target, Samples.withoutIds(0, 300));
  }

  static final class OldWithoutKey extends org.apache.hadoop.mapred.MapReduceBase
      implements org.apache.hadoop.mapred.Mapper<
          LongWritable, BsonWritable, NullWritable, BsonWritable> {
    @Override
    public void map(
        LongWritable row,
        BsonWritable document,
        org.apache.hadoop.mapred.OutputCollector<NullWritable, BsonWritable> out,
        org.apache.hadoop.mapred.Reporter reporter)
        throws IOException {
      out.collect(NullWritable.get(), document);
    }
  }

  /** Sends a third of the documents to the job's own output, and a third to each named one. */
  static final class Spread extends Mapper<LongWritable, BsonWritable, NullWritable, BsonWritable> {
    private MultipleOutputs<NullWritable, BsonWritable> outputs;

    @Override
    protected void setup(Context context) {
      outputs = new MultipleOutputs<>(context);
    }

    @Override
    protected void map(LongWritable offset, BsonWritable document, Context context)
        throws IOException, InterruptedException {
      switch (document.getInt("n") % 3) {
        case 0 -> context.write(NullWritable.get(), document);
        case 1 -> outputs.write("one", NullWritable.get(), document);
        default -> outputs.write("two", NullWritable.get(), document);
      }
    }

    @Override
    protected void cleanup(Context context) throws IOException, InterruptedException {
      outputs.close();
    }
  }

  @Test
  void severalWritersOfOneTaskGiveTheirDocumentsDifferentIds() throws Exception {
    Job job = over(Samples.withoutIds(0, 300));
    job.setMapperClass(Spread.class);
    MongoOutputFormat.setOutput(job, mongo.uri("target"));
    for (String name : List.of("one", "two")) {
      MultipleOutputs.addNamedOutput(
          job, name, MongoOutputFormat.class, NullWritable.class, BsonWritable.class);
    }
    run(job);
    Write.assertHoldsWithNewIds(target, Samples.withoutIds(0, 300));
  }

  @Test
  void namedOutputsGoToACollectionAndToDumpsBesideTheParts() throws Exception {
    List<RawBsonDocument> documents = Samples.numbered(0, 3);
    Job job = over(documents);
    job.setMapperClass(Spread.class);
    BsonFileOutputFormat.setOutput(job, path("out"));
    job.getConfiguration().set("mongo.output.uri", mongo.uri("target"));
    MultipleOutputs.addNamedOutput(
        job, "one", MongoOutputFormat.class, NullWritable.class, BsonWritable.class);
    MultipleOutputs.addNamedOutput(
        job, "two", BsonFileOutputFormat.class, NullWritable.class, BsonWritable.class);
    run(job);
    assertThat(folder.resolve("out/part-m-00000.bson"))
        .hasBinaryContent(Samples.dump(documents.subList(0, 1)));
    Write.assertHolds(target, documents.subList(1, 2));
    assertThat(folder.resolve("out/two-m-00000.bson"))
        .hasBinaryContent(Samples.dump(documents.subList(2, 3)));
  }

  @Test
  void refusedDocumentsAreSavedInTheOutputFolder() throws Exception {
    target.insertOne(new Document("_id", 7));
    Job job = over(Samples.numbered(0, 300));
    MongoOutputFormat.setOutput(job, mongo.uri("target"));
    job.getConfiguration().set("ferrodoop.on_bad_record", "skip");
    FileOutputFormat.setOutputPath(job, path("out"));
    assertThat(run(job).findCounter("Ferrodoop", "RECORDS_REJECTED").getValue()).isEqualTo(1);
    assertThat(target.countDocuments()).isEqualTo(300);
    Path rejected = folder.resolve("out/_rejected");
    assertThat(Files.readAllLines(rejected.resolve(Folders.names(rejected).get(0))))
        .singleElement()
        .asString()
        .contains("E11000", "row 7");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", ".gz"})
  void aJobWritesDumps(String ending) throws Exception {
    Job job = over(Samples.everyType());
    job.setNumReduceTasks(2);
    BsonFileOutputFormat.setOutput(job, path("out"));
    if (!ending.isEmpty()) {
      FileOutputFormat.setOutputCompressorClass(job, GzipCodec.class);
    }
    run(job);
    assertThat(Folders.names(folder.resolve("out")))
        .containsExactly("_SUCCESS", "part-r-00000.bson" + ending, "part-r-00001.bson" + ending);
    Samples.assertSame(Samples.undump(Samples.joined(folder.resolve("out"))), Samples.everyType());
  }

  @Test
  void aKeyIsTheIdInADumpToo() throws Exception {
    Job job = over(Samples.parse("{a: 1}", "{a: 2}"));
    BsonFileOutputFormat.setOutput(job, path("out"));
    run(job);
    assertThat(Samples.joined(folder.resolve("out")))
        .isEqualTo(
            Samples.dump(
                Samples.parse("{_id: NumberLong(0), a: 1}", "{_id: NumberLong(12), a: 2}")));
  }
}
