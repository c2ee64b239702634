package io.ferrodoop.bench.baseline;

import com.mongodb.ConnectionString;
import com.mongodb.WriteConcern;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.InsertManyOptions;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.RecordWriter;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.lib.output.NullOutputFormat;
import org.bson.Document;

/** An ordinary OutputFormat over the Java driver, with unordered inserts in large batches. */
public final class DriverOutput extends NullOutputFormat<NullWritable, Document> {
  private static final String URI = "baseline.output";
  private static final int BATCH = 10_000;

  public static void set(Job job, String uri) {
    job.setOutputFormatClass(DriverOutput.class);
    job.getConfiguration().set(URI, uri);
  }

  @Override
  public RecordWriter<NullWritable, Document> getRecordWriter(TaskAttemptContext task) {
    ConnectionString uri = new ConnectionString(task.getConfiguration().get(URI));
    MongoClient client = MongoClients.create(uri);
    MongoCollection<Document> collection =
        client
            .getDatabase(uri.getDatabase())
            .getCollection(uri.getCollection())
            .withWriteConcern(WriteConcern.MAJORITY);
    List<Document> batch = new ArrayList<>();
    return new RecordWriter<>() {
      @Override
      public void write(NullWritable none, Document document) {
        batch.add(document);
        if (batch.size() == BATCH) {
          send();
        }
      }

      private void send() {
        if (!batch.isEmpty()) {
          collection.insertMany(batch, new InsertManyOptions().ordered(false));
          batch.clear();
        }
      }

      @Override
      public void close(TaskAttemptContext context) {
        try (client) {
          send();
        }
      }
    };
  }
}
