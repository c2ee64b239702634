package io.ferrodoop.bench;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.CountOptions;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.InsertManyOptions;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.bson.Document;
import org.bson.RawBsonDocument;

/** A mongod, and the seeded collections in it. They last as long as its data does. */
final class Mongod {
  enum Ids {
    ASCENDING,
    RANDOM
  }

  private static final String DATABASE = "bench";
  private static final double IDLE_CPU = 0.05;

  private final String server;
  private final String options;
  private long pid;

  /** The server is a URI without a database. The programs get a member's plain URI. */
  Mongod(String server, boolean member) {
    this.server = server;
    this.options = member ? "?replicaSet=bench" : "";
  }

  private MongoClient connect() {
    return MongoClients.create(server + "/?directConnection=true");
  }

  /** Makes a new member the primary of a set of its own. */
  private void initiate(MongoClient client) throws InterruptedException {
    if (command(client, "hello").getBoolean("isreplicaset", false)) {
      client.getDatabase("admin").runCommand(new Document("replSetInitiate", new Document()));
    }
    while (!command(client, "hello").getBoolean("isWritablePrimary")) {
      Thread.sleep(100);
    }
  }

  /** The CPU seconds that the server has used. */
  double cpu() throws IOException {
    if (pid == 0) {
      try (MongoClient client = connect()) {
        pid = command(client, "serverStatus").get("pid", Number.class).longValue();
      }
    }
    return Proc.cpu(pid);
  }

  String people(int count, Ids ids) throws IOException, InterruptedException {
    String name = "people_" + ids.name().toLowerCase(Locale.ROOT) + "_" + count;
    return ensure(name, count, Documents.people(ids));
  }

  String orders(int count) throws IOException, InterruptedException {
    return ensure("orders_" + count, count, Documents.ORDERS);
  }

  String indexedOrders(int count, String field) throws IOException, InterruptedException {
    orders(count);
    try (MongoClient client = connect()) {
      client
          .getDatabase(DATABASE)
          .getCollection("orders_" + count)
          .createIndex(new Document(field, 1));
    }
    return orders(count);
  }

  String sales(int count) throws IOException, InterruptedException {
    return ensure("sales_" + count, count, Documents.SALES);
  }

  /**
   * Returns the URI of a collection once it is on disk, its documents and index are in the server's
   * cache, and the server is idle.
   */
  private String ensure(String name, int count, Documents documents)
      throws IOException, InterruptedException {
    try (MongoClient client = connect()) {
      initiate(client);
      MongoCollection<RawBsonDocument> collection =
          client.getDatabase(DATABASE).getCollection(name, RawBsonDocument.class);
      if (collection.estimatedDocumentCount() != count) {
        collection.drop();
        load(collection, count, documents);
        command(client, "fsync");
      }
      collection.countDocuments(Filters.eq("absent", -1));
      collection.countDocuments(new Document(), new CountOptions().hint(new Document("_id", 1)));
    }
    awaitIdle();
    return uri(name);
  }

  /** Drops a collection, and returns its URI once the server has nothing left to write. */
  String dropped(String name) throws IOException, InterruptedException {
    try (MongoClient client = connect()) {
      client.getDatabase(DATABASE).getCollection(name).drop();
      command(client, "fsync");
    }
    awaitIdle();
    return uri(name);
  }

  /** The server's hash of a collection's documents in the order of their ids. */
  String digest(String name, int expected) throws IOException {
    try (MongoClient client = connect()) {
      MongoDatabase database = client.getDatabase(DATABASE);
      long count = database.getCollection(name).estimatedDocumentCount();
      if (count != expected) {
        throw new IOException(uri(name) + " has " + count + " documents, and not " + expected);
      }
      return database
          .runCommand(new Document("dbHash", 1).append("collections", List.of(name)))
          .getString("md5");
    }
  }

  private String uri(String name) {
    return server + "/" + DATABASE + "." + name + options;
  }

  private static Document command(MongoClient client, String name) {
    return client.getDatabase("admin").runCommand(new Document(name, 1));
  }

  private void awaitIdle() throws IOException, InterruptedException {
    for (int seconds = 0; seconds < 300; seconds++) {
      double before = cpu();
      Thread.sleep(1000);
      if (cpu() - before <= IDLE_CPU) {
        return;
      }
    }
    throw new IOException("mongod is still busy after five minutes");
  }

  /**
   * The cores take batches in order, so that storage order stays close to that of their numbers.
   */
  private static void load(
      MongoCollection<RawBsonDocument> collection, int count, Documents documents) {
    AtomicInteger next = new AtomicInteger();
    IntStream.range(0, Runtime.getRuntime().availableProcessors())
        .parallel()
        .forEach(core -> {
          for (int from = next.getAndAdd(Documents.BATCH);
              from < count;
              from = next.getAndAdd(Documents.BATCH)) {
            collection.insertMany(
                documents.batch(from, count), new InsertManyOptions().ordered(false));
          }
        });
  }
}
