package io.ferrodoop.jobs;

import io.ferrodoop.internal.Planner;
import io.ferrodoop.internal.Stage;
import io.ferrodoop.internal.TargetCollection;
import io.ferrodoop.internal.mapreduce.JobSettings;
import io.ferrodoop.internal.mapreduce.RejectedFile;
import io.ferrodoop.internal.mapreduce.TaskHost;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.IOUtils;
import org.apache.hadoop.mapreduce.Counters;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.TaskCompletionEvent;
import org.apache.hadoop.util.ShutdownHookManager;

/** Runs jobs one after another, and leaves nothing behind when one fails or is interrupted. */
final class Launcher implements Closeable {
  private static final int EVENTS_AT_ONCE = 1000;
  private static final long ABORT_MILLIS = 5000;
  private static final int POLLS_FOR_A_LOOK_AT_EVENTS = 5;

  private final Configuration conf;
  private final Report report;
  private final List<Path> scratch = new ArrayList<>();
  private Job running;

  /** A job has failed in its master, which makes one attempt at a task. Another may succeed. */
  static final class MasterFailure extends IOException {
    private static final long serialVersionUID = 1;

    MasterFailure(String cause) {
      super(cause);
    }
  }

  Launcher(Configuration conf, Report report) {
    this.conf = conf;
    this.report = report;
    ShutdownHookManager.get()
        .addShutdownHook(() -> IOUtils.closeStream(this), FileSystem.SHUTDOWN_HOOK_PRIORITY + 1);
  }

  /** Has the folder removed at the end. */
  synchronized Path scratch(Path folder) {
    scratch.add(folder);
    return folder;
  }

  /** Takes that back. Returns false if the folder has been removed already. */
  synchronized boolean keep(Path folder) {
    return scratch.remove(folder);
  }

  /** Returns when the job has succeeded. Hadoop's own wait would look only every five seconds. */
  void run(Job job) throws IOException, InterruptedException, ClassNotFoundException {
    Path folder = WholeOutputFormat.folder(job);
    boolean local = JobSettings.isLocal(conf);
    submit(job);
    Stage stage = Stages.of(job);
    String name = stage.name();
    if (stage.inferredSchema() != null) {
      System.err.println(name + ": schema " + stage.inferredSchema());
    }
    synchronized (this) {
      running = job;
      if (WholeOutputFormat.hasFolder(stage)) {
        scratch(WholeOutputFormat.workFolder(job));
      }
    }
    if (!local) {
      System.err.println(name + ": running as " + job.getJobID());
    }
    String id = job.getJobID().toString();
    report.submitted(id, stage);
    try {
      await(name, job, local);
    } catch (IOException e) {
      report.finished(id, false, counters(job));
      throw e;
    }
    synchronized (this) {
      running = null;
    }
    Map<String, Long> counters = counters(job);
    report.finished(id, job.isSuccessful(), counters);
    if (!job.isSuccessful()) {
      String cause = Diagnosis.of(job);
      if (Tuning.isSentToMaster(job.getConfiguration()) && Diagnosis.deservesRetry(job, cause)) {
        throw new MasterFailure(Diagnosis.summary(cause));
      }
      throw new IOException(name + " failed: " + Diagnosis.summary(cause));
    }
    if (stage.isSurvey()) {
      return;
    }
    System.err.println(name + ": " + summary(counters));
    if (stage.overwritesPartitions()
        && UnfinishedPartitions.areIn(folder.getFileSystem(conf), folder)) {
      System.err.println(
          name
              + ": the lake has no _SUCCESS, because another job has not finished its partitions;"
              + " if that has failed, run it again");
    }
    Path rejected = new Path(folder, RejectedFile.FOLDER);
    if (stage.writesCollection() && stage.skips() && folder.getFileSystem(conf).exists(rejected)) {
      System.err.println(name + ": the rejected records are in " + rejected);
    }
  }

