package io.ferrodoop.suite.collector;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.ferrodoop.sort.NativeCollector;
import io.ferrodoop.suite.support.Cluster;
import io.ferrodoop.suite.support.Run;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.Counters;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.JobCounter;
import org.apache.hadoop.mapreduce.JobStatus;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.TaskID;
import org.apache.hadoop.mapreduce.TaskType;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Hadoop's own example jobs, unchanged, on YARN with the native collector. */
class ExamplesTest {
  static final String EXAMPLES =
      "integration-tests/cluster/target/examples/hadoop-mapreduce-examples.jar";
  static final String NATIVE = "-D" + Generated.COLLECTOR + "=" + NativeCollector.class.getName();

  private Path folder;

  @BeforeEach
  void makeFolder() throws IOException {
    folder = Cluster.newFolder();
  }

  private Run.Started start(String example, Object... arguments) throws IOException {
    return Run.start(
        Map.of(),
        "scripts/hadoop",
        "jar",
        EXAMPLES,
        example,
        "-libjars",
        Run.JAR,
        NATIVE,
        "-Dferrodoop.collector.strict=true",
        "-Dmapreduce.client.completion.pollinterval=100",
        arguments);
  }

  /** The newest job of that name. */
  private static Job job(String name) throws Exception {
    JobStatus newest = null;
    for (JobStatus status :
        new org.apache.hadoop.mapreduce.Cluster(Cluster.conf()).getAllJobStatuses()) {
      if (status.getJobName().equals(name)
          && (newest == null || status.getJobID().compareTo(newest.getJobID()) > 0)) {
        newest = status;
      }
    }
    return newest == null ? null : Cluster.job(newest.getJobID().toString());
  }

  /** Writes seeded words, and returns their counts as WordCount prints them. */
  private String putWords(int count) throws IOException {
    Random random = new Random(1);
    List<String> words =
        Stream.generate(() -> "w" + random.nextInt(1 + random.nextInt(100_000)))
            .limit(count)
            .toList();
    Cluster.put(new Path(folder, "words"), String.join("\n", words).getBytes(UTF_8));
    return words.stream()
        .collect(Collectors.groupingBy(word -> word, TreeMap::new, Collectors.counting()))
        .entrySet()
        .stream()
        .map(entry -> entry.getKey() + "\t" + entry.getValue() + "\n")
        .collect(Collectors.joining());
  }

  private static List<java.nio.file.Path> localFiles(Job job, String ending) throws IOException {
    String id = job.getJobID().toString().substring("job".length());
    try (Stream<java.nio.file.Path> files =
        Files.walk(java.nio.file.Path.of(Cluster.variable("HADOOP_CONF_DIR"), "../yarn"))) {
      return files
          .filter(file -> file.toString().contains(id) && file.toString().endsWith(ending))
          .toList();
    } catch (UncheckedIOException removedMeanwhile) {
      return List.of();
    }
  }

  @Test
  @Tag("full")
  void wordCountIsExactWhenAnAttemptIsKilledAmongItsSpills() throws Exception {
    String expected = putWords(4_000_000);
    Path out = new Path(folder, "out");
    Run.Started started =
        start(
            "wordcount",
            "-Dmapreduce.task.io.sort.mb=2",
            "-Dmapreduce.map.output.compress=true",
            "-Dmapreduce.job.encrypted-intermediate-data=true",
            new Path(folder, "words"),
            out);
    Run.await("the job runs", () -> job("word count") != null && !job("word count").isComplete());
    Job job = job("word count");
    Run.await("the map has spilled", () -> !localFiles(job, "_spill_1.out").isEmpty());
    job.killTask(new TaskAttemptID(new TaskID(job.getJobID(), TaskType.MAP, 0), 0));
    started.finish().succeeds();

    assertThat(Cluster.parts(out).equals(List.of(expected))).as("the counts are right").isTrue();
    Counters counters = job("word count").getCounters();
    assertThat(counters.findCounter(JobCounter.NUM_KILLED_MAPS).getValue()).isPositive();
    assertThat(counters.findCounter("Ferrodoop", "NATIVE_COLLECTOR_MAPS").getValue()).isEqualTo(1);
  }

  @Test
  void wordCountInUberMode() throws Exception {
    String expected = putWords(50_000);
    Path out = new Path(folder, "out");
    start("wordcount", "-Dmapreduce.job.ubertask.enable=true", new Path(folder, "words"), out)
        .finish()
        .succeeds();
    assertThat(Cluster.parts(out)).containsExactly(expected);
    Counters counters = job("word count").getCounters();
    assertThat(counters.findCounter(JobCounter.NUM_UBER_SUBMAPS).getValue()).isEqualTo(1);
    assertThat(counters.findCounter("Ferrodoop", "NATIVE_COLLECTOR_MAPS").getValue()).isEqualTo(1);
  }

  /** Each map's output is larger than its buffer, in a container of the default size. */
  @Test
  void teraSortPassesTeraValidate() throws Exception {
    Path rows = new Path(folder, "rows");
    Path sorted = new Path(folder, "sorted");
    Path report = new Path(folder, "report");
    String local = "-Dmapreduce.framework.name=local";
    Run.of(
            "scripts/hadoop",
            "jar",
            EXAMPLES,
            "teragen",
            local,
            "-Dmapreduce.job.maps=2",
            1_800_000,
            rows)
        .succeeds();
    start("terasort", "-Dmapreduce.job.reduces=3", rows, sorted).finish().succeeds();
    Counters counters = job("TeraSort").getCounters();
    assertThat(counters.findCounter("Ferrodoop", "SORTED_RUNS").getValue()).isGreaterThan(2);

    Run.of("scripts/hadoop", "jar", EXAMPLES, "teravalidate", local, sorted, report).succeeds();
    // The checksum is the sum of the rows' CRCs, and a row out of order adds a line of error.
    long sum = 0;
    for (FileStatus part : Cluster.hdfs().globStatus(new Path(rows, "part-*"))) {
      try (InputStream in = Cluster.hdfs().open(part.getPath())) {
        byte[] all = in.readAllBytes();
        for (int at = 0; at < all.length; at += 100) {
          CRC32 crc = new CRC32();
          crc.update(all, at, 100);
          sum += crc.getValue();
        }
      }
    }
    assertThat(Cluster.parts(report)).containsExactly("checksum\t" + Long.toHexString(sum) + "\n");
  }
}
