package io.ferrodoop.suite.sync;

import static org.assertj.core.api.Assertions.assertThat;

import io.ferrodoop.suite.support.OwnCluster;
import io.ferrodoop.suite.support.Spark;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.bson.Document;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A table on S3. */
@Tag("full")
class SyncObjectStoreTest extends OnReplicaSet {
  @Test
  void itNeedsACatalog(@TempDir Path folder) throws Exception {
    insertNumbers(0, 100);
    Path catalog = folder.resolve("lake.properties");
    Files.writeString(
        catalog,
        "type=jdbc\nuri=jdbc:sqlite:%s/catalog.db\nwarehouse=s3a://test/lake\n".formatted(folder));
    try (OwnCluster cluster = new OwnCluster(folder, "--s3");
        Stream<Path> jars = Files.list(Spark.THREE.jars())) {
      cluster.job("sync", uri, "s3a://test/orders").fails(2, "pass --catalog");
      Path driver = jars.filter(it -> it.toString().contains("sqlite")).findAny().orElseThrow();
      for (int run = 0; run < 2; run++) {
        update("{_id: %d}".formatted(run), "{$inc: {n: 1}}");
        cluster
            .job(
                "sync",
                "-Dmapreduce.framework.name=local",
                "-libjars",
                driver,
                "--catalog",
                catalog,
                uri,
                "shop.orders")
            .succeeds();
      }
      String latest =
          cluster.shell("alice", "fs -ls -C s3a://test/lake/shop/orders/metadata/00001-*").strip();
      List<Document> rows =
          Readers.get()
              .byPython(
                  latest,
                  "true",
                  "s3.endpoint=" + cluster.setting("fs.s3a.endpoint"),
                  "s3.region=us-east-1",
                  "s3.access-key-id=" + cluster.setting("fs.s3a.access.key"),
                  "s3.secret-access-key=" + cluster.setting("fs.s3a.secret.key"));
      assertThat(Table.sorted(rows)).isEqualTo(Table.sorted(documents()));
    }
  }
}
