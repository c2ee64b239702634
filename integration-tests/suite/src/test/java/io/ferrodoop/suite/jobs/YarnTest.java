package io.ferrodoop.suite.jobs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.ferrodoop.suite.support.Cluster;
import io.ferrodoop.suite.support.Mongo;
import io.ferrodoop.suite.support.Run;
import io.ferrodoop.suite.support.Traffic;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.zip.GZIPOutputStream;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.protocol.HdfsConstants;
import org.apache.hadoop.mapreduce.JobStatus;
import org.apache.hadoop.mapreduce.TaskCompletionEvent;
import org.apache.hadoop.mapreduce.TaskType;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The packaged jar on HDFS and YARN. */
class YarnTest {
  private static final List<Traffic> LINES = Traffic.random(2, 4_000, 900);
  private static final String NOT_IN_MASTER = "-Dmapreduce.job.ubertask.enable=false";
  private Path folder;
  private Path logs;
  private Path out;

  @BeforeEach
  void writeLogs() throws IOException {
    folder = Cluster.newFolder();
    logs = new Path(folder, "logs");
    Cluster.put(new Path(logs, "a.log"), Traffic.log(LINES));
    out = new Path(folder, "out");
  }

  /** Counters would not do: they count attempts, which speculation adds and kills at will. */
  private static int maps(Run run) throws Exception {
    return Cluster.job(run.jobs().get(0)).getTaskReports(TaskType.MAP).length;
  }

  @Test
  void ageCount() throws Exception {
    try (Mongo mongo = new Mongo()) {
      Run run = Run.yarn("age-count", "--split-rows", 2, mongo.sevenPeople(), out).succeeds();
      assertThat(Cluster.parts(out)).containsExactly(Mongo.AGES);
      assertThat(run.err()).contains("7 records read, 1 passed over, 0 rejected; 3 rows written");
      assertThat(maps(run)).isEqualTo(3);
    }
  }

  @Test
  void flowOverTwoHundredSmallFilesInTheMasterWithEqualTotals() throws Exception {
    Path small = new Path(folder, "small");
    for (int file = 0; file < 200; file++) {
      byte[] content = Traffic.log(LINES.subList(file * 20, file * 20 + 20));
      ByteArrayOutputStream zipped = new ByteArrayOutputStream();
      try (OutputStream gzip = new GZIPOutputStream(zipped)) {
        gzip.write(content);
      }
      Cluster.put(
          new Path(small, file + (file % 4 == 0 ? ".log.gz" : ".log")),
          file % 4 == 0 ? zipped.toByteArray() : content);
    }
    List<Traffic> ranking = Traffic.ranking(LINES);
    assertThat(ranking.stream().map(t -> t.up() + t.down()).distinct().count())
        .isLessThan(ranking.size() / 10);

    Run run = Run.yarn("flow", small, out).succeeds();
    assertThat(Cluster.parts(out)).containsExactly(Traffic.text(ranking));
    assertThat(run.jobs()).hasSize(1);
    assertThat(maps(run)).isEqualTo(1);
    assertThat(Cluster.job(run.jobs().get(0)).isUber()).isTrue();
    assertThat(Cluster.names(folder)).containsExactly("logs", "out", "small");
  }

  @Test
  @Tag("full")
  void fourPrefixParts() throws Exception {
    Path sums = new Path(folder, "sums");
    Run.yarn("flow", "--by-prefix", "--keep-sums", sums, logs, out).succeeds();
    assertThat(Cluster.parts(sums)).isEqualTo(Traffic.byPrefix(Traffic.sums(LINES)));
    assertThat(Cluster.parts(out)).isEqualTo(Traffic.byPrefix(Traffic.ranking(LINES)));
  }

  @Test
  void aBadLineFailsJobOneWithoutARetryAndJobTwoNeverRuns() throws Exception {
    Cluster.put(new Path(logs, "b.log"), "130 1 2\n130 one 2\n".getBytes(UTF_8));
    Run run = Run.yarn("flow", NOT_IN_MASTER, "--reducers", 2, logs, out);
    run.fails(1, "flow-sum failed", "b.log, offset 8: up is \"one\"");
    assertThat(run.jobs()).hasSize(1);
    assertThat(Cluster.job(run.jobs().get(0)).getTaskCompletionEvents(0, 10))
        .filteredOn(event -> event.getStatus() == TaskCompletionEvent.Status.FAILED)
        .hasSize(1);
    assertThat(Cluster.names(folder)).containsExactly("logs");
  }

