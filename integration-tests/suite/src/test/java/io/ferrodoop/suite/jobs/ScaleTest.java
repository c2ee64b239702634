package io.ferrodoop.suite.jobs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.ferrodoop.suite.support.Cluster;
import io.ferrodoop.suite.support.Run;
import java.io.BufferedReader;
import java.io.BufferedWriter;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.TaskReport;
import org.apache.hadoop.mapreduce.TaskType;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Large inputs in default containers, with YARN's memory checks on. */
@Tag("full")
class ScaleTest {
  private static final int RECORDS = 50_000_000;

  /** What a default master has beside its heap and the JVM's own memory. */
  private static final long BUDGET = (1536L - 384 - 288) << 20;

  /**
   * Runs a job, checks its memory, and visits each line of its output. Returns the parts' sizes.
   */
  private static List<Long> run(IntFunction<String> key, Consumer<String> visit, Object... command)
      throws Exception {
    Path folder = Cluster.newFolder();
    try (BufferedWriter out =
        new BufferedWriter(
            new java.io.OutputStreamWriter(Cluster.hdfs().create(new Path(folder, "in")), UTF_8))) {
      out.write("k,v\n");
      for (int n = 0; n < RECORDS; n++) {
        out.append(key.apply(n)).append(",1\n");
      }
    }
    Job job =
        Cluster.job(
            Run.yarn(
                    command,
                    "-Dmapreduce.map.maxattempts=1",
                    "-Dmapreduce.reduce.maxattempts=1",
                    folder + "/in",
                    folder + "/out")
                .succeeds()
                .jobs()
                .get(0));
    for (TaskType type : List.of(TaskType.MAP, TaskType.REDUCE)) {
      for (TaskReport task : job.getTaskReports(type)) {
        long peak = task.getTaskCounters().findCounter("Ferrodoop", "NATIVE_PEAK_BYTES").getValue();
        System.out.printf("%s: native peak %d MiB%n", task.getTaskID(), peak >> 20);
        assertThat(peak).isBetween(1L, BUDGET);
      }
    }
    List<Long> sizes = new ArrayList<>();
    for (FileStatus part : Cluster.hdfs().globStatus(new Path(folder, "out/part-*"))) {
      try (BufferedReader lines =
          new BufferedReader(new InputStreamReader(Cluster.hdfs().open(part.getPath()), UTF_8))) {
        long count = 0;
        for (String line = lines.readLine(); line != null; line = lines.readLine()) {
          visit.accept(line);
          count++;
        }
        sizes.add(count);
      }
    }
    Cluster.hdfs().delete(folder, true);
    return sizes;
  }

  @Test
  void fiftyMillionDistinctKeys() throws Exception {
    AtomicLong next = new AtomicLong();
    Consumer<String> check =
        line -> Assertions.assertEquals(next.getAndIncrement() + "\t1\t1", line);
    assertThat(
            run(
                n -> "" + n * 7_919L % RECORDS,
                check,
                "aggregate",
                "--by",
                "k",
                "--count",
                "--sum",
                "v"))
        .containsExactly((long) RECORDS);
  }

  @Test
  void oneGroupWithNineTenthsOfTheRecords() throws Exception {
    Consumer<String> check =
        line ->
            Assertions.assertTrue(line.endsWith(line.startsWith("most") ? "\t45000000" : "\t1"));
    assertThat(
            run(n -> n % 10 == 0 ? "" + n : "most", check, "aggregate", "--by", "k", "--sum", "v"))
        .containsExactly(RECORDS / 10L + 1);
  }

  @Test
  void oneKeyWithNineTenthsOfTheRecords() throws Exception {
    AtomicLong last = new AtomicLong();
    Consumer<String> check =
        line -> {
          long key = Long.parseLong(line.substring(0, line.indexOf('\t')));
          Assertions.assertTrue(last.getAndSet(key) <= key);
        };
    List<Long> sizes =
        run(n -> n % 10 == 0 ? "" + n : "25000001", check, "sort", "--by", "k", "--reducers", 2);
    assertThat(sizes.get(0) + sizes.get(1)).isEqualTo(RECORDS);
    assertThat(sizes.get(0)).isBetween(RECORDS * 45L / 100, RECORDS * 55L / 100);
  }
}
