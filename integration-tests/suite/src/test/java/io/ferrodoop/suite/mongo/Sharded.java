package io.ferrodoop.suite.mongo;

import com.mongodb.client.MongoCollection;
import java.util.List;
import org.bson.Document;
import org.bson.types.ObjectId;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;

/** Two shards behind mongos for each test class. The first has a secondary. */
@Tag("mongodb")
abstract class Sharded {
  static Deployment deployment;
  static Deployment.Server mongos;
  static List<Deployment.Server> first;
  static List<Deployment.Server> second;

  final MongoCollection<Document> collection =
      mongos.client().getDatabase("test").getCollection("c" + new ObjectId());

  @BeforeAll
  static void start() throws Exception {
    deployment = new Deployment();
    Deployment.Shards shards = deployment.shards();
    mongos = shards.mongos();
    first = shards.first();
    second = shards.second();
  }

  @AfterAll
  static void stop() {
    deployment.close();
  }

  @AfterEach
  void mend() {
    mongos.admin("{configureFailPoint: 'failCommand', mode: 'off'}");
  }

  String uri(String options) {
    return "mongodb://" + mongos.host + "/" + collection.getNamespace() + options;
  }

  void shard(String key) {
    mongos.admin(
        "{shardCollection: '%s', key: %s, collation: {locale: 'simple'}}"
            .formatted(collection.getNamespace(), key));
  }

  void shard(String key, String moved) {
    shard(key);
    if (moved != null) {
      moveFrom(moved);
    }
  }

  /** Moves all from this key on to the second shard. */
  void moveFrom(String key) {
    mongos.admin("{split: '%s', middle: %s}".formatted(collection.getNamespace(), key));
    mongos.admin("{moveChunk: '%s', find: %s, to: 'b'}".formatted(collection.getNamespace(), key));
  }
}
