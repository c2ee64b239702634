package io.ferrodoop.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.ToDoubleFunction;

/** What one run of a command took, in seconds and megabytes. What was not counted is NaN. */
record Measurement(double wall, double cpu, double peakMb, double mongodCpu) {
  /** Reads a clock of CPU seconds. */
  interface Clock {
    double read() throws IOException;
  }

  static final Clock NOT_COUNTED = () -> Double.NaN;

  /** A run of fewer seconds has too few samples of its memory. */
  private static final double TOO_SHORT = 0.1;

  /** Runs a pipeline. The memory is that of its first command. */
  static Measurement of(List<ProcessBuilder> pipeline, Path log, Clock cpu, Clock mongodCpu)
      throws IOException, InterruptedException {
    ProcessBuilder command = pipeline.get(0);
    if (pipeline.size() == 1) {
      command.redirectErrorStream(true).redirectOutput(log.toFile());
    } else {
      command.redirectError(log.toFile());
    }
    double cpuBefore = cpu.read();
    double mongodBefore = mongodCpu.read();
    long start = System.nanoTime();
    List<Process> processes = ProcessBuilder.startPipeline(pipeline);
    Process process = processes.get(0);
    double peakMb = 0;
    // The wait ends as soon as the process does, so its period does not round the wall time.
    do {
      peakMb = Math.max(peakMb, Proc.peakMb(process.pid()));
    } while (!process.waitFor(20, TimeUnit.MILLISECONDS));
    for (Process each : processes) {
      each.waitFor();
    }
    double wall = (System.nanoTime() - start) / 1e9;
    if (process.exitValue() != 0) {
      throw new IOException(
          String.join(" ", command.command()) + " failed:\n" + Files.readString(log));
    }
    return new Measurement(
        wall,
        cpu.read() - cpuBefore,
        wall < TOO_SHORT ? Double.NaN : peakMb,
        mongodCpu.read() - mongodBefore);
  }

  /** Takes the time that the program has printed, as {@code timed SECONDS}. */
  Measurement timedAs(Path log) throws IOException {
    String seconds = Files.readString(log).replaceAll("(?s).*timed ([0-9.]+).*", "$1");
    return new Measurement(Double.parseDouble(seconds), cpu, peakMb, mongodCpu);
  }

  Measurement withoutMemory() {
    return new Measurement(wall, cpu, Double.NaN, mongodCpu);
  }

  static Measurement median(List<Measurement> runs) {
    return new Measurement(
        middle(runs, Measurement::wall),
        middle(runs, Measurement::cpu),
        middle(runs, Measurement::peakMb),
        middle(runs, Measurement::mongodCpu));
  }

  private static double middle(List<Measurement> runs, ToDoubleFunction<Measurement> figure) {
    double[] sorted = runs.stream().mapToDouble(figure).sorted().toArray();
    return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
  }
}
