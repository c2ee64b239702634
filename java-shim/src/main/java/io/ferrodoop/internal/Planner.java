package io.ferrodoop.internal;

import java.io.IOException;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * What the submitter asks Rust. Where a stage may be null, a user's own job asks, and its settings
 * decide.
 */
public final class Planner {
  private Planner() {}

  /** Returns nothing if the arguments ask for help or the version, which go to {@code out}. */
  public static Optional<CommandLine> commandLine(String[] arguments, PrintStream out)
      throws IOException {
    NativeLibrary.load();
    Object parsed = parse(arguments);
    if (parsed instanceof CommandLine line) {
      return Optional.of(line);
    }
    out.print(parsed);
    return Optional.empty();
  }

  /**
   * The stages of a command. If it {@code mayFuse} two, it does so wherever the result is the same.
   */
  public static List<Stage> stages(String[] arguments, Settings settings, boolean mayFuse)
      throws IOException {
    List<Stage> stages = new ArrayList<>();
    for (byte[] plan : (byte[][]) planCommand(arguments, settings, mayFuse)) {
      stages.add(stage(plan));
    }
    return stages;
  }

  /** The one stage of the built-in job that has this name. */
  public static Stage stage(String name, boolean fromCollections, Settings settings)
      throws IOException {
    return stage(planJob(name, fromCollections, settings));
  }

  public static Stage stage(byte[] plan) throws IOException {
    NativeLibrary.load();
    return (Stage) describe(plan);
  }

  /**
   * Chooses a stage's tasks.
   *
   * @param splits the split of each of the chunks
   * @param hosts a number for the host of each split
   */
  public static Schedule schedule(
      Stage stage, Inputs chunks, long[] splits, long[] hosts, Capacity capacity)
      throws IOException {
    return (Schedule) fit(stage.plan(), chunks, splits, hosts, capacity);
  }

  /** Whether {@link #schedule} has failed because the input needs the stages apart. */
  public static boolean isTooLargeToFuse(IOException failure) throws IOException {
    return isTooLargeToFuse(String.valueOf(failure.getMessage()));
  }

  /** The stage, completed by a sample of all its splits. */
  public static Stage sampled(Stage stage, Settings endpoints, Inputs all) throws IOException {
    try (all) {
      return stage(complete(stage.plan(), endpoints, all));
    } finally {
      NativeLibrary.flushLog();
    }
  }

  /** The stage to run after this one has failed with this message, if another plan may succeed. */
  public static Optional<Stage> afterFailure(Stage stage, String message) throws IOException {
    byte[] next = replan(stage.plan(), message);
    return next == null ? Optional.empty() : Optional.of(stage(next));
  }

  /** What {@link #afterFailure} does about this failure, and why. */
  public static native String remedy(String failure) throws IOException;

  /** The stage that a survey was for, given the survey's part files. */
  public static Stage afterSurvey(Stage survey, Inputs parts) throws IOException {
    try (parts) {
      return stage(resume(survey.plan(), parts));
    }
  }

  /**
   * The names of the empty files that describe a stage's output, given those that its tasks have
   * left.
   */
  public static String[] receiptNames(Stage stage, long[] partSizes, String[] marks)
      throws IOException {
    return receipt(stage.plan(), partSizes, marks);
  }

  /**
   * The stage, fitted to the output that it replaces or adds to.
   *
   * @param top the names in that output
   * @param newest its newest file, if it has one, which lies {@code depth} folders below it
   * @param beside the names in that file's folder
   */
  public static Stage following(
      Stage stage, String[] top, Inputs newest, int depth, String[] beside) throws IOException {
    try (newest) {
      return stage(follow(stage.plan(), top, newest, depth, beside));
    }
  }

  /** A line for each of the stage's steps. */
  public static String explain(Stage stage) throws IOException {
    return explain(stage.plan());
  }

  /** The splits of the job's collections, back to back, each as its Writable reads it. */
  public static byte[] mongoSplits(Stage stage, Settings settings) throws IOException {
    byte[] splits = splits(planOf(stage), settings);
    NativeLibrary.flushLog();
    return splits;
  }

  public static long[] combineFiles(
      Stage stage, Settings settings, Inputs pieces, long[] hosts, long most, int cores)
      throws IOException {
    try (pieces) {
      return combine(planOf(stage), settings, pieces, hosts, most, cores);
    } finally {
      NativeLibrary.flushLog();
    }
  }

  public static String withoutSecrets(String uri) throws IOException {
    NativeLibrary.load();
    return redact(uri);
  }

  /** The file that shows a hidden one beside it to be a dump's, or null. */
  public static String companionOf(String name) throws IOException {
    NativeLibrary.load();
    return companion(name);
  }

  static byte[] planOf(Stage stage) {
    return stage == null ? null : stage.plan();
  }

  private static native Object parse(String[] arguments) throws IOException;

  private static native Object planCommand(String[] arguments, Object settings, boolean mayFuse)
      throws IOException;

  private static native byte[] planJob(String name, boolean fromCollections, Object settings)
      throws IOException;

  private static native byte[] complete(byte[] plan, Object endpoints, Object inputs)
      throws IOException;

  private static native Object fit(
      byte[] plan, Object inputs, long[] splits, long[] hosts, Object capacity) throws IOException;

  private static native boolean isTooLargeToFuse(String failure) throws IOException;

  private static native byte[] replan(byte[] plan, String failure) throws IOException;

  private static native byte[] resume(byte[] plan, Object parts) throws IOException;

  private static native Object describe(byte[] plan) throws IOException;

  private static native String[] receipt(byte[] plan, long[] sizes, String[] marks)
      throws IOException;

  private static native byte[] follow(
      byte[] plan, String[] top, Object newest, int depth, String[] beside) throws IOException;

  private static native String explain(byte[] plan) throws IOException;

  private static native byte[] splits(byte[] plan, Object settings) throws IOException;

  private static native long[] combine(
      byte[] plan, Object settings, Object inputs, long[] hosts, long most, int cores)
      throws IOException;

  private static native String redact(String uri) throws IOException;

  private static native String companion(String name) throws IOException;
}
