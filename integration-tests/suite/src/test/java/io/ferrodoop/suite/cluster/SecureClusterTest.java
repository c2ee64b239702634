package io.ferrodoop.suite.cluster;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.ferrodoop.suite.support.Mongo;
import io.ferrodoop.suite.support.OwnCluster;
import io.ferrodoop.suite.support.Run;
import io.ferrodoop.suite.support.Traffic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.bson.Document;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Three nodes with Kerberos and a KMS, as an ordinary user. */
class SecureClusterTest {
  private static final List<Traffic> LINES = Traffic.random(7, 30_000, 9_000);
  private static final String LOCAL = "-Dmapreduce.framework.name=local";
  private static final String NOT_IN_MASTER = "-Dmapreduce.job.ubertask.enable=false";
  private static final String PASSWORD = "m4rker-pw";
  private static final String ZONE = "/zones/alice";

  @TempDir static Path folder;
  private static OwnCluster cluster;

  @BeforeAll
  static void start() throws Exception {
    cluster = new OwnCluster(folder, "--nodes 3 --secure");
    Path log = Files.write(folder.resolve("a.log"), Traffic.log(LINES));
    cluster.shell(
        "hadoop",
        "fs -mkdir -p /data " + ZONE,
        "fs -put " + log + " /data",
        "key create payroll",
        "crypto -createZone -keyName payroll -path " + ZONE,
        "ec -addPolicies -policyFile "
            + Run.ROOT
            + "/integration-tests/cluster/conf/erasure-coding.xml",
        "ec -enablePolicy -policy RS-2-1-64k",
        "ec -setPolicy -policy RS-2-1-64k -path " + ZONE,
        "dfsadmin -setQuota 1000 " + ZONE,
        "fs -touchz " + ZONE + "/old",
        "fs -chown alice " + ZONE,
        "fs -setfacl --set user::rwx,group::---,other::---,user:bob:r-x " + ZONE);
  }

  @AfterAll
  static void stop() throws IOException {
    cluster.close();
  }

  private static String cat(String path) throws Exception {
    return cluster.run("dist/ferrodoop", "cat", path).succeeds().out();
  }

  private static String protection() throws Exception {
    return cluster
        .shell(
            "hadoop",
            "crypto -listZones",
            "ec -getPolicy -path " + ZONE,
            "fs -getfacl " + ZONE,
            "fs -count -u " + ZONE)
        .replaceAll("1000 +\\d+", "quota of 1000");
  }

  /** YARN cancels the first job's tokens, so the second needs its own. */
  @Test
  void flowInTwoJobsReplacesTheContentsOfAZoneWhoseParentIsClosed() throws Exception {
    String before = protection();
    assertThat(before).contains("payroll", "RS-2-1-64k", "user:bob:r-x", "quota of 1000");

    Run run = cluster.job("flow", NOT_IN_MASTER, "--reducers", 2, "--overwrite", "/data", ZONE);

    assertThat(run.succeeds().jobs()).hasSize(2);
    String ranking = Traffic.text(Traffic.ranking(LINES));
    assertThat(protection()).isEqualTo(before);
    assertThat(cluster.shell("alice", "fs -cat " + ZONE + "/part-*")).isEqualTo(ranking);
    String part = ZONE + "/part-r-00000";
    assertThat(
            cluster.shell("hadoop", "ec -getPolicy -path " + part, "fs -cat /.reserved/raw" + part))
        .startsWith("RS-2-1-64k")
        .doesNotContain(ranking.substring(0, 11));
    assertThat(cat(ZONE)).isEqualTo(ranking);
    cluster.run("dist/ferrodoop", "check", ZONE).succeeds();
    assertThat(cluster.run("dist/ferrodoop", "ls", ZONE).out())
        .contains(".Trash/")
        .doesNotContain("old", "_ferrodoop");
  }

  private static List<String> filesWith(String text) throws IOException {
    List<String> found = new ArrayList<>();
    for (Path file : cluster.files()) {
      try {
        if (!file.toString().endsWith(".jar")
            && Files.size(file) < 16 << 20
            && Files.readString(file, ISO_8859_1).contains(text)) {
          found.add(file.getFileName().toString());
        }
      } catch (NoSuchFileException removed) {
        // The servers clean up after a job.
      }
    }
    return found;
  }

