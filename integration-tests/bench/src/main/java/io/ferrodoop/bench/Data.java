package io.ferrodoop.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ferrodoop.io.FlowBean;
import java.io.BufferedOutputStream;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.zip.GZIPOutputStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.Text;
import org.bson.ByteBuf;
import org.bson.RawBsonDocument;

/**
 * Seeded inputs. Each file has the same number of lines. They are written once, and found again by
 * their folder's name.
 */
final class Data {
  static final int WIDE_COLUMNS = 200;

  private static final long PRIME = 15_485_863;
  private static final int[] PREFIXES = {130, 135, 138, 139, 147, 150, 159, 170, 180, 189};
  private static final String[] SITES = {
    "\t", "news.example.com\tportal", "img.example.net\timages", "video.example.org\tvideo"
  };

  private interface Rows {
    void append(long number, SplittableRandom random, StringBuilder line);
  }

  private interface Contents {
    void write(Path folder) throws IOException;
  }

  private final Path root;

  Data(Path root) {
    this.root = root;
  }

  /** Traffic logs of eleven fields and about 100 bytes a line, in which every phone occurs. */
  Path logs(int lines, int files, int phones, String ending) throws IOException {
    int stride = lines / phones;
    return ensure(
        "traffic-" + lines + "-" + files + "-" + phones + ending,
        lines,
        files,
        "",
        (number, random, line) -> {
          // One line in each stride takes the next phone of a permutation.
          int user =
              number % stride == 0
                  ? (int) (number / stride * PRIME % phones)
                  : random.nextInt(phones);
          line.append(1_363_157_980_000L + number).append('\t');
          line.append(phone(user));
          line.append("\t02-00-00-00-")
              .append(random.nextInt(10, 100))
              .append("-01:WLAN\t192.0.2.")
              .append(random.nextInt(256));
          line.append('\t').append(SITES[random.nextInt(SITES.length)]);
          line.append('\t').append(random.nextInt(100)).append('\t').append(random.nextInt(100));
          line.append('\t')
              .append(random.nextInt(10_000))
              .append('\t')
              .append(random.nextInt(100_000))
              .append("\t200");
        });
  }

  /** One file of phones with their up and down. */
  Path totals(int phones) throws IOException {
    return ensure(
        "totals-" + phones + ".tsv",
        phones,
        1,
        "",
        (number, random, line) ->
            line.append(phone((int) number))
                .append('\t')
                .append(random.nextInt(10_000))
                .append('\t')
                .append(random.nextInt(100_000)));
  }

  private static long phone(int user) {
    return PREFIXES[user % 10] * 100_000_000L + user / 10 * 61_803_399L % 100_000_000;
  }

  /**
   * Rows of twelve fields and about 170 bytes. With as many keys as rows, each key is there once.
   */
  Path table(int rows, int files, int keys) throws IOException {
    return ensure(
        "table-" + rows + "-" + files + "-" + keys + ".tsv",
        rows,
        files,
        "user\tbytes\ta\tb\tc\td\te\tf\tg\th\ti\tj\n",
        (number, random, line) -> {
          long key = keys == rows ? number : random.nextInt(keys);
          line.append('u')
              .append(Long.toString((key * 0x9E3779B97F4A7C15L) & 0xFFFFFFFFFFFFL, 36))
              .append("@example.com\t")
              .append(random.nextInt(100_000));
          for (int field = 0; field < 10; field++) {
            line.append('\t').append(Long.toString(random.nextLong(Long.MAX_VALUE), 36));
          }
        });
  }

  /** A CSV file of integers, decimals, words and quoted names, in turn. */
  Path wideTable(int rows) throws IOException {
    String header =
        IntStream.range(0, WIDE_COLUMNS)
            .mapToObj(column -> "c" + column)
            .collect(Collectors.joining(",", "", "\n"));
    return ensure(
        "wide-" + rows + ".csv",
        rows,
        1,
        header,
        (number, random, line) -> {
          for (int column = 0; column < WIDE_COLUMNS; column++) {
            int value = random.nextInt(10_000);
            line.append(column == 0 ? "" : ",");
            switch (column % 4) {
              case 0 -> line.append('w').append(Integer.toString(value, 36));
              case 1 -> line.append(value).append(".5");
              case 2 -> line.append(value % 10 == 0 ? "\"Lee, Ann\"" : "Bob");
              default -> line.append(value);
            }
          }
        });
  }

  /** Ten words a line, of a million. As in text, a word's share falls with its rank. */
  Path words(int words) throws IOException {
    return ensure(
        "words-" + words + ".txt",
        words / 10,
        4,
        "",
        (number, random, line) -> {
          for (int word = 0; word < 10; word++) {
            long rank = (long) Math.pow(1e6, random.nextDouble());
            line.append(Long.toString(rank * PRIME % (rank * rank * 40), 36)).append(' ');
          }
        });
  }

