package io.ferrodoop.internal.mapreduce;

import io.ferrodoop.internal.BadInputException;
import io.ferrodoop.internal.Planner;
import io.ferrodoop.internal.UsageException;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.fs.GlobPattern;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.LocatedFileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.PathFilter;
import org.apache.hadoop.fs.RemoteIterator;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.util.StringUtils;

/**
 * The files of a job's input: each once, from folders of any depth, without the names that start
 * with {@code _} or a dot.
 *
 * <p>Hadoop's own listing drops nested folders in silence, reads a file twice if two paths match
 * it, and starts a process for each local file.
 */
public final class Listing {
  private final Configuration conf;
  private final List<FileStatus> roots = new ArrayList<>();
  private final PathFilter filter;

  public Listing(JobContext job) throws IOException {
    conf = job.getConfiguration();
    filter = FileInputFormat.getInputPathFilter(job);
    String names = conf.getRaw(FileInputFormat.INPUT_DIR);
    if (names == null || names.isEmpty()) {
      throw new UsageException("the job has no input path");
    }
    for (String name : StringUtils.split(names)) {
      Path path = new Path(StringUtils.unEscapeString(name));
      roots.addAll(matches(path.getFileSystem(conf), path));
    }
  }

  /** The files and folders that the job's paths and globs name. */
  public List<Path> roots() {
    return roots.stream().map(FileStatus::getPath).toList();
  }

  /** Walks the folders. */
  public List<FileStatus> files() throws IOException {
    Map<String, FileStatus> files = new TreeMap<>();
    for (FileStatus root : roots) {
      add(root.getPath().getFileSystem(conf), root, files);
    }
    return new ArrayList<>(files.values());
  }

  /** A path that exists means itself, even if it has a glob's characters. */
  private List<FileStatus> matches(FileSystem fs, Path path) throws IOException {
    if (fs.exists(path)) {
      return List.of(fs.getFileStatus(path));
    }
    FileStatus[] matches;
    try {
      matches = fs.globStatus(path, this::isWanted);
    } catch (IllegalArgumentException e) {
      throw new BadInputException(
          "Hadoop cannot match " + path + " where a name has a colon; name the folder instead");
    }
    if (matches == null) {
      throw new BadInputException("the input " + path + " does not exist");
    }
    List<String> typed = Arrays.asList(fs.makeQualified(path).toString().split("/", -1));
    List<FileStatus> shown = new ArrayList<>();
    for (FileStatus match : matches) {
      Path folder = match.getPath().getParent();
      if (Stream.of(String.valueOf(folder).split("/", -1))
          .allMatch(name -> !isHidden(name) || typed.contains(name))) {
        shown.add(match);
      }
    }
    if (shown.isEmpty()) {
      throw new BadInputException("the input " + path + " matches no file");
    }
    if (fs instanceof LocalFileSystem local) {
      for (Path folder :
          shown.stream().map(match -> match.getPath().getParent()).collect(Collectors.toSet())) {
        checkNames(local.pathToFile(folder), new GlobPattern(path.getName())::matches);
      }
    }
    return List.copyOf(shown);
  }

  /** As in Spark, the partition folder of a column such as {@code _type} is not hidden. */
  public static boolean isHidden(String name) {
    return (name.startsWith("_") && !name.contains("=")) || name.startsWith(".");
  }

  private boolean isWanted(Path path) {
    return (!isHidden(path.getName()) || isOfDump(path)) && (filter == null || filter.accept(path));
  }

  /** Whether a hidden name is that of a collection's file. */
  private boolean isOfDump(Path path) {
    try {
      String other = Planner.companionOf(path.getName());
      return other != null && path.getFileSystem(conf).exists(new Path(path.getParent(), other));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Hadoop leaves a local file out of a listing, in silence, if it cannot find it by its name. */
  private static void checkNames(File folder, Predicate<String> wanted) throws IOException {
    for (String name : FileUtil.list(folder)) {
      if (!isHidden(name) && wanted.test(name) && !new File(folder, name).exists()) {
        throw new BadInputException(
            "cannot open "
                + new File(folder, name)
                + ": it is a broken link, or its name is not in the locale's encoding, "
                + System.getProperty("sun.jnu.encoding"));
      }
    }
  }

  private void add(FileSystem fs, FileStatus entry, Map<String, FileStatus> files)
      throws IOException {
    if (fs instanceof LocalFileSystem local) {
      addLocal(local, entry.getPath(), files);
    } else if (entry.isDirectory()) {
      // This listing brings the blocks' hosts along, which saves a call for each file.
      RemoteIterator<LocatedFileStatus> children = fs.listLocatedStatus(entry.getPath());
      while (children.hasNext()) {
        FileStatus child = children.next();
        if (isWanted(child.getPath())) {
          // ViewFS lists a mount point as a link.
          add(fs, child.isSymlink() ? fs.getFileStatus(child.getPath()) : child, files);
        }
      }
    } else {
      files.put(entry.getPath().toString(), entry);
    }
  }

  /** Hadoop's status of a local file takes five system calls, and this takes one. */
  private void addLocal(LocalFileSystem fs, Path path, Map<String, FileStatus> files)
      throws IOException {
    File file = fs.pathToFile(path);
    BasicFileAttributes found = Files.readAttributes(file.toPath(), BasicFileAttributes.class);
    if (found.isDirectory()) {
      checkNames(file, name -> true);
      for (String name : FileUtil.list(file)) {
        // As a path alone, a name with a colon is not taken for a URI.
        Path child = new Path(path, new Path(null, null, name));
        if (isWanted(child)) {
          addLocal(fs, child, files);
        }
      }
    } else if (!found.isRegularFile()) {
      // It has no length, and would pass for empty.
      throw new BadInputException(
          "the input " + file + " is a pipe or a device; save its content as a file first");
    } else {
      long modified = found.lastModifiedTime().toMillis();
      // A link and its target are one file.
      files.putIfAbsent(
          file.getCanonicalPath(), new FileStatus(found.size(), false, 1, 0, modified, path));
    }
  }
}