  @Test
  void ageCountLeavesItsPasswordInNoFileOrLog() throws Exception {
    String provider = "jceks://hdfs/user/alice/mongo.jceks";
    cluster.shell(
        "alice",
        "credential create mongo.input.password -value " + PASSWORD + " -provider " + provider);
    try (Mongo mongo = new Mongo(cluster.variable("MONGODB_URI"))) {
      mongo
          .database()
          .runCommand(
              Document.parse("{createUser: 'reader', pwd: '" + PASSWORD + "', roles: ['read']}"));
      Run run =
          cluster.job(
              "age-count",
              NOT_IN_MASTER,
              "-Dhadoop.security.credential.provider.path=" + provider,
              "--verbose",
              mongo.sevenPeople().replace("//", "//reader@"),
              mongo
                  .insert("others", List.of(new Document("age", 99)))
                  .replace("//", "//reader:" + PASSWORD + "@"),
              "ages");
      assertThat(run.succeeds().err()).doesNotContain(PASSWORD);
    }
    assertThat(cat("ages")).isEqualTo(Mongo.AGES + "99\t1\n");
    // Hadoop hands a container its credentials in a file, which it deletes after the job.
    assertThat(filesWith(PASSWORD)).allMatch(name -> name.endsWith("tokens"));
    Run.await("the job's containers are cleaned up", () -> filesWith(PASSWORD).isEmpty());
    assertThat(filesWith("reader:***@"))
        .as("its history on HDFS")
        .anyMatch(name -> name.startsWith("blk_"));
  }

  @Test
  void aUsersJobRuns() throws Exception {
    cluster.startExample("SumByPrefix", "/data", "prefixes").finish().succeeds();
    assertThat(cat("prefixes")).isEqualTo(String.join("", Traffic.byPrefix(Traffic.sums(LINES))));
  }

  @Test
  void anOutputInAnotherUsersFolderIsRefusedBeforeAnyJob() throws Exception {
    Run run = cluster.job("flow", "/data", "/user/bob/new/out");
    run.fails(1, "alice may not write in hdfs://", "/user/bob");
    assertThat(run.jobs()).isEmpty();
  }

  private static Path ticket(String lifetime) throws Exception {
    Path ticket = folder.resolve(lifetime + ".ticket");
    Path kdc = cluster.state.resolve("kdc");
    cluster
        .run(
            kdc.resolve("kinit"),
            "-kt",
            kdc.resolve("alice.keytab"),
            "-c",
            ticket,
            "-l",
            lifetime,
            "alice")
        .succeeds();
    return ticket;
  }

  @Test
  void noTicketOrAnExpiredOneGetsOneLine() throws Exception {
    for (Path ticket : List.of(folder.resolve("none"), ticket("1s"))) {
      Map<String, String> user = Map.of("KRB5CCNAME", ticket.toString());
      Object[] job = {"scripts/hadoop", "jar", Run.JAR, "flow", "/data", "out"};
      for (Object[] command : List.of(job, new Object[] {"dist/ferrodoop", "ls", "/data"})) {
        cluster.start(user, command).finish().fails(1, "no valid Kerberos ticket", "run kinit");
      }
    }
  }

  @Test
  @Tag("full")
  void aTicketThatExpiresBetweenTwoJobsGetsOneLine() throws Exception {
    Map<String, String> user = Map.of("KRB5CCNAME", ticket("12s").toString());
    Object[] flow = {"flow", NOT_IN_MASTER, "--reducers", 2, "/data", "late"};
    cluster
        .start(user, "scripts/hadoop", "jar", Run.JAR, flow)
        .finish()
        .fails(1, "no valid Kerberos ticket");
  }

  @Test
  @Tag("full")
  void everyOtherCommandRuns() throws Exception {
    Path people = Run.DATA.resolve("persons.json");
    cluster.shell("alice", "fs -put " + people + " people.json");
    try (Mongo mongo = new Mongo(cluster.variable("MONGODB_URI"))) {
      String uri = mongo.uri("people");
      cluster.job("import", "--on-bad-record", "skip", "people.json", uri).succeeds();
      cluster.job("export", "--format", "parquet", uri, "exported").succeeds();
      cluster.job("sort", "--by", "name", "--format", "jsonl", "exported", "sorted").succeeds();
      cluster.job("aggregate", LOCAL, "--by", "age", "--count", "sorted", "counted").succeeds();
    }
    assertThat(cat("counted")).isEqualTo("\\N\t1\n" + Mongo.AGES);
  }
}
