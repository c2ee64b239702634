package io.ferrodoop.suite.collector;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.TaskCounter;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * The same jobs with both collectors. Hadoop's own shuffle and IFile reader take what each writes.
 */
class DifferentialTest {
  private static final List<String> CODECS = List.of("", "Default", "Gzip", "Snappy", "Lz4");
  private static final List<String> COMBINERS = List.of("none", "new", "old");

  @TempDir private Path folder;

  private static long count(Job job, TaskCounter counter) throws Exception {
    return job.getCounters().findCounter(counter).getValue();
  }

  private static void configure(Job job, String combiner, String codec, boolean encrypted) {
    Configuration conf = job.getConfiguration();
    if (combiner.equals("new")) {
      job.setCombinerClass(Generated.Combine.class);
    } else if (combiner.equals("old")) {
      ((JobConf) conf).setCombinerClass(Generated.OldCombine.class);
    }
    if (!codec.isEmpty()) {
      conf.setBoolean("mapreduce.map.output.compress", true);
      conf.set(
          "mapreduce.map.output.compress.codec",
          "org.apache.hadoop.io.compress." + codec + "Codec");
    }
    conf.setBoolean("mapreduce.job.encrypted-intermediate-data", encrypted);
  }

  /** Returns our job, once it has given the stock collector's parts and these counters. */
  private Job agrees(Keys keys, int[] records, Consumer<Job> settings, TaskCounter... more)
      throws Exception {
    Job ours = Generated.job(folder.resolve("ours"), keys, records);
    Job stock = Generated.job(folder.resolve("stock"), keys, records);
    stock
        .getConfiguration()
        .set(Generated.COLLECTOR, "org.apache.hadoop.mapred.MapTask$MapOutputBuffer");
    settings.accept(ours);
    settings.accept(stock);
    List<String> expected = Generated.parts(stock);
    assertThat(String.join("", expected)).isNotEmpty();
    assertThat(Generated.parts(ours).equals(expected)).as("the parts are the same").isTrue();
    assertThat(Generated.counter(ours, "NATIVE_COLLECTOR_MAPS")).isEqualTo(records.length);
    assertThat(count(ours, TaskCounter.MAP_OUTPUT_RECORDS))
        .isEqualTo(count(stock, TaskCounter.MAP_OUTPUT_RECORDS));
    for (TaskCounter counter : more) {
      assertThat(count(ours, counter)).as(counter.name()).isEqualTo(count(stock, counter));
    }
    return ours;
  }

  @ParameterizedTest
  @EnumSource
  void everyKeyWithRandomPartitionsSpillsCombinersCodecsAndEncryption(Keys keys) throws Exception {
    Random random = new Random(keys.name().hashCode());
    int reducers = 1 + random.nextInt(5);
    String combiner = COMBINERS.get(random.nextInt(COMBINERS.size()));
    String codec = CODECS.get(random.nextInt(CODECS.size()));
    boolean encrypted = random.nextBoolean();
    Job job =
        agrees(
            keys,
            new int[] {50_000, 0, random.nextInt(3_000)},
            each -> {
              each.setNumReduceTasks(reducers);
              configure(each, combiner, codec, encrypted);
            },
            TaskCounter.MAP_OUTPUT_BYTES);
    assertThat(Generated.counter(job, "SORTED_RUNS")).isGreaterThan(3);
    assertThat(Generated.counter(job, "NATIVE_PEAK_BYTES")).isLessThan(2 << 20);
    assertThat(count(job, TaskCounter.COMBINE_INPUT_RECORDS) > 0)
        .isEqualTo(!combiner.equals("none"));
  }

  @ParameterizedTest
  @CsvSource({"none, false", "none, true", "new, false", "old, true"})
  void oneSpillHasHadoopsCountersExactly(String combiner, boolean encrypted) throws Exception {
    agrees(
        Keys.TEXT,
        new int[] {2_000, 0},
        job -> {
          job.setNumReduceTasks(3);
          configure(job, combiner, "", encrypted);
        },
        TaskCounter.MAP_OUTPUT_BYTES,
        TaskCounter.MAP_OUTPUT_MATERIALIZED_BYTES,
        TaskCounter.SPILLED_RECORDS,
        TaskCounter.COMBINE_INPUT_RECORDS,
        TaskCounter.COMBINE_OUTPUT_RECORDS,
        TaskCounter.REDUCE_SHUFFLE_BYTES);
  }

  @ParameterizedTest
  @CsvSource({
    "none, '', false, 3000000",
    "new, Default, true, 3000000",
    "old, Snappy, false, 60000"
  })
  @Tag("full")
  void valuesAsLargeAsTheBufferOrLarger(String combiner, String codec, boolean encrypted, int size)
      throws Exception {
    Job job =
        agrees(
            Keys.INT,
            new int[] {21_000, 8},
            each -> {
              each.setNumReduceTasks(2);
              each.getConfiguration().setInt(Generated.LARGEST_VALUE, size);
              configure(each, combiner, codec, encrypted);
            });
    assertThat(Generated.counter(job, "NATIVE_PEAK_BYTES")).isLessThan(2 << 20);
  }

  @Test
  void morePartitionsThanOneByteCounts() throws Exception {
    agrees(Keys.LONG, new int[] {30_000}, job -> job.setNumReduceTasks(258));
  }
}
