package io.ferrodoop.bench.baseline;

import com.mongodb.ConnectionString;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCursor;
import com.mongodb.client.model.changestream.FullDocument;
import org.bson.BsonTimestamp;
import org.bson.RawBsonDocument;

/**
 * Reads a change stream with the Java driver, and decodes nothing. Arguments: the collection's URI,
 * the second at which to start, the number of events, and the value of {@code fullDocument}.
 */
public final class DrainChanges {
  private DrainChanges() {}

  public static void main(String[] args) {
    ConnectionString uri = new ConnectionString(args[0]);
    try (MongoClient client = MongoClients.create(uri);
        MongoCursor<RawBsonDocument> events =
            client
                .getDatabase(uri.getDatabase())
                .getCollection(uri.getCollection())
                .watch()
                .startAtOperationTime(new BsonTimestamp(Integer.parseInt(args[1]), 0))
                .fullDocument(FullDocument.fromString(args[3]))
                .batchSize(16_384)
                .withDocumentClass(RawBsonDocument.class)
                .cursor()) {
      for (long left = Long.parseLong(args[2]); left > 0; left--) {
        events.next();
      }
    }
  }
}