  private static void await(String name, Job job, boolean local)
      throws IOException, InterruptedException {
    int seen = 0;
    try (Progress progress = new Progress(name)) {
      for (int poll = 1; !job.isComplete(); poll++) {
        progress.show(job);
        if (!local && poll % POLLS_FOR_A_LOOK_AT_EVENTS == 0) {
          seen += failIfLasting(name, job, seen);
        }
        Thread.sleep(local ? 10 : 100);
      }
    }
  }

  private static void submit(Job job)
      throws IOException, InterruptedException, ClassNotFoundException {
    try {
      job.submit();
    } catch (IOException e) {
      if (Stages.isSetUp(job)) {
        StageCommitter.apply(TargetCollection.ABORT, job);
      }
      // A queue may allow a container fewer cores than the client's settings say.
      if (Tuning.isSentToMaster(job.getConfiguration())
          && String.valueOf(e.getMessage()).contains("Invalid resource request")) {
        throw new MasterFailure(Diagnosis.summary(e.getMessage()));
      }
      throw e;
    }
  }

  /**
   * Hadoop lets no task forgo its retries, so this fails, and closing the launcher ends the job.
   * Returns how many more events it has seen.
   */
  private static int failIfLasting(String name, Job job, int seen)
      throws IOException, InterruptedException {
    TaskCompletionEvent[] events;
    Optional<String> cause;
    try {
      events = job.getTaskCompletionEvents(seen, EVENTS_AT_ONCE);
      cause = Diagnosis.lasting(job, events);
    } catch (IOException e) {
      // The job may just have ended, on a cluster without a history server. Its state decides.
      return 0;
    }
    if (cause.isPresent()) {
      throw new IOException(name + " failed: " + cause.get());
    }
    return events.length;
  }

  /** Our counters, or none if the cluster has forgotten the job. */
  private static Map<String, Long> counters(Job job) {
    Map<String, Long> ours = new TreeMap<>();
    try {
      Counters all = job.getCounters();
      if (all != null) {
        ours.put("RECORDS_READ", 0L);
        all.getGroup(TaskHost.COUNTERS).forEach(it -> ours.put(it.getName(), it.getValue()));
      }
    } catch (IOException e) {
      // A cluster without a history server forgets a job soon after its end.
      ours.clear();
    }
    return ours;
  }

  private static String summary(Map<String, Long> counters) {
    if (counters.isEmpty()) {
      return "done";
    }
    Object[] counts =
        Stream.of("READ", "PASSED_OVER", "REJECTED", "WRITTEN")
            .map(name -> counters.getOrDefault("RECORDS_" + name, 0L))
            .toArray();
    return String.format(
            Locale.ROOT,
            "%,d records read, %,d passed over, %,d rejected; %,d rows written",
            counts)
        + some(counters.get("RECORDS_UNCHANGED"), "there already")
        + some(counters.get("RECORDS_OVERFLOWED"), "with values in _overflow");
  }

  private static String some(Long count, String what) {
    return count == null || count == 0
        ? ""
        : String.format(Locale.ROOT, ", %,d of them %s", count, what);
  }

  private synchronized void killRunning() throws IOException {
    if (running == null) {
      return;
    }
    running.killJob();
    // The local runner ends with this JVM, and its committer may have something to undo.
    Stage stage = Stages.of(running);
    boolean leavesTraces =
        stage.writesCollection()
            || stage.overwritesPartitions()
            || Placement.of(running) != Placement.BESIDE;
    if (JobSettings.isLocal(conf) && leavesTraces) {
      long deadline = System.currentTimeMillis() + ABORT_MILLIS;
      while (!running.isComplete() && System.currentTimeMillis() < deadline) {
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(10));
      }
    }
    running = null;
  }

  /** Ends the job that has failed with this message, and says why the next one is to run. */
  void abandon(Stage next, String failure) throws IOException {
    killRunning();
    System.err.println(next.name() + ": " + Planner.remedy(failure));
  }

  @Override
  public synchronized void close() throws IOException {
    killRunning();
    for (Path folder : scratch) {
      folder.getFileSystem(conf).delete(folder, true);
    }
    scratch.clear();
  }
}
