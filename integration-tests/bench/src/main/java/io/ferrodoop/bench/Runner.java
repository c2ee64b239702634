package io.ferrodoop.bench;

import io.ferrodoop.bench.Comparison.Kind;
import io.ferrodoop.bench.Program.Role;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Runs a comparison's programs in turn, and checks the result of every run. */
final class Runner {
  /** A program whose first run takes longer than this many seconds runs only once. */
  private static final double LONG_RUN = 20;

  private record Answer(String program, String digest) {}

  private final Comparison comparison;
  private final Kind kind;
  private final Result result;
  private final Mongod mongod;
  private final Path log;
  private final Storage storage;
  private final Map<String, Answer> answers = new HashMap<>();
  private final Map<Program, List<Measurement>> runs = new HashMap<>();

  Runner(Comparison comparison, Mongod mongod, Path work) throws IOException {
    this.comparison = comparison;
    this.kind = comparison.heading().kind();
    this.result = comparison.result();
    this.mongod = mongod;
    this.log = work.resolve("log");
    this.storage = kind == Kind.YARN ? Storage.cluster() : Storage.local(work);
  }

  /**
   * Runs the programs whose names hold {@code only}. The others keep their saved rows, and the new
   * results must equal theirs.
   */
  List<Row> run(String only, List<Row> saved) throws IOException, InterruptedException {
    Map<String, Row> kept = new HashMap<>();
    for (Row row : saved) {
      if (row.heading().equals(comparison.heading()) && !row.program().contains(only)) {
        kept.put(row.program(), row);
        answers.putIfAbsent(row.question(), new Answer(row.program(), row.digest()));
      }
    }
    for (int round = 0; round < comparison.rounds(); round++) {
      for (Program program : comparison.programs()) {
        if (program.name().contains(only) && (round == 0 || runsAgain(program))) {
          runs.computeIfAbsent(program, first -> new ArrayList<>()).add(runOnce(program));
        }
      }
    }
    result.clear(storage);

    List<Row> rows = new ArrayList<>();
    for (Program program : comparison.programs()) {
      if (runs.containsKey(program)) {
        rows.add(row(program));
      } else if (kept.containsKey(program.name())) {
        rows.add(kept.get(program.name()));
      }
    }
    return rows;
  }

  private boolean runsAgain(Program program) {
    return program.role() != Role.CHECK && runs.get(program).get(0).wall() <= LONG_RUN;
  }

  private Measurement runOnce(Program program) throws IOException, InterruptedException {
    Result result = program.role() == Role.EMPTY ? Result.BYTES : this.result;
    String out = result.clear(storage);
    // No program should share the machine with the writing of what came before it.
    new ProcessBuilder("sync").start().waitFor();
    Measurement measurement =
        Measurement.of(
            result.pipeline(program.launch().apply(out), out),
            log,
            kind == Kind.YARN ? Proc::machineCpu : Proc::childrenCpu,
            kind.hasMongod() && program.role() != Role.EMPTY
                ? mongod::cpu
                : Measurement.NOT_COUNTED);

    Answer answer =
        new Answer(
            program.name(), program.role() == Role.PART ? "none" : result.digest(storage, out));
    Answer first = answers.computeIfAbsent(program.question(), question -> answer);
    if (!first.digest.equals(answer.digest)) {
      throw new IOException(
          "%s: the result of %s, which is in %s, differs from that of %s"
              .formatted(comparison.heading().title(), program.name(), out, first.program));
    }
    return switch (kind) {
      case YARN -> measurement.withoutMemory();
      case SPARK -> measurement.timedAs(log);
      default -> measurement;
    };
  }

  private Row row(Program program) {
    return new Row(
        comparison.heading(),
        program.name(),
        program.role(),
        program.question(),
        runs.get(program).size(),
        Measurement.median(runs.get(program)),
        answers.get(program.question()).digest);
  }
}
