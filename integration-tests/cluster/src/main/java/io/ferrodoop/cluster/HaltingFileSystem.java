package io.ferrodoop.cluster;

import java.io.IOException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.util.Progressable;

/**
 * HDFS for tests that kill a job in mid-commit. It halts the local runner's JVM, or a job's first
 * master, just before a change that the pattern {@code halt.before} finds. A change reads {@code
 * create PATH}, {@code delete PATH} or {@code rename FROM TO}. {@code halt.skip} lets so many pass.
 */
public final class HaltingFileSystem extends DistributedFileSystem {
  private static final int KILLED = 137;
  private static final AtomicInteger MATCHES = new AtomicInteger();

  private void before(String change) {
    String container = System.getenv("CONTAINER_ID");
    boolean isVictim =
        container == null
            ? getConf().get("mapreduce.framework.name", "local").equals("local")
            : container.endsWith("_01_000001");
    if (isVictim
        && Pattern.compile(getConf().getRaw("halt.before")).matcher(change).find()
        && MATCHES.getAndIncrement() == getConf().getInt("halt.skip", 0)) {
      Runtime.getRuntime().halt(KILLED);
    }
  }

  @Override
  public FSDataOutputStream create(
      Path path,
      FsPermission permission,
      boolean overwrite,
      int bufferSize,
      short replication,
      long blockSize,
      Progressable progress)
      throws IOException {
    before("create " + path);
    return super.create(path, permission, overwrite, bufferSize, replication, blockSize, progress);
  }

  @Override
  public boolean delete(Path path, boolean recursive) throws IOException {
    before("delete " + path);
    return super.delete(path, recursive);
  }

  @Override
  public boolean rename(Path from, Path to) throws IOException {
    before("rename " + from + " " + to);
    return super.rename(from, to);
  }
}
