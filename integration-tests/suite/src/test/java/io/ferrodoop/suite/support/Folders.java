package io.ferrodoop.suite.support;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Local folders. */
public final class Folders {
  private Folders() {}

  /** The names in a folder, without Hadoop's checksum files. */
  public static List<String> names(Path folder) throws IOException {
    try (Stream<Path> entries = Files.list(folder)) {
      return entries
          .map(entry -> entry.getFileName().toString())
          .filter(name -> !name.endsWith(".crc"))
          .sorted()
          .toList();
    }
  }

  /** The files at any depth, without those that vanish while it looks. */
  public static List<Path> files(Path folder) {
    File[] entries = folder.toFile().listFiles();
    return Stream.of(entries == null ? new File[0] : entries)
        .map(File::toPath)
        .filter(entry -> !Files.isSymbolicLink(entry))
        .flatMap(entry -> Files.isRegularFile(entry) ? Stream.of(entry) : files(entry).stream())
        .toList();
  }

  /** The text of each part of a job's output. */
  public static List<String> parts(Path out) throws IOException {
    List<String> parts = new ArrayList<>();
    for (String name : names(out)) {
      if (name.startsWith("part-")) {
        parts.add(Files.readString(out.resolve(name)));
      }
    }
    return parts;
  }
}
