package io.ferrodoop.suite.files;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ferrodoop.internal.BadInputException;
import io.ferrodoop.io.FlowBean;
import io.ferrodoop.suite.support.Reading;
import io.ferrodoop.suite.support.Traffic;
import io.ferrodoop.text.FlowInputFormat;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.SequenceFile.CompressionType;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.io.compress.CompressionCodecFactory;
import org.apache.hadoop.mapreduce.Counters;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.RecordReader;
import org.apache.hadoop.mapreduce.lib.input.CombineFileSplit;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.input.FileSplit;
import org.apache.hadoop.mapreduce.lib.input.LineRecordReader;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Files that Hadoop's own classes write, against what its own readers find in them. */
class FilesTest {
  @TempDir java.nio.file.Path folder;
  private final Configuration conf = new Configuration();

  private Job logs(Object path) throws IOException {
    Job job = Job.getInstance(conf);
    job.setInputFormatClass(FlowInputFormat.class);
    FileInputFormat.setInputPaths(job, path.toString());
    return job;
  }

  private static List<String> read(Job job) throws Exception {
    return Reading.all(job).stream().flatMap(List::stream).toList();
  }

  private static List<String> drain(RecordReader<?, ?> reader, boolean withKey) throws Exception {
    List<String> lines = new ArrayList<>();
    try (reader) {
      while (reader.nextKeyValue()) {
        lines.add((withKey ? reader.getCurrentKey() + "\t" : "") + reader.getCurrentValue());
      }
    }
    lines.removeIf(String::isEmpty);
    return lines;
  }

  @Test
  void aFileCutAtAnyOffsetGivesEachSplitHadoopsLines() throws Exception {
    Random random = new Random(5);
    Job job = logs(folder);
    for (int round = 0; round < 12; round++) {
      StringBuilder text = new StringBuilder(round % 3 == 0 ? "\ufeff" : "");
      for (int line = 0; line < 5; line++) {
        text.append(round)
            .append(line)
            .append("\t1\t2\t3")
            .append(
                List.of("\n", "\r", "\r\n", "\n\n", "\r\r\n", "")
                    .get(random.nextInt(line == 4 ? 6 : 5)));
      }
      long size = Files.size(Files.writeString(folder.resolve("a"), text));
      Path file = new Path(folder.resolve("a").toString());
      for (long cut = 1; cut < size; cut++) {
        for (long[] range : new long[][] {{0, cut}, {cut, size - cut}}) {
          LineRecordReader theirs = new LineRecordReader();
          theirs.initialize(
              new FileSplit(file, range[0], range[1], null), Reading.context(job, new Counters()));
          InputSplit split =
              new CombineFileSplit(
                  new Path[] {file}, new long[] {range[0]}, new long[] {range[1]}, null);
          assertThat(drain(Reading.open(new FlowInputFormat(), job, split), true))
              .as("%s from %d", text, range[0])
              .isEqualTo(drain(theirs, false));
        }
      }
    }
  }

  private java.nio.file.Path compress(String name, byte[] content) throws IOException {
    CompressionCodec codec = new CompressionCodecFactory(conf).getCodec(new Path(name));
    try (OutputStream out = codec.createOutputStream(Files.newOutputStream(folder.resolve(name)))) {
      out.write(content);
    }
    return folder.resolve(name);
  }

  @Test
  void everyCodecMixesInOneJob() throws Exception {
    List<Traffic> lines = Traffic.random(1, 20_000, 5_000);
    for (String ending : List.of("gz", "bz2", "deflate", "snappy", "lz4")) {
      compress("a." + ending, Traffic.log(lines));
    }
    Files.write(folder.resolve("a.zst"), com.github.luben.zstd.Zstd.compress(Traffic.log(lines)));
    Files.write(folder.resolve("a.log"), Traffic.log(lines));
    assertThat(read(logs(folder))).isEqualTo(Traffic.text(lines).repeat(7).lines().toList());
  }

