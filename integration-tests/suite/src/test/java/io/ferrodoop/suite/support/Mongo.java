package io.ferrodoop.suite.support;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.bson.Document;
import org.bson.types.ObjectId;

/** A database of a test's own, through the Java driver. */
public final class Mongo implements AutoCloseable {
  public static final String AGES = "15\t3\n17\t1\n18\t2\n";

  private final String server;
  private final MongoClient client;
  private final MongoDatabase database;

  public Mongo() {
    this(Cluster.variable("MONGODB_URI"));
  }

  public Mongo(String server) {
    this.server = server;
    client = MongoClients.create(server);
    database = client.getDatabase("t" + new ObjectId());
  }

  public MongoDatabase database() {
    return database;
  }

  public MongoDatabase admin() {
    return client.getDatabase("admin");
  }

  public String uri(String collection) {
    return server + "/" + database.getName() + "." + collection;
  }

  /** Returns the collection's URI. */
  public String insert(String collection, List<Document> documents) {
    database.getCollection(collection).insertMany(documents);
    return uri(collection);
  }

  public String sevenPeople() throws IOException {
    return insert(
        "persons",
        Files.readAllLines(Run.DATA.resolve("persons.json")).stream()
            .map(Document::parse)
            .toList());
  }

  @Override
  public void close() {
    database.drop();
    client.close();
  }
}
