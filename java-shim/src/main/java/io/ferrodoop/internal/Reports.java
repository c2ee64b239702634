package io.ferrodoop.internal;

import java.io.IOException;
import java.util.List;
import java.util.Optional;

/** The text of {@code --report}. Times are in milliseconds since 1970. */
public final class Reports {
  /** A command. Its last stage's plan, its error and the summary of a sync may be null. */
  @SuppressWarnings("ArrayRecordComponent")
  public record CommandRun(
      byte[] plan, String status, String error, String sync, long started, long ended) {}

  /** A job that the command has submitted, with the names and the values of our counters. */
  @SuppressWarnings("ArrayRecordComponent")
  public record JobRun(
      String id,
      byte[] plan,
      String status,
      long started,
      long ended,
      String[] counters,
      long[] counts) {}

  private Reports() {}

  /** The file that the arguments name for the report. */
  public static Optional<String> file(String[] arguments) throws IOException {
    NativeLibrary.load();
    return Optional.ofNullable(findFile(arguments));
  }

  public static String json(String[] arguments, CommandRun command, List<JobRun> jobs)
      throws IOException {
    return toJson(arguments, command, jobs.toArray());
  }

  private static native String findFile(String[] arguments) throws IOException;

  private static native String toJson(String[] arguments, Object command, Object[] jobs)
      throws IOException;
}
