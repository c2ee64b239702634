package io.ferrodoop.suite.mongo;

import static org.assertj.core.api.Assertions.assertThat;

import io.ferrodoop.suite.support.Cluster;
import io.ferrodoop.suite.support.Folders;
import io.ferrodoop.suite.support.Mongo;
import io.ferrodoop.suite.support.Run;
import io.ferrodoop.suite.support.Spark;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.bson.Document;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The old API, Hadoop Streaming and Spark, each as the docs show it. */
class OtherApisTest {
  private final Mongo mongo = new Mongo();
  private org.apache.hadoop.fs.Path out;

  @BeforeEach
  void name() throws IOException {
    out = new org.apache.hadoop.fs.Path(Cluster.newFolder(), "out");
  }

  @AfterEach
  void close() {
    mongo.close();
  }

  @Test
  void theOldApiWithDocumentsAsKeysAndOf16MibInADefaultContainer() throws Exception {
    for (Object zip : List.of(1, 1L, 1.0, 2, 2, 2, 2, 2, 2, 2, 2, 2)) {
      mongo.insert(
          "c",
          List.of(
              new Document("address", new Document("city", "Oslo").append("zip", zip))
                  .append("pad", "x".repeat((16 << 20) - 100))));
    }
    Run.example("CountAddresses", mongo.uri("c"), out).succeeds();
    assertThat(Cluster.parts(out).get(0))
        .matches("\\{\"city\":\"Oslo\",\"zip\":1(\\.0)?}\t3\n\\{\"city\":\"Oslo\",\"zip\":2}\t9\n");
  }

  @Test
  void streaming() throws Exception {
    Path jars = Run.ROOT.resolve("integration-tests/cluster/target/hadoop");
    Path streaming =
        jars.resolve(
            Folders.names(jars).stream()
                .filter(name -> name.startsWith("hadoop-streaming"))
                .findFirst()
                .orElseThrow());
    Run.of(
            "scripts/hadoop",
            "jar",
            streaming,
            "-libjars",
            Run.JAR,
            "-D",
            "mongo.input.uri=" + mongo.sevenPeople(),
            "-D",
            "mongo.input.fields={\"_id\": 0, \"name\": 1, \"sex\": 1}",
            "-inputformat",
            "io.ferrodoop.mongo.mapred.MongoInputFormat",
            "-input",
            "unused",
            "-output",
            out,
            "-mapper",
            "grep F",
            "-numReduceTasks",
            0)
        .succeeds();
    assertThat(Cluster.parts(out))
        .containsExactly(
            "5\t{\"name\":\"Helen\",\"sex\":\"F\"}\n6\t{\"name\":\"Judy\",\"sex\":\"F\"}\n");
  }

  @ParameterizedTest
  @EnumSource
  void spark(Spark spark) throws Exception {
    assertThat(spark.run("SparkAges", mongo.sevenPeople())).isEqualTo("{15=3, 17=1, 18=2}\n");
  }
}
