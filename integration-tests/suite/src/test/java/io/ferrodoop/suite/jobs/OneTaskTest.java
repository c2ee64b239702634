package io.ferrodoop.suite.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import io.ferrodoop.suite.support.Folders;
import io.ferrodoop.suite.support.Run;
import io.ferrodoop.suite.support.Traffic;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A job whose one task reads many splits on several threads, and does its reducers' work. */
class OneTaskTest {
  private static final String[] THREADS = {
    "-Dmapreduce.input.fileinputformat.split.maxsize=50000",
    "-Dmapreduce.job.maps=1",
    "-Dmapreduce.local.map.tasks.maximum=3"
  };

  @TempDir Path folder;

  @Test
  void everyThreadSpillsAndEachPartIsRanked() throws Exception {
    List<Traffic> lines = Traffic.random(4, 100_000, 70_000);
    Path log = Files.write(folder.resolve("a.log"), Traffic.log(lines));
    Path out = folder.resolve("out");
    Run.local("flow", THREADS, "-Dferrodoop.memory_mb=1", "--by-prefix", log, out).succeeds();
    assertThat(Folders.parts(out).equals(Traffic.byPrefix(Traffic.ranking(lines)))).isTrue();
  }

  @Test
  void eachSplitHasItsOwnPartAndItsOwnBadRecords() throws Exception {
    StringBuilder text = new StringBuilder();
    StringBuilder good = new StringBuilder();
    for (int n = 0; n < 20_000; n++) {
      String line = "{\"n\":" + n + "}\n";
      text.append(line).append(n % 1000 == 999 ? "{\"n\":}\n" : "");
      good.append(line);
    }
    Path in = Files.writeString(folder.resolve("in.jsonl"), text);
    Path out = folder.resolve("out");
    Run run = Run.local("export", THREADS, "--relaxed", "--on-bad-record", "skip", in, out);
    assertThat(run.succeeds().err()).contains("20,000 records read", "20 rejected");
    assertThat(Folders.parts(out)).hasSize(5);
    assertThat(String.join("", Folders.parts(out)).contentEquals(good)).isTrue();
    assertThat(Folders.names(out.resolve("_rejected"))).hasSize(5);
  }

  /** With two reducers, the groups are ordered by a second job. */
  @ParameterizedTest
  @ValueSource(strings = {"text", "jsonl"})
  void orderingInTheSameJobGivesWhatASecondJobGives(String format) throws Exception {
    Random random = new Random(5);
    String[] keys = {"1", "1.0", "\"1\"", "null", "[1]", "{\"$date\": \"2026-03-01T00:00:00Z\"}"};
    String[] values = {"2", "2.5", "-2", "null", "{\"$numberDecimal\": \"1.50\"}"};
    StringBuilder text = new StringBuilder();
    for (int n = 0; n < 3000; n++) {
      text.append(
          "{\"k\": %s, \"g\": %d, \"v\": %s}\n"
              .formatted(
                  keys[random.nextInt(keys.length)],
                  random.nextInt(300),
                  values[random.nextInt(values.length)]));
    }
    Path in = Files.writeString(folder.resolve("in.jsonl"), text);
    String[] job =
        ("--by k,g --sum v --max v --count --order-by sum_v:desc,max_v --top 900 --format "
                + format)
            .split(" ");
    Path fused = folder.resolve("fused");
    Path apart = folder.resolve("apart");
    assertThat(Run.local("aggregate", THREADS, job, in, fused).succeeds().err()).hasLineCount(1);
    assertThat(Run.local("aggregate", job, "--reducers", 2, in, apart).succeeds().err())
        .hasLineCount(2);
    assertThat(Folders.parts(fused)).isEqualTo(Folders.parts(apart));
    assertThat(Folders.names(fused)).isEqualTo(Folders.names(apart));
  }
}
