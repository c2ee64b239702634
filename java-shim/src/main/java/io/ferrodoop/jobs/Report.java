package io.ferrodoop.jobs;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ferrodoop.internal.Reports;
import io.ferrodoop.internal.Reports.CommandRun;
import io.ferrodoop.internal.Reports.JobRun;
import io.ferrodoop.internal.Stage;
import io.ferrodoop.internal.UsageException;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.util.ShutdownHookManager;

/**
 * The file of {@code --report}. It is written at the start, when a job is submitted and at the end,
 * so it never shows an earlier run.
 */
final class Report {
  private static final String RUNNING = "running";

  private final String[] arguments;
  private final Configuration conf;
  private final String file;
  private final long started = System.currentTimeMillis();
  private final Map<String, JobRun> jobs = new LinkedHashMap<>();
  private byte[] plan;
  private String sync;
  private boolean ended;

  Report(String[] arguments, Configuration conf) throws IOException {
    this.arguments = arguments;
    this.conf = conf;
    file = Reports.file(arguments).orElse(null);
    if (file == null) {
      return;
    }
    try {
      write(RUNNING, null);
    } catch (IOException e) {
      throw new UsageException(e.getMessage());
    }
    // Before the launcher's own hook, whose kill would look like a failure.
    ShutdownHookManager.get()
        .addShutdownHook(this::interrupted, FileSystem.SHUTDOWN_HOOK_PRIORITY + 2);
  }

  private void interrupted() {
    try {
      end("interrupted", null);
    } catch (IOException e) {
      System.err.println("ferrodoop: " + e.getMessage());
    }
  }

  synchronized void planned(Stage stage) {
    plan = stage.plan();
  }

  synchronized void submitted(String id, Stage stage) throws IOException {
    long now = System.currentTimeMillis();
    planned(stage);
    jobs.put(id, new JobRun(id, plan, RUNNING, now, now, new String[0], new long[0]));
    write(RUNNING, null);
  }

  synchronized void finished(String id, boolean succeeded, Map<String, Long> counters) {
    JobRun job = jobs.get(id);
    jobs.put(
        id,
        new JobRun(
            id,
            job.plan(),
            succeeded ? "succeeded" : "failed",
            job.started(),
            System.currentTimeMillis(),
            counters.keySet().toArray(new String[0]),
            counters.values().stream().mapToLong(Long::longValue).toArray()));
  }

  synchronized void synced(String summary) {
    sync = summary;
  }

  /** Only the first call counts. */
  synchronized void end(String status, String error) throws IOException {
    write(status, error);
    ended = true;
  }

  private void write(String status, String error) throws IOException {
    if (file == null || ended) {
      return;
    }
    CommandRun command =
        new CommandRun(plan, status, error, sync, started, System.currentTimeMillis());
    byte[] json = Reports.json(arguments, command, List.copyOf(jobs.values())).getBytes(UTF_8);
    try (OutputStream out = open()) {
      out.write(json);
    } catch (IOException | IllegalArgumentException e) {
      throw new IOException("--report: cannot write " + file + " (" + e + ")", e);
    }
  }

  /** A scheduler looks for the file on the machine that has run the command. */
  private OutputStream open() throws IOException {
    if (!file.matches("\\w+:/.*")) {
      return Files.newOutputStream(Paths.get(file));
    }
    Path path = new Path(file);
    return path.getFileSystem(conf).create(path, true);
  }
}
