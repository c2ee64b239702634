package io.ferrodoop.suite.sync;

import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import io.ferrodoop.suite.mongo.Deployment;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.Document;
import org.bson.types.ObjectId;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;

/** A replica set of one member for each test class, and a collection for each test. */
abstract class OnReplicaSet {
  static Deployment deployment;
  static Deployment.Server server;

  final MongoDatabase database = server.client().getDatabase("d" + new ObjectId());
  final MongoCollection<Document> collection = database.getCollection("c");
  final String uri = "mongodb://" + server.host + "/" + collection.getNamespace();

  @BeforeAll
  static void start() throws Exception {
    deployment = new Deployment();
    server = deployment.replicaSet("set", 1).getFirst();
  }

  @AfterAll
  static void stop() {
    deployment.close();
  }

  Table table() throws IOException {
    return new Table(uri);
  }

  void insert(String... documents) {
    collection
        .withDocumentClass(BsonDocument.class)
        .insertMany(Stream.of(documents).map(BsonDocument::parse).toList());
  }

  void insertNumbers(int from, int to) {
    collection.insertMany(
        IntStream.range(from, to)
            .mapToObj(id -> new Document("_id", id).append("n", 100))
            .toList());
  }

  void update(String filter, String update) {
    collection.updateMany(BsonDocument.parse(filter), BsonDocument.parse(update));
  }

  void delete(String filter) {
    collection.deleteMany(BsonDocument.parse(filter));
  }

  List<Document> documents() {
    return collection.find().into(new ArrayList<>());
  }
}
