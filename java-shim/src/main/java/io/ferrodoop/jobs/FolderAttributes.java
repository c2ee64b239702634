package io.ferrodoop.jobs;

import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.QuotaUsage;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.util.Shell;

/**
 * What a folder would lose if a new one took its name: its owner and permissions, ACL, extended
 * attributes, quota, snapshots, encryption zone, and its storage and erasure-coding policies.
 */
final class FolderAttributes {
  /** Null if they cannot all be read. */
  private final List<Object> values;

  private FolderAttributes(List<Object> values) {
    this.values = values;
  }

  static FolderAttributes of(FileSystem fs, Path folder) {
    try {
      if (fs instanceof LocalFileSystem local) {
        return new FolderAttributes(ofLocal(local.pathToFile(folder).toPath()));
      }
      Path real = fs.resolvePath(folder);
      FileSystem target = real.getFileSystem(fs.getConf());
      return target instanceof LocalFileSystem
          ? of(target, real)
          : new FolderAttributes(ofRemote(target, real));
    } catch (IOException | UnsupportedOperationException e) {
      return new FolderAttributes(null);
    }
  }

  /** Whether that folder is known to have the same. */
  boolean match(FileSystem fs, Path folder) {
    return values != null && values.equals(of(fs, folder).values);
  }

  /** Whether every folder below that one has the same, given that it has them itself. */
  boolean matchBelow(FileSystem fs, Path folder) throws IOException {
    if (fs instanceof LocalFileSystem local) {
      // One process lists them all. Each line starts with the mode, the links, the owner and the
      // group.
      String top = local.pathToFile(folder).toString();
      return Shell.execCommand("find", top, "-type", "d", "-exec", "ls", "-ldn", "{}", "+")
              .lines()
              .map(line -> line.replaceFirst("^(\\S+) +\\d+ +(\\d+) +(\\d+) .*", "$1 $2 $3"))
              .distinct()
              .count()
          == 1;
    }
    for (FileStatus entry : fs.listStatus(folder)) {
      if (entry.isDirectory() && !(match(fs, entry.getPath()) && matchBelow(fs, entry.getPath()))) {
        return false;
      }
    }
    return true;
  }

  /** Java cannot see a POSIX ACL, and {@code ls} shows only that there is one. */
  private static List<Object> ofLocal(java.nio.file.Path folder) throws IOException {
    String mode = Shell.execCommand("ls", "-ld", folder.toString()).split(" ", 2)[0];
    return mode.endsWith("+")
        ? null
        : List.of(mode, Files.readAttributes(folder, "unix:uid,gid,dev"));
  }

  private static List<Object> ofRemote(FileSystem fs, Path folder) throws IOException {
    FileStatus status = fs.getFileStatus(folder);
    QuotaUsage quota = fs.getQuotaUsage(folder);
    Map<String, String> extended = new HashMap<>();
    fs.getXAttrs(folder).forEach((name, value) -> extended.put(name, Arrays.toString(value)));
    List<Object> values = new ArrayList<>();
    Collections.addAll(
        values,
        fs.getUri(),
        status.getOwner(),
        status.getGroup(),
        status.getPermission(),
        status.hasAcl() ? fs.getAclStatus(folder).getEntries() : null,
        status.isSnapshotEnabled(),
        extended,
        quota.getQuota(),
        quota.getSpaceQuota(),
        quota.isTypeQuotaSet(),
        fs.getStoragePolicy(folder).getName());
    if (status.isEncrypted() || status.isErasureCoded()) {
      if (!(fs instanceof DistributedFileSystem hdfs)) {
        return null;
      }
      Collections.addAll(values, hdfs.getEZForPath(folder), hdfs.getErasureCodingPolicy(folder));
    }
    return values;
  }
}
