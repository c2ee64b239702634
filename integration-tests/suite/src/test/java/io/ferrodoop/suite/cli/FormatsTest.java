package io.ferrodoop.suite.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.ferrodoop.io.BsonWritable;
import io.ferrodoop.io.FlowBean;
import io.ferrodoop.io.Person;
import io.ferrodoop.io.Schema;
import io.ferrodoop.io.SchemaWritable;
import io.ferrodoop.suite.support.Cluster;
import io.ferrodoop.suite.support.Run;
import io.ferrodoop.suite.support.Traffic;
import java.io.IOException;
import java.io.InputStream;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.BooleanWritable;
import org.apache.hadoop.io.ByteWritable;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.DoubleWritable;
import org.apache.hadoop.io.FloatWritable;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.SequenceFile.CompressionType;
import org.apache.hadoop.io.ShortWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.VIntWritable;
import org.apache.hadoop.io.VLongWritable;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.compress.CompressionCodecFactory;
import org.bson.Document;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code cat} and {@code head} over all that jobs and Hadoop's writers write. */
class FormatsTest {
  private static final List<Traffic> LINES = Traffic.random(1, 5_000, 2_000);
  private static final List<Document> DOCUMENTS =
      IntStream.range(0, 300)
          .mapToObj(n ->
              new Document("_id", n)
                  .append("name", "é\t\"" + n)
                  .append("big", (1L << 40) + n)
                  .append("mean", n + 0.5)
                  .append("at", Date.from(Instant.ofEpochMilli(1_700_000_000_123L + n)))
                  .append("tags", List.of("a", "b" + n))
                  .append("address", new Document("city", "Oslo").append("new", n % 2 == 0)))
          .toList();
  private static Path logs;
  private static Path documents;

  /** A record class that the command cannot know. */
  public static final class Visit extends SchemaWritable<Visit> {
    private static final Schema<Visit> SCHEMA =
        Schema.of(Visit.class, "user:text, at:date, pages:int?", "user");

    public Visit() {
      super(SCHEMA);
    }
  }

  @BeforeAll
  static void writeInputs() throws IOException {
    logs = Cluster.put(new Path(Cluster.newFolder(), "a.log"), Traffic.log(LINES));
    documents =
        Cli.file(
            "a.jsonl",
            DOCUMENTS.stream().map(each -> each.toJson() + "\n").collect(Collectors.joining()));
  }

  private static Path sequence(
      CompressionType type, String codec, int times, Writable key, Writable value)
      throws IOException {
    Path file = new Path(Cluster.newFolder(), "part-r-00000");
    var conf = Cluster.conf();
    conf.setInt("io.seqfile.compress.blocksize", 1_000);
    try (SequenceFile.Writer writer =
        SequenceFile.createWriter(
            conf,
            SequenceFile.Writer.file(file),
            SequenceFile.Writer.keyClass(key.getClass()),
            SequenceFile.Writer.valueClass(value.getClass()),
            SequenceFile.Writer.compression(
                type, new CompressionCodecFactory(conf).getCodecByName(codec)))) {
      for (int n = 0; n < times; n++) {
        writer.append(key, value);
      }
    }
    return file;
  }

