package io.ferrodoop.bench;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.CountOptions;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.InsertManyOptions;
import com.mongodb.client.model.Updates;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.bson.Document;
import org.bson.RawBsonDocument;
import org.bson.conversions.Bson;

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

  /** Orders that {@link #changeOrders} may change. */
  String changingOrders(int count) throws IOException, InterruptedException {
    return ensure("changing_" + count, count, Documents.ORDERS);
  }

  /**
   * Updates random orders, deletes a tenth as many as there are changes, and adds those again with
   * new ids. No order changes twice. Returns the second at which the changes start.
   */
  long changeOrders(int count, int changes) throws InterruptedException {
    // The oplog's times have whole seconds.
    long start = Instant.now().getEpochSecond() + 1;
    Thread.sleep(1000);
    try (MongoClient client = connect()) {
      MongoCollection<Document> orders =
          client.getDatabase(DATABASE).getCollection("changing_" + count);
      int tenth = changes / 10;
      List<Object> ids = new ArrayList<>();
      Random random = new Random(start);
      try (var all =
          orders.find().projection(new Document("_id", 1)).hint(new Document("_id", 1)).cursor()) {
        for (int left = count; ids.size() < 9 * tenth; left--) {
          Object id = all.next().get("_id");
          if (random.nextInt(left) < 9 * tenth - ids.size()) {
            ids.add(id);
          }
        }
      }
      Collections.shuffle(ids, random);
      for (int from = 0; from < ids.size(); from += 900) {
        List<Object> some = ids.subList(from, Math.min(ids.size(), from + 900));
        Bson moved = Filters.in("_id", some.subList(0, some.size() / 9));
        orders.insertMany(
            orders.find(moved).projection(new Document("_id", 0)).into(new ArrayList<>()));
        orders.deleteMany(moved);
        orders.updateMany(Filters.in("_id", some), Updates.inc("items", 1));
      }
      command(client, "fsync");
    }
    return start;
  }

  /** The number of those orders, and the sum of their items. */
  String totals(int count) {
    try (MongoClient client = connect()) {
      Document sums =
          client
              .getDatabase(DATABASE)
              .getCollection("changing_" + count)
              .aggregate(
                  List.of(
                      Document.parse(
                          "{$group: {_id: 0, rows: {$sum: 1}, items: {$sum: '$items'}}}")))
              .first();
      return sums.get("rows") + " " + sums.get("items");
    }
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