  @ParameterizedTest
  @ValueSource(strings = {"a.gz", "a.bz2", "a.deflate", "a.snappy", "a.lz4"})
  void aTruncatedFileFailsByName(String name) throws Exception {
    java.nio.file.Path file = compress(name, Traffic.log(Traffic.random(1, 20_000, 5_000)));
    Files.write(file, Arrays.copyOf(Files.readAllBytes(file), (int) Files.size(file) * 2 / 3));
    assertThatThrownBy(() -> read(logs(folder)))
        .isInstanceOf(BadInputException.class)
        .hasMessageContainingAll(name, "ends early");
  }

  @Test
  void bzip2InTinySplitsGivesEachLineOnce() throws Exception {
    List<Traffic> lines = Traffic.random(1, 30_000, 5_000);
    conf.setInt("bzip2.compress.blocksize", 1);
    conf.setLong(FileInputFormat.SPLIT_MAXSIZE, 100_000);
    Job job = logs(compress("a.bz2", Traffic.log(lines)));
    assertThat(Reading.all(job))
        .hasSizeGreaterThan(20)
        .filteredOn(split -> !split.isEmpty())
        .hasSizeGreaterThan(1);
    assertThat(read(job)).isEqualTo(Traffic.text(lines).lines().toList());
  }

  @Test
  void anEmptyFileAndTwoOneLineFilesShareASplit() throws Exception {
    Files.createFile(folder.resolve("a"));
    Files.writeString(folder.resolve("b"), "1 2 3");
    Files.writeString(folder.resolve("c"), "4 5 6\n");
    assertThat(Reading.all(logs(folder))).containsExactly(List.of("1\t2\t3\t5", "4\t5\t6\t11"));
  }

  @ParameterizedTest
  @CsvSource({
    "NONE, Default",
    "RECORD, Default",
    "BLOCK, Default",
    "BLOCK, Snappy",
    "BLOCK, Gzip",
    "BLOCK, BZip2"
  })
  void aSequenceFileInSmallSplitsGivesEachRecordOnceOrFailsIfCutShort(
      CompressionType type, String codec) throws Exception {
    List<Traffic> lines = Traffic.random(1, 3_000, 500);
    conf.setInt("io.seqfile.compress.blocksize", 3_000);
    conf.setLong(FileInputFormat.SPLIT_MAXSIZE, 1_700);
    java.nio.file.Path file = folder.resolve("a");
    try (SequenceFile.Writer writer =
        SequenceFile.createWriter(
            conf,
            SequenceFile.Writer.file(new Path(file.toString())),
            SequenceFile.Writer.keyClass(Text.class),
            SequenceFile.Writer.valueClass(FlowBean.class),
            SequenceFile.Writer.syncInterval(4_000),
            SequenceFile.Writer.compression(
                type, new CompressionCodecFactory(conf).getCodecByName(codec)))) {
      for (Traffic line : lines) {
        writer.append(new Text(line.phone()), new FlowBean(line.up(), line.down()));
      }
    }
    assertThat(Reading.splits(logs(file))).hasSizeGreaterThan(5);
    assertThat(read(logs(file))).isEqualTo(Traffic.text(lines).lines().toList());
    java.nio.file.Path cut =
        Files.write(
            folder.resolve("cut"),
            Arrays.copyOf(Files.readAllBytes(file), (int) Files.size(file) - 9));
    assertThatThrownBy(() -> read(logs(cut)))
        .isInstanceOf(BadInputException.class)
        .hasMessageContainingAll("cut", "ends early");
  }

  @Test
  @Tag("full")
  void fiftyThousandSmallFilesInNestedFolders() throws Exception {
    for (int n = 0; n < 50_000; n++) {
      Files.writeString(
          Files.createDirectories(folder.resolve(n % 7 + "/" + n % 11)).resolve(n + ".log"),
          n + " 1 2\n");
    }
    assertThat(new HashSet<>(read(logs(folder)))).hasSize(50_000);
  }
}
