package io.ferrodoop.suite.sync;

import static org.assertj.core.api.Assertions.assertThat;

import io.ferrodoop.suite.support.Run;
import io.ferrodoop.suite.support.Spark;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.bson.Document;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The table's files over many runs, and other writers. */
class SyncMaintenanceTest extends OnReplicaSet {
  @TempDir Path folder;

  @Test
  void smallAndHeavilyDeletedFilesAreRewritten() throws Exception {
    insertNumbers(0, 1000);
    Table table = table();
    table.sync();
    for (int run = 1; run <= 6; run++) {
      update(
          "{_id: {$mod: [100, %d]}}".formatted(run),
          run == 3 ? "{$set: {wide: 1, n: 5000000000}}" : "{$inc: {n: 1}}");
      assertThat(table.sync()).contains(run == 6 ? "6 files rewritten" : "0 files rewritten");
      assertThat(table.value("SELECT count(*) FROM %s.delete_files"))
          .isEqualTo(run == 6 ? "0" : "1");
    }
    delete("{_id: {$gte: 700}}");
    table.sync();
    assertThat(table.value("SELECT sum(record_count) FROM %s.files")).isEqualTo("700");
    table.has("true", documents());
  }

  private void change(int round) {
    update("{_id: {$mod: [20, %d]}}".formatted(round), "{$inc: {n: 1}}");
    delete("{_id: %d}".formatted(50 + round));
  }

  @Test
  void itGoesOnAfterCompactionExpiryAndRollback() throws Exception {
    insertNumbers(0, 100);
    update("{}", "{$set: {'zip code': 1, at: ISODate('2026-01-01T00:00:00Z')}}");
    Table table = table();
    table.sync();
    change(1);
    table.sync();
    for (String call :
        List.of(
            "rewrite_data_files(table => '%s', options => map('rewrite-all', 'true'))",
            "expire_snapshots('%s', TIMESTAMP '2100-01-01 00:00:00', 1)")) {
      table.value("CALL disk.system." + call);
    }
    assertThat(table.value("SELECT concat_ws(',', collect_list(operation)) FROM %s.snapshots"))
        .isEqualTo("replace");
    String compacted = table.value("SELECT snapshot_id FROM %s.snapshots");
    table.readers.spark.sql("ALTER TABLE " + table.name + " ALTER COLUMN n COMMENT 'mine'");
    change(2);
    table.sync();
    String earlier = table.value("SELECT max_by(snapshot_id, committed_at) FROM %s.snapshots");
    change(3);
    table.sync();
    table.value("CALL disk.system.rollback_to_snapshot('%s', " + earlier + ")");
    // This rewrites Spark's file, which has other names for its columns.
    delete("{_id: {$gte: 70}}");
    assertThat(table.sync()).doesNotContain(" 0 files rewritten");
    List<Document> rows = documents();
    rows.forEach(row -> row.put("at", "2026-01-01T00:00:00.000Z"));
    table.has("true", rows);

    table.value("CALL disk.system.rollback_to_snapshot('%s', " + compacted + ")");
    table.run().fails(1, "rolled the table back", "--reload");
    table.sync("--reload");
    table.readers.spark.sql("ALTER TABLE " + table.name + " RENAME COLUMN n TO m");
    table.run().fails(1, "another tool has changed the table's columns", "--reload");
  }

  private static void signal(String name, Run.Started run) throws Exception {
    Run.of("bash", "-c", "kill -" + name + " " + run.process().pid()).succeeds();
  }

  private static Run.Started stoppedInAQuery(Table table) throws Exception {
    String blocked =
        "{configureFailPoint: 'failCommand', mode: {times: 1}, data: {failCommands: ['find'], appName: 'ferrodoop', blockConnection: true, blockTimeMS: 1500}}";
    int before = server.admin(blocked).get("count", Number.class).intValue();
    Run.Started run = table.start(false);
    server.admin(
        "{waitForFailPoint: 'failCommand', timesEntered: %d, maxTimeMS: 60000}"
            .formatted(before + 1));
    signal("STOP", run);
    return run;
  }

  @Test
  void aFieldThatAppearsAfterALoadsScanGetsItsColumn() throws Exception {
    insertNumbers(0, 3);
    Table table = table();
    // The command runs an aggregation between its job and its look at the cluster's time.
    server.admin(
        "{configureFailPoint: 'failCommand', mode: 'alwaysOn', data: {failCommands: ['aggregate'], appName: 'ferrodoop', blockConnection: true, blockTimeMS: 2000}}");
    try {
      Run.Started load = table.start(false);
      Run.await("the job ends", () -> load.errSoFar().contains("records read"));
      update("{_id: 1}", "{$set: {late: 1}}");
      assertThat(load.finish().succeeds().err())
          .contains("1 changes")
          .doesNotContain("another writer");
    } finally {
      server.admin("{configureFailPoint: 'failCommand', mode: 'off'}");
    }
    table.has("true", documents());
  }

  @Test
  void twoAtOnceLeaveEachRowOnce() throws Exception {
    insertNumbers(0, 100);
    Table table = table();
    for (int round = 0; round < 2; round++) {
      change(round);
      // The first has read the table, and waits until the second has committed.
      Run.Started first = stoppedInAQuery(table);
      try {
        change(round + 10);
        table.sync();
      } finally {
        signal("CONT", first);
      }
      assertThat(first.finish().succeeds().err()).contains("another writer has changed the table");
      table.has("true", documents());
    }
  }

  @Test
  void aJdbcCatalogBesideAnotherIceberg() throws Exception {
    insertNumbers(0, 10);
    Path catalog = folder.resolve("lake.properties");
    Readers readers = Readers.get();
    Files.writeString(catalog, "type=jdbc\nwarehouse=w\nuri=jdbc:none:db?password=m4rker\n");
    Run refused = Run.local("sync", "--catalog", catalog, uri, "shop.orders");
    refused.fails(1, "No suitable driver");
    assertThat(refused.err()).doesNotContain("m4rker");
    Files.writeString(
        catalog,
        "type=jdbc\nuri=jdbc:sqlite:%s/catalog.db\nwarehouse=file:%s\n".formatted(folder, folder));
    try (Stream<Path> jars = Files.list(Spark.THREE.jars())) {
      List<Path> both =
          jars.filter(it -> it.toString().matches(".*/(iceberg|sqlite)[^/]*")).sorted().toList();
      for (int run = 0; run < 2; run++) {
        delete("{_id: %d}".formatted(run));
        Object[] sync = {"sync", "-libjars", both.get(1), "--catalog", catalog, uri, "shop.orders"};
        Run.start(
                java.util.Map.of("HADOOP_CONF_DIR", "", "HADOOP_CLASSPATH", both.get(0).toString()),
                "scripts/hadoop",
                "jar",
                Run.JAR,
                sync)
            .finish()
            .succeeds();
      }
    }
    for (String setting :
        List.of(
            "=org.apache.iceberg.spark.SparkCatalog",
            ".type=jdbc",
            ".uri=jdbc:sqlite:" + folder + "/catalog.db",
            ".warehouse=" + folder)) {
      readers.spark.sql("SET spark.sql.catalog.lake" + setting);
    }
    assertThat(Table.sorted(readers.bySpark("lake.shop.orders", "true")))
        .isEqualTo(Table.sorted(documents()));
  }
}