  /** TeraSort's rows: a random key of ten bytes, and ninety more. */
  Path teraRows(int rows) throws IOException {
    return ensure(
        "tera-" + rows,
        rows,
        2,
        "",
        (number, random, line) -> {
          random.ints(10, ' ', '~').forEach(line::appendCodePoint);
          line.append("%089d".formatted(number));
        });
  }

  /** One SequenceFile of phones and their FlowBeans, at 44 bytes a record. */
  Path flowBeans(int phones) throws IOException {
    return ensure(
        "beans-" + phones + ".seq",
        folder -> {
          SplittableRandom random = new SplittableRandom(0);
          try (OutputStream file =
                  new BufferedOutputStream(Files.newOutputStream(onlyFile(folder)));
              SequenceFile.Writer out =
                  SequenceFile.createWriter(
                      new Configuration(),
                      SequenceFile.Writer.stream(new FSDataOutputStream(file, null)),
                      SequenceFile.Writer.keyClass(Text.class),
                      SequenceFile.Writer.valueClass(FlowBean.class),
                      SequenceFile.Writer.compression(SequenceFile.CompressionType.NONE))) {
            FlowBean flow = new FlowBean();
            for (int user = 0; user < phones; user++) {
              flow.set(random.nextInt(1_000_000), random.nextInt(10_000_000));
              out.append(new Text(Long.toString(phone(user))), flow);
            }
          }
        });
  }

  /** One file, as mongodump would write the collection of orders. */
  Path dumpOfOrders(int count) throws IOException {
    return dump("orders", Documents.ORDERS, count);
  }

  Path dumpOfSales(int count) throws IOException {
    return dump("sales", Documents.SALES, count);
  }

  /** The folder that a program writes. */
  Path writtenBy(String name, Program program) throws IOException {
    return ensure(
        name,
        folder -> {
          if (program
                  .launch()
                  .apply(folder.toString())
                  .inheritIO()
                  .start()
                  .onExit()
                  .join()
                  .exitValue()
              != 0) {
            throw new IOException("cannot make " + folder);
          }
        });
  }

  /** A table of one column, in which no two values are equal. */
  Path distinctValues(int count) throws IOException {
    return ensure(
        "distinct-" + count + ".csv",
        count,
        10,
        "customer\n",
        (number, random, line) ->
            line.append('u')
                .append(Long.toString((number * 0x9E3779B97F4A7C15L) & 0xFFFFFFFFFFFFL, 36))
                .append("@example.com"));
  }

  private Path dump(String name, Documents documents, int count) throws IOException {
    return ensure(
        name + "-" + count + ".bson",
        folder -> {
          try (OutputStream out =
              new BufferedOutputStream(Files.newOutputStream(onlyFile(folder)))) {
            for (int from = 0; from < count; from += Documents.BATCH) {
              for (RawBsonDocument order : documents.batch(from, count)) {
                ByteBuf bytes = order.getByteBuffer();
                out.write(bytes.array(), bytes.position(), bytes.remaining());
              }
            }
          }
        });
  }

  /** The file of an input that has one. */
  static Path onlyFile(Path folder) {
    return file(folder, 0);
  }

  private static Path file(Path folder, int number) {
    return folder.resolve(number + "-" + folder.getFileName());
  }

  private Path ensure(String name, int lines, int files, String header, Rows rows)
      throws IOException {
    return ensure(
        name,
        folder ->
            IntStream.range(0, files)
                .parallel()
                .forEach(
                    number -> write(file(folder, number), number, lines / files, header, rows)));
  }

  private Path ensure(String name, Contents contents) throws IOException {
    Path folder = root.resolve(name);
    Path done = folder.resolve("_done");
    if (!Files.exists(done)) {
      contents.write(Files.createDirectories(folder));
      Files.createFile(done);
    }
    warm(folder);
    return folder;
  }

  /** Brings the files into the page cache, so that the first program does not pay for that. */
  private static void warm(Path folder) throws IOException {
    ByteBuffer buffer = ByteBuffer.allocateDirect(1 << 20);
    try (DirectoryStream<Path> files = Files.newDirectoryStream(folder)) {
      for (Path file : files) {
        try (FileChannel in = FileChannel.open(file)) {
          while (in.read(buffer) >= 0) {
            buffer.clear();
          }
        }
      }
    }
  }

  private static void write(Path path, int file, long lines, String header, Rows rows) {
    SplittableRandom random = new SplittableRandom(file);
    StringBuilder line = new StringBuilder();
    try (OutputStream plain = Files.newOutputStream(path);
        BufferedWriter out =
            new BufferedWriter(
                new OutputStreamWriter(
                    path.toString().endsWith(".gz") ? new GZIPOutputStream(plain) : plain,
                    UTF_8))) {
      out.write(header);
      for (long i = 0; i < lines; i++) {
        line.setLength(0);
        rows.append(file * lines + i, random, line);
        out.append(line).append('\n');
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
