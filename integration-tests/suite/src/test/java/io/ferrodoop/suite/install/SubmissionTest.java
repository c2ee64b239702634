package io.ferrodoop.suite.install;

import static org.assertj.core.api.Assertions.assertThat;

import io.ferrodoop.suite.support.Cluster;
import io.ferrodoop.suite.support.Mongo;
import io.ferrodoop.suite.support.Run;
import io.ferrodoop.suite.support.Traffic;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.stream.Stream;
import org.apache.hadoop.fs.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The ways in which our classes reach a task on YARN. scripts/compat tries more Hadoops. */
class SubmissionTest {
  private static final String EXAMPLES = "integration-tests/examples/target/";
  private static final String ISOLATED = "-Dmapreduce.job.classloader=true";
  private static final String UBER = "-Dmapreduce.job.ubertask.enable=true";
  private static final String NAMES = "15\tHelen,Judy,zhangsan\n17\ttom\n18\twangwu,xiaoer\n";

  private Path out;

  @BeforeEach
  void nameOutput() throws IOException {
    out = new Path(Cluster.newFolder(), "out");
  }

  /** How many of the job's containers say that they have made a class loader for it. */
  private static long isolatedContainers(String job) throws IOException {
    java.nio.file.Path yarn =
        java.nio.file.Path.of(Cluster.variable("HADOOP_CONF_DIR")).resolveSibling("yarn");
    String logs = "glob:**/" + job.replace("job", "application") + "/*/syslog";
    long count = 0;
    try (Stream<java.nio.file.Path> files = Files.walk(yarn)) {
      for (var log : files.filter(yarn.getFileSystem().getPathMatcher(logs)::matches).toList()) {
        count += Files.readString(log).contains("Creating job classloader") ? 1 : 0;
      }
    }
    return count;
  }

  @Test
  @Tag("full")
  void withAClassLoaderForTheJob() throws Exception {
    try (Mongo mongo = new Mongo()) {
      Run run =
          Run.yarn("age-count", ISOLATED, "--split-rows", 3, mongo.sevenPeople(), out).succeeds();
      assertThat(isolatedContainers(run.jobs().get(0))).isGreaterThanOrEqualTo(3);
    }
    assertThat(Cluster.parts(out)).containsExactly(Mongo.AGES);
  }

  @Test
  @Tag("full")
  void inUberModeWhereThreeMapsShareOneJvm() throws Exception {
    try (Mongo mongo = new Mongo()) {
      Run run = Run.yarn("age-count", UBER, "--split-rows", 2, mongo.sevenPeople(), out).succeeds();
      assertThat(Cluster.job(run.jobs().get(0)).isUber()).isTrue();
    }
    assertThat(Cluster.parts(out)).containsExactly(Mongo.AGES);
  }

  @Test
  @Tag("full")
  void flowInTheMasterWithAClassLoaderForTheJob() throws Exception {
    List<Traffic> lines = Traffic.random(3, 2_000, 300);
    Path log = Cluster.put(new Path(out.getParent(), "a.log"), Traffic.log(lines));
    Run run = Run.yarn("flow", ISOLATED, log, out).succeeds();
    assertThat(Cluster.parts(out)).containsExactly(Traffic.text(Traffic.ranking(lines)));
    assertThat(run.jobs()).hasSize(1);
    assertThat(Cluster.job(run.jobs().get(0)).isUber()).isTrue();
    assertThat(isolatedContainers(run.jobs().get(0))).isEqualTo(1);
  }

  @Test
  void throughLibjarsWithAClassLoaderForTheJob() throws Exception {
    try (Mongo mongo = new Mongo()) {
      Run.example("PeopleByAge", ISOLATED, mongo.sevenPeople(), out).succeeds();
    }
    assertThat(Cluster.parts(out)).containsExactly(NAMES);
  }

  @Test
  void shadedIntoAUsersJar() throws Exception {
    String main = "io.ferrodoop.examples.PeopleByAge";
    try (Mongo mongo = new Mongo()) {
      Run.of("scripts/hadoop", "jar", EXAMPLES + "shaded.jar", main, mongo.sevenPeople(), out)
          .succeeds();
    }
    assertThat(Cluster.parts(out)).containsExactly(NAMES);
  }

  @Test
  void relocationIsRefusedBeforeAJobStarts() throws Exception {
    String main = "my.io.ferrodoop.examples.SumByPrefix";
    String logs = "file:" + Run.DATA.resolve("flow/same");
    Run run = Run.of("scripts/hadoop", "jar", EXAMPLES + "relocated.jar", main, logs, out);
    assertThat(run.status()).isEqualTo(1);
    assertThat(run.err()).contains("have been relocated", "shade io.ferrodoop without relocating");
    assertThat(Cluster.names(out.getParent())).isEmpty();
  }
}
