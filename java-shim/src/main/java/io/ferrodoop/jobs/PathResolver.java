package io.ferrodoop.jobs;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.net.URI;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.Path;

/**
 * Tells where paths really lead, through links, ViewFS mounts and other ways into a file system.
 */
final class PathResolver {
  /** Schemes that reach the same files as another. */
  private static final Map<String, String> ALIASES =
      Map.of(
          "webhdfs",
          "hdfs",
          "swebhdfs",
          "hdfs",
          "s3",
          "s3a",
          "s3n",
          "s3a",
          "abfss",
          "abfs",
          "wasb",
          "abfs",
          "wasbs",
          "abfs");

  private final Configuration conf;
  private final Map<Path, String> known = new HashMap<>();

  PathResolver(Configuration conf) {
    this.conf = conf;
  }

  /** Whether {@code inner} is {@code outer} or lies in it, as it is named or as it resolves. */
  boolean holds(Path outer, Path inner) throws IOException {
    for (Path above = inner; above != null; above = above.getParent()) {
      if (location(above).startsWith(location(outer))) {
        return true;
      }
    }
    return false;
  }

  /** Whether it leads to HDFS or a local disk, which rename a folder in one step. */
  boolean isOnDisks(Path path) throws IOException {
    String scheme = location(path).split(":", 2)[0];
    if (scheme.equals("viewfs")) {
      // No mount point covers it, so it will be made in the table's fallback.
      String table = Objects.requireNonNullElse(path.toUri().getAuthority(), "default");
      String fallback = conf.get("fs.viewfs.mounttable." + table + ".linkFallback");
      return fallback == null || isOnDisks(new Path(fallback));
    }
    return scheme.equals("hdfs") || scheme.equals("file");
  }

  /** The scheme and the path, with a slash at the end. */
  private String location(Path path) throws IOException {
    if (!known.containsKey(path)) {
      known.put(path, locate(path));
    }
    return known.get(path);
  }

  private String locate(Path path) throws IOException {
    FileSystem fs = path.getFileSystem(conf);
    if (fs instanceof LocalFileSystem local) {
      return location("file", local.pathToFile(path).getCanonicalPath());
    }
    Path target;
    try {
      target = fs.resolvePath(path);
    } catch (FileNotFoundException e) {
      if (path.isRoot()) {
        throw e;
      }
      return location(path.getParent()) + path.getName() + "/";
    }
    URI uri = target.toUri();
    return switch (uri.getScheme()) {
      case "file" -> location(target);
      // An archive's host starts with the scheme of the file system that holds it.
      case "har" ->
          location(
              uri.getHost() == null
                  ? FileSystem.getDefaultUri(conf).getScheme()
                  : uri.getHost().split("-", 2)[0],
              uri.getPath());
      default -> location(uri.getScheme(), uri.getPath().replaceFirst("^/\\.reserved/raw", ""));
    };
  }

  /** One name node has many names, so the host is left out. That can only refuse too much. */
  private static String location(String scheme, String path) {
    return ALIASES.getOrDefault(scheme, scheme) + ":" + path + (path.endsWith("/") ? "" : "/");
  }
}
