package io.ferrodoop.suite.spark;

import io.ferrodoop.suite.support.Mongo;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.Document;
import org.junit.jupiter.api.AfterEach;

/** A database for each test. */
abstract class WithMongo {
  final Mongo mongo = new Mongo();

  @AfterEach
  void drop() {
    mongo.close();
  }

  static List<Document> parse(String... documents) {
    return Stream.of(documents).map(Document::parse).toList();
  }

  String insert(String collection, String... documents) {
    // Unlike a Document, these need no setting for their UUIDs.
    List<BsonDocument> parsed = Stream.of(documents).map(BsonDocument::parse).toList();
    mongo.database().getCollection(collection, BsonDocument.class).insertMany(parsed);
    return mongo.uri(collection);
  }

  List<Document> found(String collection) {
    return mongo.database().getCollection(collection).find().into(new ArrayList<>());
  }

  void command(String command) {
    mongo.database().runCommand(Document.parse(command));
  }

  /** The commands that the server has run on the collection during the work. */
  List<Document> profile(String collection, Callable<?> work) throws Exception {
    command("{profile: 2}");
    work.call();
    command("{profile: 0}");
    List<Document> entries = found("system.profile");
    mongo.database().getCollection("system.profile").drop();
    return entries.stream().filter(it -> it.getString("ns").endsWith("." + collection)).toList();
  }
}
