package io.ferrodoop.internal.mapreduce;

import io.ferrodoop.internal.FileVersion;
import io.ferrodoop.internal.Inputs;
import io.ferrodoop.internal.Planner;
import io.ferrodoop.internal.Stage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.BlockLocation;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.LocatedFileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.security.TokenCache;

/** Has Rust combine a job's files into splits, and tells Hadoop which hosts hold each. */
public final class FileSplits {
  private static final int MOST_HOSTS = 3;

  private final Map<Path, FileVersion> versions = new HashMap<>();
  private final List<Path> paths = new ArrayList<>();
  private final List<BlockLocation> blocks = new ArrayList<>();

  private FileSplits(JobContext job) throws IOException {
    Listing listing = new Listing(job);
    TokenCache.obtainTokensForNamenodes(
        job.getCredentials(), listing.roots().toArray(Path[]::new), job.getConfiguration());
    for (FileStatus file : listing.files()) {
      FileSystem fs = file.getPath().getFileSystem(job.getConfiguration());
      versions.put(file.getPath(), FileVersion.of(fs, file));
      BlockLocation[] found =
          file instanceof LocatedFileStatus located
              ? located.getBlockLocations()
              : fs.getFileBlockLocations(file, 0, file.getLen());
      // The pieces cover the listed length exactly, whatever the blocks say.
      long start = 0;
      for (int i = 0; i < Math.max(found.length, 1); i++) {
        long end =
            i + 1 < found.length
                ? Math.min(found[i + 1].getOffset(), file.getLen())
                : file.getLen();
        if (i == 0 || end > start) {
          paths.add(file.getPath());
          blocks.add(
              new BlockLocation(
                  null, found.length == 0 ? null : found[i].getHosts(), start, end - start));
        }
        start = end;
      }
    }
  }

  /** YARN takes any of a split's hosts, so one that holds few of its bytes is left out. */
  public static String[] bestHosts(Map<String, Long> held) {
    long most = held.values().stream().max(Comparator.naturalOrder()).orElse(0L);
    return held.keySet().stream()
        .filter(host -> held.get(host) >= most / 2)
        .sorted(Comparator.comparing(held::get).reversed())
        .limit(MOST_HOSTS)
        .toArray(String[]::new);
  }

  /** The splits of a user's own job. */
  public static List<InputSplit> of(JobContext job) throws IOException {
    Configuration conf = job.getConfiguration();
    ContainerOptions.addTo(conf);
    return of(job, null, JobSettings.isLocal(conf) ? JobSettings.localMaps(conf) : 1);
  }

  /** Unless the input is small, it has the same number of splits for each of the cores. */
  public static List<InputSplit> of(JobContext job, Stage stage, int cores) throws IOException {
    Secrets.hideAll(job);
    return new FileSplits(job).combine(job, stage, cores);
  }

  private List<InputSplit> combine(JobContext job, Stage stage, int cores) throws IOException {
    Map<String, Long> numbers = new HashMap<>();
    long[] hosts = new long[blocks.size()];
    List<Inputs.Chunk> pieces = new ArrayList<>();
    for (int i = 0; i < hosts.length; i++) {
      BlockLocation block = blocks.get(i);
      pieces.add(
          new Inputs.Chunk(paths.get(i).toString(), block.getOffset(), block.getLength(), null));
      String[] names = block.getHosts();
      hosts[i] =
          numbers.computeIfAbsent(names.length == 0 ? "" : names[0], name -> (long) numbers.size());
    }
    Configuration conf = job.getConfiguration();
    long[] chunks =
        Planner.combineFiles(
            stage,
            JobSettings.all(job),
            new Inputs(conf, pieces),
            hosts,
            conf.getLong(FileInputFormat.SPLIT_MAXSIZE, 0),
            cores);

    List<InputSplit> splits = new ArrayList<>();
    int first = 0;
    for (int at = 4; at <= chunks.length; at += 4) {
      if (at == chunks.length || chunks[at] != chunks[first]) {
        splits.add(split(Arrays.copyOfRange(chunks, first, at)));
        first = at;
      }
    }
    return splits;
  }

  /**
   * Each chunk is four numbers: its split, the first piece of its file, its start and its length.
   */
  private InputSplit split(long[] chunks) throws IOException {
    int count = chunks.length / 4;
    Path[] files = new Path[count];
    long[] starts = new long[count];
    long[] lengths = new long[count];
    Map<String, Long> held = new HashMap<>();
    for (int i = 0; i < count; i++) {
      int piece = (int) chunks[4 * i + 1];
      files[i] = paths.get(piece);
      starts[i] = chunks[4 * i + 2];
      lengths[i] = chunks[4 * i + 3];
      for (; piece < paths.size() && paths.get(piece).equals(files[i]); piece++) {
        BlockLocation block = blocks.get(piece);
        long shared =
            Math.min(starts[i] + lengths[i], block.getOffset() + block.getLength())
                - Math.max(starts[i], block.getOffset());
        for (String host : shared > 0 ? block.getHosts() : new String[0]) {
          held.merge(host, shared, Long::sum);
        }
      }
    }

    return new VersionedSplit(
        files,
        starts,
        lengths,
        bestHosts(held),
        Stream.of(files).map(versions::get).toArray(FileVersion[]::new));
  }
}
