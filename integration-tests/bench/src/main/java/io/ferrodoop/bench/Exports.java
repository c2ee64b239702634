package io.ferrodoop.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;

/**
 * Digests of a collection that was exported to a local folder. Each is the number of documents and
 * the sum of their hashes, because programs cut and order the documents differently.
 */
final class Exports {
  private final MessageDigest hash = Storage.sha256();
  private long count;
  private long sum;

  private Exports() {}

  static String ofBson(String folder, boolean gzip) throws IOException {
    Exports documents = new Exports();
    for (Path file : files(folder, gzip ? ".bson.gz" : ".bson")) {
      try (InputStream bytes = Files.newInputStream(file);
          InputStream in =
              new BufferedInputStream(
                  gzip ? new GZIPInputStream(bytes, 1 << 17) : bytes, 1 << 17)) {
        for (byte[] head = in.readNBytes(4); head.length > 0; head = in.readNBytes(4)) {
          int length = Integer.reverseBytes(ByteBuffer.wrap(head).getInt());
          documents.add(in.readNBytes(length - head.length));
        }
      }
    }
    return documents.digest(folder);
  }

  static String ofJsonLines(String folder) throws IOException {
    Exports documents = new Exports();
    for (Path file : files(folder, ".jsonl")) {
      try (BufferedReader in = Files.newBufferedReader(file)) {
        for (String line = in.readLine(); line != null; line = in.readLine()) {
          documents.add(line.getBytes(UTF_8));
        }
      }
    }
    return documents.digest(folder);
  }

  /** DuckDB reads the values of {@code columns}, which are SQL expressions. */
  static String ofParquet(String folder, String columns) throws IOException {
    return DuckDb.answer(
        "SELECT count(*), sum(hash(%s)) FROM read_parquet(%s)"
            .formatted(columns, DuckDb.quoted(folder + "/*.parquet")));
  }

  private static List<Path> files(String folder, String ending) throws IOException {
    try (Stream<Path> all = Files.walk(Path.of(folder))) {
      return all.filter(file -> file.toString().endsWith(ending)).toList();
    }
  }

  private void add(byte[] document) {
    count++;
    sum += ByteBuffer.wrap(hash.digest(document)).getLong();
  }

  private String digest(String folder) throws IOException {
    if (count == 0) {
      throw new IOException(folder + " is empty");
    }
    return count + "|" + Long.toHexString(sum);
  }
}
