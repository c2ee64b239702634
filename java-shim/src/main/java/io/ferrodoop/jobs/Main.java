package io.ferrodoop.jobs;

import io.ferrodoop.internal.CommandLine;
import io.ferrodoop.internal.Planner;
import io.ferrodoop.internal.UsageException;
import io.ferrodoop.internal.mapreduce.JobSettings;
import java.io.IOException;
import java.util.Arrays;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.util.StringUtils;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;
import org.apache.log4j.Level;
import org.apache.log4j.Logger;

/** What {@code hadoop jar ferrodoop.jar} runs. */
public final class Main extends Configured implements Tool {
  private static final int FAILED = 1;
  private static final int WRONG_USAGE = 2;

  private final String[] command;

  private Main(String[] command) {
    this.command = command;
  }

  /** Runs a command, and exits with 0 when done, 1 after a failure and 2 for wrong usage. */
  public static void main(String[] args) {
    Jit.restrain();
    boolean verbose = Arrays.asList(args).contains("--verbose");
    setLogLevels(verbose);
    Interruption interruption = new Interruption(verbose);
    // Hadoop's own options come right after the command, or before it.
    int first = args.length > 0 && !args[0].startsWith("-") ? 1 : 0;
    Main tool = new Main(Arrays.copyOf(args, first));
    try {
      // Only a JobConf reads mapred-site.xml, and knows the old names of keys.
      int status =
          ToolRunner.run(new JobConf(), tool, Arrays.copyOfRange(args, first, args.length));
      interruption.exitUnlessInterrupted(status, null);
    } catch (UsageException e) {
      interruption.exitUnlessInterrupted(WRONG_USAGE, e.getMessage());
    } catch (Exception | Error e) {
      interruption.exitUnlessInterrupted(
          FAILED, verbose ? StringUtils.stringifyException(e) : oneLine(e));
    }
  }

  private static String oneLine(Throwable failure) {
    return MissingTicket.caused(failure)
        ? MissingTicket.MESSAGE
        : Diagnosis.summary(failure.toString());
  }

  /** Keeps Hadoop's log off the terminal, unless the user asks for it. */
  private static void setLogLevels(boolean verbose) {
    Logger.getRootLogger().setLevel(verbose ? Level.INFO : Level.WARN);
    if (!verbose) {
      Logger.getLogger("org.apache.hadoop.util.NativeCodeLoader").setLevel(Level.ERROR);
      Logger.getLogger("org.apache.hadoop.metrics2").setLevel(Level.ERROR);
      Logger.getLogger("org.apache.hadoop.mapred.LocalJobRunner").setLevel(Level.OFF);
      Logger.getLogger("org.apache.hadoop.fs.s3a.commit").setLevel(Level.ERROR);
      // It reports each failure to renew a ticket, which matters only once a call is refused.
      Logger.getLogger("org.apache.hadoop.security.UserGroupInformation").setLevel(Level.OFF);
      MissingTicket.hideFromLog();
    }
    // Hadoop tries a server that is down for many minutes, and only this logger names it.
    Logger.getLogger("org.apache.hadoop.ipc.Client").setLevel(Level.INFO);
  }

  @Override
  public int run(String[] rest) throws IOException, InterruptedException, ClassNotFoundException {
    Configuration conf = getConf();
    String[] arguments = Stream.concat(Stream.of(command), Stream.of(rest)).toArray(String[]::new);
    Report report = new Report(arguments, conf);
    try {
      report.end(run(arguments, report) ? "succeeded" : "planned", null);
    } catch (Exception | Error e) {
      report.end("failed", e instanceof UsageException ? e.getMessage() : oneLine(e));
      throw e;
    }
    return 0;
  }

  /** Returns false if the arguments only ask for help or for the plan. */
  private boolean run(String[] arguments, Report report)
      throws IOException, InterruptedException, ClassNotFoundException {
    Configuration conf = getConf();
    Optional<CommandLine> line = Planner.commandLine(arguments, System.out);
    if (line.isEmpty()) {
      return false;
    }
    if (JobSettings.isLocal(conf)) {
      // It would warn that the job has no jar.
      Logger.getLogger("org.apache.hadoop.mapreduce.JobResourceUploader").setLevel(Level.ERROR);
      Tuning.prefer(conf, "fs.file.impl", LocalDisk.class.getName());
      Tuning.prefer(conf, "file.bytes-per-checksum", 32 << 10);
    }
    try (Launcher launcher = new Launcher(conf, report)) {
      if (line.get().sync() == null) {
        new Command(line.get(), conf, launcher, report).run(arguments);
      } else {
        new SyncCommand(line.get(), conf, launcher, report).run();
      }
    }
    return !line.get().isDryRun();
  }
}
