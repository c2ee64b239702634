package io.ferrodoop.jobs;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import io.ferrodoop.internal.CommandLine;
import io.ferrodoop.internal.Inputs;
import io.ferrodoop.internal.Settings;
import io.ferrodoop.internal.TableSync;
import io.ferrodoop.internal.UsageException;
import io.ferrodoop.internal.mapreduce.Listing;
import java.io.File;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.Reader;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.UUID;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.JobConf;

/**
 * Runs {@code sync}: a job for a load, then Rust's catching up in this JVM, and then one commit.
 */
final class SyncCommand {
  private static final int ATTEMPTS = 4;

  private final CommandLine line;
  private final Configuration conf;
  private final Launcher launcher;
  private final Report report;
  private final Command command;
  private boolean reloads;

  SyncCommand(CommandLine line, Configuration conf, Launcher launcher, Report report) {
    this.line = line;
    this.conf = conf;
    this.launcher = launcher;
    this.report = report;
    command = new Command(line, conf, launcher, report);
    reloads = line.sync().reloads();
  }

  void run() throws IOException, InterruptedException, ClassNotFoundException {
    JobConf own = new JobConf(conf);
    own.set(Settings.INPUT_URI, line.sources()[0]);
    Settings settings = Settings.of(own, own.getCredentials());
    try (IcebergTable table = open()) {
      for (int attempt = 1; !attempt(table, settings); attempt++) {
        if (attempt == ATTEMPTS) {
          throw new IOException(line.out() + " keeps changing; run sync again");
        }
      }
    }
  }

  private IcebergTable open() throws IOException {
    String file = line.sync().catalog();
    if (file == null) {
      Path folder = command.path(line.out());
      checkRenames(folder);
      return new IcebergTable(conf, folder.toString(), null, Map.of());
    }
    Properties read = new Properties();
    try (Reader in = Files.newBufferedReader(Paths.get(file))) {
      read.load(in);
    } catch (IOException | IllegalArgumentException e) {
      throw new UsageException("--catalog: cannot read " + file + " (" + e + ")");
    }
    Map<String, String> properties = new HashMap<>();
    read.stringPropertyNames().forEach(key -> properties.put(key, read.getProperty(key).strip()));
    String name = new File(file).getName().replaceFirst("\\.[^.]*$", "");
    return new IcebergTable(conf, line.out(), properties.getOrDefault("name", name), properties);
  }

  private void checkRenames(Path folder) throws IOException {
    if (!new PathResolver(conf).isOnDisks(folder)) {
      throw new UsageException(
          folder
              + " is on a store where two commits could overwrite each other; pass --catalog, with"
              + " a REST, Hive or JDBC catalog");
    }
  }

  /** A load that was killed may have left these two folders. */
  private static void checkUnused(FileSystem fs, Path folder) throws IOException {
    if (fs.exists(folder)) {
      for (FileStatus entry : fs.listStatus(folder, it -> !it.getName().startsWith("."))) {
        if (!entry.isDirectory() || !entry.getPath().getName().matches("(meta)?data")) {
          throw new UsageException(folder + " exists, and is no Iceberg table");
        }
      }
    }
  }

  private static void addParts(FileSystem fs, Path folder, List<Inputs.Chunk> parts)
      throws IOException {
    for (FileStatus entry : fs.listStatus(folder, it -> !Listing.isHidden(it.getName()))) {
      if (entry.isDirectory()) {
        addParts(fs, entry.getPath(), parts);
      } else {
        parts.add(new Inputs.Chunk(entry.getPath().toString(), 0, entry.getLen(), null));
      }
    }
  }

  /** Returns false if it must start again. */
  private boolean attempt(IcebergTable table, Settings settings)
      throws IOException, InterruptedException, ClassNotFoundException {
    boolean exists = table.refresh();
    boolean loads = !exists || reloads;
    Path location = command.path(table.location());
    FileSystem fs = location.getFileSystem(conf);
    if (table.commitsByRename()) {
      checkRenames(location);
    }
    if (!exists) {
      checkUnused(fs, location);
    }
    TableSync sync = new TableSync(settings, table.describe(!loads));
    Path folder = launcher.scratch(location.suffix("/data/" + UUID.randomUUID()));
    TableSync.Load load = null;
    List<Inputs.Chunk> parts = new ArrayList<>();
    if (loads) {
      String start = sync.beginLoad();
      load = new TableSync.Load(start, command.run(sync.loadStage(), null, folder));
      addParts(fs, folder, parts);
    }
    TableSync.Outcome outcome = sync.run(load, new Inputs(conf, parts), fs, folder);
    if (outcome.commit().isEmpty()) {
      System.err.println("sync: " + outcome.message());
      reloads = true;
      return false;
    }
    // A commit that reports a failure may still have happened, so its files stay from here on.
    if (!launcher.keep(folder)) {
      throw new InterruptedIOException("the command was interrupted");
    } else if (!commit(table, outcome.commit(), fs, location)) {
      System.err.println("sync: another writer has changed the table; starting again");
      return false;
    }
    report.synced(outcome.summary());
    System.err.println("sync: " + outcome.message());
    return true;
  }

  /** A rename on a local disk replaces its target, so commits take turns there. */
  private static boolean commit(IcebergTable table, String json, FileSystem fs, Path location)
      throws IOException {
    Path real = table.commitsByRename() ? fs.resolvePath(location) : null;
    if (real == null || !real.toUri().getScheme().equals("file")) {
      return table.commit(json);
    }
    try (FileChannel file =
        FileChannel.open(Paths.get(real.toUri().getPath(), ".lock"), CREATE, WRITE)) {
      file.lock();
      return table.commit(json);
    }
  }
}