  private static Path sequence(Writable key, Writable value) throws IOException {
    return sequence(CompressionType.BLOCK, "default", 2, key, value);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "text",
        "text --compress gzip",
        "text --compress bzip2",
        "text --compress deflate",
        "text --compress snappy",
        "sequence",
        "sequence --compress gzip",
        "sequence --compress bzip2",
        "sequence --compress deflate",
        "sequence --compress snappy"
      })
  void printsTheSumsOfAJob(String format) throws Exception {
    Path out = Cli.job("flow-sum --format " + format, logs);
    List<Traffic> sums = Traffic.sums(LINES);
    assertThat(Cli.out("cat", out)).isEqualTo(Traffic.text(sums));
    assertThat(Cli.out("head", "-n", 3, out)).isEqualTo(Traffic.text(sums.subList(0, 3)));
    Traffic first = sums.get(0);
    assertThat(Cli.out("head", "-n", 1, "--json", out))
        .isEqualTo(
            "{\"phone\":\"%s\",\"up\":%d,\"down\":%d,\"total\":%d}\n",
            first.phone(), first.up(), first.down(), first.up() + first.down());
    assertThat(Cli.out("check", out)).contains(String.format("%,d rows in 1 part", sums.size()));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "jsonl",
        "jsonl --compress gzip",
        "jsonl --compress bzip2",
        "jsonl --compress deflate",
        "jsonl --compress snappy",
        "jsonl --compress zstd",
        "bson",
        "bson --compress gzip",
        "parquet",
        "parquet --compress gzip",
        "parquet --compress zstd"
      })
  void printsTheDocumentsOfAnExport(String format) throws Exception {
    Path out = Cli.job("export --format " + format, documents);
    List<Document> printed = Cli.json("cat", out);
    if (format.startsWith("parquet")) {
      printed.forEach(row -> assertThat(row.remove("_overflow")).isNull());
    } else {
      assertThat(Cli.out("cat", out).lines().map(Document::parse)).isEqualTo(DOCUMENTS);
    }
    assertThat(printed).isEqualTo(DOCUMENTS);
    assertThat(Cli.json("stats", out).get(0)).containsEntry("rows", DOCUMENTS.size());
    assertThat(Cli.out("check", out)).contains("300 rows in 1 part");
  }

  @Test
  void parquetShowsAllItsColumns() throws Exception {
    Path out = Cli.job("flow-sum --format parquet", logs);
    assertThat(Cli.out("cat", out)).isEqualTo(Traffic.text(Traffic.sums(LINES)));
    assertThat(Cli.out("head", "--table", out).lines().findFirst().orElseThrow().trim().split(" +"))
        .containsExactly("phone", "up", "down", "total");
  }

  @Test
  void rawGivesWhatHadoopDecompresses(@TempDir java.nio.file.Path folder) throws Exception {
    Path out = Cli.job("export --format bson --compress gzip", documents);
    Path part = Cli.parts(out).get(0);
    var copy = folder.resolve("copy");
    Run.of("sh", "-c", Cli.BINARY + " cat --raw \"$0\" >\"$1\"", out, copy).succeeds();
    try (InputStream in =
        new CompressionCodecFactory(Cluster.conf())
            .getCodec(part)
            .createInputStream(Cluster.hdfs().open(part))) {
      assertThat(copy).isNotEmptyFile().hasBinaryContent(in.readAllBytes());
    }
  }

  @ParameterizedTest
  @CsvSource({
    "NONE, default",
    "RECORD, default",
    "RECORD, gzip",
    "RECORD, bzip2",
    "RECORD, snappy",
    "BLOCK, default",
    "BLOCK, gzip",
    "BLOCK, bzip2",
    "BLOCK, snappy"
  })
  void readsEachLayoutOfASequenceFile(CompressionType type, String codec) throws Exception {
    Path file = sequence(type, codec, 200, new Text("135"), new FlowBean(1, 2));
    assertThat(Cli.out("cat", file)).isEqualTo("135\t1\t2\t3\n".repeat(200));
  }

  @Test
  void readsHadoopsWritablesAsTheyPrintThemselves() throws Exception {
    List<Writable> all =
        List.of(
            new Text("é a"),
            new BooleanWritable(true),
            new ByteWritable((byte) -128),
            new ShortWritable((short) -300),
            new IntWritable(Integer.MIN_VALUE),
            new LongWritable(Long.MAX_VALUE),
            new VIntWritable(-70_000),
            new VLongWritable(Long.MIN_VALUE),
            new VLongWritable(7),
            new FloatWritable(0.1f),
            new DoubleWritable(-2.5));
    for (int n = 0; n < all.size(); n++) {
      Writable key = all.get(n);
      Writable value = all.get((n + 1) % all.size());
      assertThat(Cli.out("cat", sequence(key, value)))
          .isEqualTo((key + "\t" + value + "\n").repeat(2));
    }
    assertThat(Cli.out("cat", sequence(NullWritable.get(), new BytesWritable(new byte[] {1, -1}))))
        .isEqualTo("01ff\n01ff\n");
  }

  @Test
  void readsOurRecords() throws Exception {
    Path people = sequence(new Person("Ann\tB", null, "f"), new IntWritable(3));
    assertThat(Cli.out("head", "-n", 1, people)).isEqualTo("Ann\\tB\t\\N\tf\t3\n");
    assertThat(Cli.json("head", "-n", 1, people))
        .containsExactly(Document.parse("{name: 'Ann\\tB', age: null, sex: 'f', value: 3}"));
    String json = "{\"a\": [1, {\"b\": null}], \"c\": {\"$numberDecimal\": \"1.50\"}}";
    assertThat(Cli.json("cat", sequence(NullWritable.get(), BsonWritable.parse(json))))
        .containsExactly(Document.parse(json), Document.parse(json));
  }

  @Test
  void aUsersClassNeedsItsFields() throws Exception {
    Visit visit = new Visit();
    visit.setString("user", "ann");
    visit.setDate("at", Instant.parse("2024-01-02T03:04:05Z"));
    Path file = sequence(visit, NullWritable.get());
    Cli.run("cat", file).fails(1, "--schema Visit=FIELDS");
    assertThat(Cli.out("cat", "--schema", "Visit=user:text, at:date, pages:int?", file))
        .isEqualTo("ann\t2024-01-02T03:04:05Z\t\\N\n".repeat(2));
    Cli.run("cat", "--schema", "Visit=user:text", file).fails(1, file.toString());
  }
}
