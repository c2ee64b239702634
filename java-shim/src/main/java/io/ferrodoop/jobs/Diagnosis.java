package io.ferrodoop.jobs;

import io.ferrodoop.internal.BadInputException;
import io.ferrodoop.internal.UsageException;
import io.ferrodoop.internal.mapreduce.JobSettings;
import io.ferrodoop.internal.mapreduce.LocalFailure;
import java.io.IOException;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.JobStatus;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.mapreduce.TaskCompletionEvent;

/** Finds the one line that says why a job failed, in the diagnostics of its tasks. */
final class Diagnosis {
  private static final Pattern WRAPPERS =
      Pattern.compile("^(Error: |Job commit failed: |[\\w.$]+(Exception|Error): )+");

  private Diagnosis() {}

  /** The first line of a failure, without the names of the exceptions that carried it. */
  static String summary(String failure) {
    String line = failure.trim().split("\n", 2)[0];
    String bare = WRAPPERS.matcher(line).replaceFirst("");
    return line.contains("OutOfMemoryError") ? "out of memory: " + bare : bare;
  }

  private static String diagnostics(Job job, TaskCompletionEvent event)
      throws IOException, InterruptedException {
    return String.join("\n", job.getTaskDiagnostics(event.getTaskAttemptId()));
  }

  private static boolean isLasting(String diagnostics) {
    return diagnostics.contains(BadInputException.class.getName())
        || diagnostics.contains(UsageException.class.getName());
  }

  /** Whether Hadoop would have tried again after this failure, in a container of its own. */
  static boolean deservesRetry(Job job, String diagnostics)
      throws IOException, InterruptedException {
    return job.getJobState() == JobStatus.State.FAILED
        && job.getConfiguration().getInt(MRJobConfig.MAP_MAX_ATTEMPTS, 4) > 1
        && !isLasting(diagnostics)
        && !diagnostics.contains("Job commit failed");
  }

  /** The cause, if one of these attempts on YARN met something that a retry would meet too. */
  static Optional<String> lasting(Job job, TaskCompletionEvent[] events)
      throws IOException, InterruptedException {
    for (TaskCompletionEvent event : events) {
      if (event.getStatus() == TaskCompletionEvent.Status.FAILED) {
        String lines = diagnostics(job, event);
        if (isLasting(lines)) {
          return Optional.of(summary(lines));
        }
      }
    }
    return Optional.empty();
  }

  /** The diagnostics of a job that has failed. */
  static String of(Job job) throws IOException, InterruptedException {
    if (JobSettings.isLocal(job.getConfiguration())) {
      return LocalFailure.of(job.getJobID())
          .map(Throwable::toString)
          .orElse("run with --verbose to see why");
    }
    String reason = job.getStatus().getFailureInfo();
    try {
      for (TaskCompletionEvent event : job.getTaskCompletionEvents(0, Integer.MAX_VALUE)) {
        // Only the attempts of the task that the job's failure names count.
        if (event.getStatus() != TaskCompletionEvent.Status.SUCCEEDED
            && reason.contains(event.getTaskAttemptId().getTaskID().toString())) {
          String lines = diagnostics(job, event);
          if (!lines.isBlank()) {
            return lines;
          }
        }
      }
    } catch (IOException e) {
      return summary(reason) + " (its log: " + job.getTrackingURL() + ")";
    }
    return reason;
  }
}