  @Test
  void aFailingJobTwoFailsTheCommand() throws Exception {
    Path full = new Path(folder, "full");
    Cluster.hdfs().mkdirs(full);
    ((DistributedFileSystem) Cluster.hdfs()).setQuota(full, Long.MAX_VALUE, 1);
    Path sums = new Path(folder, "sums");
    Run.yarn(
            "flow",
            "-Dmapreduce.map.maxattempts=1",
            "--keep-sums",
            sums,
            logs,
            new Path(full, "out"))
        .fails(1, "flow-sort failed", "quota");
    assertThat(Cluster.parts(sums)).containsExactly(Traffic.text(Traffic.sums(LINES)));
    assertThat(Cluster.names(full)).isEmpty();
  }

  @Test
  void aBadLineInTheMasterIsNotTriedAgain() throws Exception {
    Cluster.put(new Path(logs, "b.log"), "130 1 2\n130 one 2\n".getBytes(UTF_8));
    Run run = Run.yarn("flow", logs, out);
    run.fails(1, "flow failed", "b.log, offset 8: up is \"one\"");
    assertThat(run.jobs()).hasSize(1);
    assertThat(Cluster.names(folder)).containsExactly("logs");
  }

  @Test
  @Tag("full")
  void aPassingFaultInTheMasterSendsTheTaskToAContainer() throws Exception {
    DistributedFileSystem hdfs = (DistributedFileSystem) Cluster.hdfs();
    hdfs.setQuota(folder, HdfsConstants.QUOTA_DONT_SET, 1 << 20);
    Run.Started started = Run.start(Map.of(), "scripts/hadoop", "jar", Run.JAR, "flow", logs, out);
    Run.await(
        "the first job has failed",
        () -> started.errSoFar().contains("outside the master") || !started.process().isAlive());
    hdfs.setQuota(folder, HdfsConstants.QUOTA_DONT_SET, HdfsConstants.QUOTA_RESET);
    Run run = started.finish().succeeds();
    assertThat(Cluster.parts(out)).containsExactly(Traffic.text(Traffic.ranking(LINES)));
    assertThat(run.jobs()).hasSize(2);
    assertThat(Cluster.job(run.jobs().get(1)).isUber()).isFalse();
    assertThat(Cluster.names(folder)).containsExactly("logs", "out");
  }

  @Test
  void mapsOfTwoCoresAndManySplitsFeedOneReducerThatRanks() throws Exception {
    Run run =
        Run.yarn(
                "flow",
                "-Dmapreduce.input.fileinputformat.split.maxsize=20000",
                "-Dmapreduce.job.maps=2",
                "-Dmapreduce.map.cpu.vcores=2",
                "-Dmapreduce.reduce.java.opts=-XX:+UseG1GC",
                logs,
                out)
            .succeeds();
    assertThat(Cluster.parts(out)).containsExactly(Traffic.text(Traffic.ranking(LINES)));
    assertThat(run.jobs()).hasSize(1);
    assertThat(maps(run)).isEqualTo(2);
    assertThat(Cluster.job(run.jobs().get(0)).getTaskReports(TaskType.REDUCE)).hasSize(1);
  }

  @Test
  @Tag("full")
  void aRankingOfHundredsOfGigabytesStartsWithAJobThatOnlySums(@TempDir java.nio.file.Path local)
      throws Exception {
    java.nio.file.Path log = Files.writeString(local.resolve("a.log.gz"), "this is no gzip file");
    try (RandomAccessFile sparse = new RandomAccessFile(log.toFile(), "rw")) {
      sparse.setLength(40L << 30);
    }
    Run run = Run.yarn("flow", log.toUri(), out);
    run.fails(1, "flow-sum failed", "a.log.gz");
    assertThat(Cluster.names(folder)).containsExactly("logs");
  }

