package io.ferrodoop.jobs;

import io.ferrodoop.internal.CommandLine;
import io.ferrodoop.internal.Inputs;
import io.ferrodoop.internal.Planner;
import io.ferrodoop.internal.Settings;
import io.ferrodoop.internal.Stage;
import io.ferrodoop.internal.UsageException;
import io.ferrodoop.internal.mapreduce.JobSettings;
import io.ferrodoop.internal.mapreduce.Secrets;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;

/** Runs a command line: one job for each stage of its plan. */
final class Command {
  private final CommandLine line;
  private final Configuration conf;
  private final Launcher launcher;
  private final Report report;

  Command(CommandLine line, Configuration conf, Launcher launcher, Report report) {
    this.report = report;
    this.line = line;
    this.conf = conf;
    this.launcher = launcher;
    for (int key = 0; key < line.settings().length; key += 2) {
      conf.set(line.settings()[key], line.settings()[key + 1]);
    }
  }

  Path path(String name) throws IOException {
    try {
      Path path = new Path(name);
      return path.getFileSystem(conf).makeQualified(path);
    } catch (IllegalArgumentException e) {
      throw new UsageException(
          "\"" + name + "\" is no path for Hadoop: " + Diagnosis.summary(e.toString()));
    }
  }

  private Path scratch(Path out, Stage stage) throws IOException {
    return line.isDryRun()
        ? Placement.BESIDE.folder(out, "planned")
        : launcher.scratch(Placement.scratch(out, stage, conf));
  }

  /**
   * The folder that passes one stage's output to the next. It is removed unless the user names it.
   */
  private Path between(Path out, Stage last) throws IOException {
    if (line.keep() == null) {
      return scratch(out, last);
    }
    Path kept = path(line.keep());
    PathResolver resolver = new PathResolver(conf);
    if (resolver.holds(out, kept) || resolver.holds(kept, out)) {
      throw new UsageException(
          "--keep-sums and the output must be apart: neither may hold the other");
    }
    return kept;
  }

  private void setSources(Job job, Stage stage) throws IOException {
    if (stage.readsCollections()) {
      Secrets.setUri(job, String.join(" ", line.sources()));
      return;
    }
    List<Path> paths = new ArrayList<>();
    for (String name : line.sources()) {
      paths.add(path(name));
    }
    FileInputFormat.setInputPaths(job, paths.toArray(new Path[0]));
  }

  /** It reads the folder of the stage before it, or the command's sources if that is null. */
  private Job job(Stage stage, Path earlier, Path out) throws IOException {
    Job job = Jobs.newJob(conf);
    if (earlier == null) {
      setSources(job, stage);
    } else {
      FileInputFormat.setInputPaths(job, earlier);
      job.getConfiguration().set(TaskFiles.EARLIER_OUTPUT, earlier.toString());
    }
    Stages.set(job, stage);
    Jobs.finish(job, out);
    if (JobSettings.isLocal(job.getConfiguration())) {
      // The tasks run in this JVM, and have no use for a copy of the jar.
      job.getConfiguration().unset(MRJobConfig.JAR);
    }
    return job;
  }

  private Inputs parts(Path folder) throws IOException {
    FileStatus[] parts =
        folder.getFileSystem(conf).listStatus(folder, it -> !it.getName().startsWith("_"));
    return new Inputs(
        conf,
        Stream.of(parts)
            .sorted()
            .map(part -> new Inputs.Chunk(part.getPath().toString(), 0, part.getLen(), null))
            .toList());
  }

  /** Prints a job's plan. The input of a later job does not exist yet, so that has no tasks. */
  private void explain(Job job, boolean isFirst) throws IOException, InterruptedException {
    Stage stage = Stages.of(job);
    String tasks = "";
    String sources = "the rows of the job before";
    if (isFirst) {
      WholeOutputFormat.checkOutput(job, job);
      sources = String.join(" ", line.sources());
      sources = stage.readsCollections() ? Planner.withoutSecrets(sources) : sources;
      try {
        long bytes = 0;
        List<StageSplit> maps = StageInputFormat.plan(job);
        for (StageSplit map : maps) {
          bytes += map.getLength();
        }
        stage = Stages.of(job);
        tasks =
            String.format(Locale.ROOT, " (maps: %d, reducers: %d)", maps.size(), stage.reducers());
        sources += String.format(Locale.ROOT, " (%,d bytes)", bytes);
      } catch (IOException e) {
        if (Planner.afterFailure(stage, String.valueOf(e.getMessage())).isEmpty()) {
          throw e;
        }
        tasks = " (after a job that surveys every record)";
      }
    }
    report.planned(stage);
    System.out.print(
        stage.name() + tasks + "\n  read     " + sources + "\n" + Planner.explain(stage));
  }

  /**
   * Runs a stage, and returns it as its sample has completed it. If that has missed something, Rust
   * gives a survey or another plan.
   */
  Stage run(Stage planned, Path earlier, Path out)
      throws IOException, InterruptedException, ClassNotFoundException {
    if (line.isDryRun()) {
      explain(job(planned, earlier, out), earlier == null);
      return planned;
    }
    Stage stage = planned;
    while (true) {
      Path folder = stage.isSurvey() ? scratch(out, planned) : out;
      Job job = job(stage, earlier, folder);
      try {
        launcher.run(job);
      } catch (Launcher.MasterFailure e) {
        conf.setBoolean(MRJobConfig.JOB_UBERTASK_ENABLE, false);
        System.err.println(
            stage.name() + ": trying again outside the master (" + e.getMessage() + ")");
        continue;
      } catch (IOException e) {
        String message = String.valueOf(e.getMessage());
        stage = Planner.afterFailure(stage, message).orElseThrow(() -> e);
        launcher.abandon(stage, message);
        continue;
      }
      if (!stage.isSurvey()) {
        return Stages.of(job);
      }
      stage = Planner.afterSurvey(stage, parts(folder));
    }
  }

  void run(String[] arguments) throws IOException, InterruptedException, ClassNotFoundException {
    JobConf site = new JobConf(conf);
    site.unset(Settings.INPUT_URI);
    Settings settings = Settings.of(site, site.getCredentials());
    try {
      run(Planner.stages(arguments, settings, true));
    } catch (IOException e) {
      if (!Planner.isTooLargeToFuse(e)) {
        throw e;
      }
      run(Planner.stages(arguments, settings, false));
    }
  }

  private void run(List<Stage> stages)
      throws IOException, InterruptedException, ClassNotFoundException {
    Path out = path(line.out());
    Stage last = stages.get(stages.size() - 1);
    Path earlier = null;
    for (Stage stage : stages.subList(0, stages.size() - 1)) {
      Path folder = between(out, last);
      // The last job would refuse the output only after the others had done their work.
      WholeOutputFormat.checkOutput(job(last, folder, out), job(stages.get(0), null, folder));
      run(stage, earlier, folder);
      earlier = folder;
    }
    run(last, earlier, out);
  }
}
