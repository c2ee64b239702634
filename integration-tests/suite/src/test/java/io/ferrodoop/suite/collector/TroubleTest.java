package io.ferrodoop.suite.collector;

import static org.assertj.core.api.Assertions.assertThat;

import io.ferrodoop.suite.support.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Reducer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Orders that Rust does not know, and tasks that fail. */
class TroubleTest {
  @TempDir private Path folder;

  /** It is a Text.Comparator, and has another order. */
  public static final class Backwards extends Text.Comparator {
    @Override
    public int compare(byte[] a, int aStart, int aLength, byte[] b, int bStart, int bLength) {
      return super.compare(b, bStart, bLength, a, aStart, aLength);
    }
  }

  private Job backwards(String name) throws IOException {
    Job job = Generated.job(folder.resolve(name), Keys.TEXT, 1_000);
    job.setSortComparatorClass(Backwards.class);
    return job;
  }

  @Test
  void anUnknownOrderGoesToHadoopsCollectorUnlessThatIsForbidden() throws Exception {
    Job job = backwards("lenient");
    List<String> forwards =
        Generated.parts(Generated.job(folder.resolve("forwards"), Keys.TEXT, 1_000))
            .get(0)
            .lines()
            .toList();
    assertThat(Generated.parts(job).get(0).lines())
        .containsExactlyElementsOf(
            IntStream.range(0, forwards.size())
                .mapToObj(i -> forwards.get(forwards.size() - 1 - i))
                .toList());
    assertThat(Generated.counter(job, "HADOOP_COLLECTOR_MAPS")).isEqualTo(1);
    assertThat(Generated.counter(job, "NATIVE_COLLECTOR_MAPS")).isZero();

    Job strict = backwards("strict");
    strict.getConfiguration().set("ferrodoop.collector.strict", "true");
    assertThat(strict.waitForCompletion(false)).isFalse();
  }

  @Test
  void anotherConnectorsSettingsAreLeftAlone() throws Exception {
    Job job = Generated.job(folder, Keys.INT, 10);
    job.getConfiguration().set("mongo.input.limit", "5");
    assertThat(Generated.parts(job)).hasSize(1);
    assertThat(Generated.counter(job, "NATIVE_COLLECTOR_MAPS")).isEqualTo(1);
  }

  /** Looks at the map's files while the job still has them. */
  public static final class Modes extends Reducer<Writable, Writable, Text, Text> {
    @Override
    public void run(Context context) throws IOException, InterruptedException {
      try (Stream<Path> files =
          Files.walk(Path.of(context.getConfiguration().get("hadoop.tmp.dir")))) {
        for (Path file :
            files
                .filter(found -> found.getFileName().toString().startsWith("file.out"))
                .sorted()
                .toList()) {
          context.write(
              new Text(file.getFileName().toString()),
              new Text(PosixFilePermissions.toString(Files.getPosixFilePermissions(file))));
        }
      }
    }
  }

  @Test
  void theShufflesGroupMayReadTheOutputWhateverTheUmask() throws Exception {
    Job job = Generated.job(folder, Keys.INT, 10);
    job.getConfiguration().set("fs.permissions.umask-mode", "077");
    job.setReducerClass(Modes.class);
    assertThat(Generated.parts(job))
        .containsExactly("file.out\trw-r-----\nfile.out.index\trw-r-----\n");
  }

  private void failsAndLeavesNothing(Job job) throws Exception {
    job.getConfiguration().setInt("mapreduce.task.io.sort.mb", 8);
    assertThat(job.waitForCompletion(false)).isFalse();
    assertNoSpillAndNoPart();
    // The peak starts again only once every native task is closed.
    Job next = Generated.job(folder.resolve("next"), Keys.INT, 10);
    Generated.parts(next);
    assertThat(Generated.counter(next, "NATIVE_PEAK_BYTES")).isBetween(1L, 1L << 20);
  }

  private void assertNoSpillAndNoPart() throws IOException {
    try (Stream<Path> files = Files.walk(folder)) {
      assertThat(files.map(file -> file.getFileName().toString()))
          .noneMatch(name ->
              name.contains("spill") || name.startsWith("part-") || name.equals("_SUCCESS"));
    }
  }

  @Test
  void aFailingMapper() throws Exception {
    Job job = Generated.job(folder, Keys.TEXT, 100_000);
    job.getConfiguration().setInt(Generated.FAIL_AFTER, 90_000);
    failsAndLeavesNothing(job);
  }

  public static final class Careless extends Mapper<LongWritable, Text, Writable, BytesWritable> {
    @Override
    protected void map(LongWritable offset, Text line, Context context)
        throws InterruptedException {
      for (int i = 0; i < 100_000; i++) {
        try {
          context.write(new Text("key " + i), new BytesWritable(new byte[100]));
        } catch (IOException e) {
          context.getCounter("test", "ignored").increment(1);
        }
      }
    }
  }

  public static final class FailsOnce
      extends Reducer<Writable, BytesWritable, Writable, BytesWritable> {
    private static boolean failed;

    @Override
    protected void setup(Context context) throws IOException {
      if (!failed) {
        failed = true;
        throw new IOException("the combiner fails");
      }
    }
  }

  @Test
  void aFailedSpillFailsTheTaskEvenIfTheMapperGoesOn() throws Exception {
    Job job = Generated.job(folder, Keys.TEXT, 1);
    job.setMapperClass(Careless.class);
    job.setCombinerClass(FailsOnce.class);
    failsAndLeavesNothing(job);
  }

  /** No file may pass 60 MB, so the library and the spills fit, and their merge does not. */
  @Test
  void aFullDisk() throws Exception {
    Path words =
        Files.write(
            folder.resolve("words"),
            IntStream.range(0, 5_000_000).mapToObj(Integer::toString).toList());
    Run run =
        Run.withoutCluster(
            "bash",
            "-c",
            "ulimit -f 60000 && HADOOP_CLASSPATH=$0 exec \"$@\"",
            Run.JAR,
            "scripts/hadoop",
            "jar",
            ExamplesTest.EXAMPLES,
            "wordcount",
            ExamplesTest.NATIVE,
            "-Dhadoop.tmp.dir=" + folder.resolve("tmp"),
            "-Dmapreduce.task.io.sort.mb=20",
            words,
            folder.resolve("out"));
    assertThat(run.status()).isNotZero();
    assertThat(run.err()).contains("File too large");
    assertNoSpillAndNoPart();
  }
}
