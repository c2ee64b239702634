package io.ferrodoop.suite.mongo;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.mongodb.client.MongoCollection;
import io.ferrodoop.suite.support.TcpProxy;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.bson.Document;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Servers that accept {@code min}, {@code max} or {@code hint} and ignore them. */
class IgnoredBoundsTest extends Standalone {
  private TcpProxy ignoring(String options) throws IOException {
    return WireProxy.of(
        server,
        command -> {
          command.keySet().removeAll(List.of(options.split(" ", -1)));
          return null;
        });
  }

  private Read read(TcpProxy proxy, String name, String... more) throws IOException {
    Read read = new Read(uri(name).replace(server.host, proxy.host()), more);
    read.job.getConfiguration().set(ROWS, "100");
    return read;
  }

  private static void fill(MongoCollection<Document> target, Function<Integer, Object> id) {
    List<Document> documents = new ArrayList<>();
    IntStream.range(0, 500)
        .forEach(n -> documents.add(new Document("_id", id.apply(n)).append("n", n)));
    Collections.shuffle(documents, new Random(1));
    target.insertMany(documents);
  }

  @ParameterizedTest
  @ValueSource(strings = {"min", "max", "min max", "min max hint", "min max hint sort"})
  void theReadFails(String options) throws Exception {
    fill(collection, n -> n);
    try (TcpProxy proxy = ignoring(options)) {
      assertThatThrownBy(read(proxy, "c")::run)
          .hasMessageContaining("ignores a query's min, max or hint");
    }
  }

  @Test
  void idsThatTheReaderCannotCompareAreStillReadOnce() throws Exception {
    database.runCommand(Document.parse("{create: 'collated', collation: {locale: 'de'}}"));
    fill(database.getCollection("collated"), n -> (n % 2 == 0 ? "a" : "B") + n);
    fill(collection, n -> new Document("a", n).append("b", -n));
    try (TcpProxy proxy = ignoring("min max hint")) {
      for (Read read :
          List.of(
              read(proxy, "collated"),
              read(proxy, "c", "mongo.input.fields", "{\"_id.b\": 1, \"n\": 1}"))) {
        read.run().givesNumbersBelow(500);
        assertThat(read.splits).hasSize(5);
      }
    }
  }
}