  @Test
  void anInterruptKillsTheJobAndLeavesNothing() throws Exception {
    // In its master, the job could end before the signal arrives.
    Object[] job = {"flow", NOT_IN_MASTER, "--reducers", 2, logs, out};
    Run.Started started = Run.start(Map.of(), "scripts/hadoop", "jar", Run.JAR, job);
    Run.await("the job has begun its output", () -> Cluster.names(folder).size() > 1);
    started.process().destroy();
    Run run = started.finish();
    assertThat(run.status()).isNotZero();
    Run.await(
        "the job is killed",
        () -> Cluster.job(run.jobs().get(0)).getJobState() == JobStatus.State.KILLED);
    assertThat(Cluster.names(folder)).containsExactly("logs");
  }

  @Test
  @Tag("full")
  void aUsersJobShufflesPeople() throws Exception {
    try (Mongo mongo = new Mongo()) {
      Run.example("PeopleByAge", mongo.sevenPeople(), out).succeeds();
    }
    assertThat(Cluster.parts(out))
        .containsExactly("15\tHelen,Judy,zhangsan\n17\ttom\n18\twangwu,xiaoer\n");
  }

  @Test
  void aUsersJobHasFlowBeanAsItsKeyAndRunsInAJobControl() throws Exception {
    Run.example("RankPhones", logs, new Path(folder, "sums"), out).succeeds();
    Comparator<Traffic> order =
        Comparator.<Traffic>comparingLong(t -> t.up() + t.down())
            .thenComparingLong(Traffic::up)
            .reversed();
    TreeSet<Traffic> distinct = new TreeSet<>(order);
    distinct.addAll(Traffic.sums(LINES));
    List<String> lines = Cluster.parts(out).get(0).lines().toList();
    assertThat(lines)
        .containsExactlyInAnyOrderElementsOf(
            Traffic.sums(LINES).stream()
                .map(t ->
                    distinct.headSet(t, true).size()
                        + "\t"
                        + t.phone()
                        + "\t"
                        + (t.up() + t.down()))
                .toList());
  }

  @Test
  void equalKeysFromTwoContainersMeetInOneReducer() throws Exception {
    Path visits = new Path(folder, "visits");
    for (int day = 1; day <= 2; day++) {
      String row = ",2024-01-0" + day + ",p" + day + "\n";
      Cluster.put(
          new Path(visits, day + ".csv"),
          ("a" + row + "b" + row + "c" + row + "d" + row).getBytes(UTF_8));
    }
    Run.example(
            "LatestPages",
            "-Dmapreduce.input.fileinputformat.split.maxsize=64",
            "-Dmapreduce.job.reduces=2",
            visits,
            out)
        .succeeds();
    assertThat(String.join("", Cluster.parts(out)).lines())
        .containsExactlyInAnyOrder("a\t[p2, p1]", "b\t[p2, p1]", "c\t[p2, p1]", "d\t[p2, p1]");
  }

  @Test
  void aUsersJobPartitionsByPrefix() throws Exception {
    Run.example("SumByPrefix", logs, out).succeeds();
    assertThat(Cluster.parts(out)).isEqualTo(Traffic.byPrefix(Traffic.sums(LINES)));
  }

  @Test
  void noContainerPrintsAWarningAndTheUsersOptionsStay() throws Exception {
    String id =
        Run.yarn("flow-sum", "-Dmapred.child.java.opts=-showversion", logs, out)
            .succeeds()
            .jobs()
            .get(0);
    var cluster = java.nio.file.Path.of(Cluster.variable("HADOOP_CONF_DIR")).getParent();
    List<String> printed = new ArrayList<>();
    for (var file :
        Run.of(
                "bash",
                "-c",
                "find \"$0\" -path \"*/application_$1/*\" -name stderr 2>/dev/null; true",
                cluster,
                id.substring(4))
            .out()
            .lines()
            .toList()) {
      printed.add(Files.readString(java.nio.file.Path.of(file)));
    }
    // The line about EclipseLink comes from Hadoop 3.5.0's web server, not from the JVM.
    assertThat(printed.stream().flatMap(String::lines))
        .noneMatch(line -> line.contains("WARNING") && !line.contains("EclipseLink"))
        .filteredOn(text -> text.contains("Runtime Environment"))
        .isNotEmpty();
  }
}
