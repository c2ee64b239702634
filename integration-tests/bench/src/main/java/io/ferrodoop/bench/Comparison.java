package io.ferrodoop.bench;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Programs that run in turn, and make one table. Its ratios are to the first of them. */
record Comparison(Heading heading, int rounds, List<Program> programs, Result result) {
  private static final int BRIEF_ROUNDS = 7;

  /** Where the programs' work is done, which decides what is counted. */
  enum Kind {
    FILES(""),
    YARN(" CPU is the whole machine's, and memory is not counted."),
    MONGODB(" CPU and memory are the client's."),
    SPARK(" The time starts once Spark has. CPU and memory are those of Spark's whole process."),
    CLI(" CPU is that of the client and of cksum, and memory is the client's."),
    MAPPER(" The figure is the client's CPU.");

    final String note;

    Kind(String note) {
      this.note = note;
    }

    boolean hasMongod() {
      return this == MONGODB || this == SPARK || this == MAPPER;
    }
  }

  record Heading(String title, String input, Kind kind) {}

  Comparison(Heading heading, int rounds, List<Program> programs) {
    this(heading, rounds, programs, Result.BYTES);
  }

  /** Runs another build right after each of Ferrodoop's programs. */
  Comparison against(Path dist, Path otherDist) {
    List<Program> both = new ArrayList<>();
    for (Program program : programs) {
      both.add(program);
      if (program.role() == Program.Role.FERRODOOP) {
        both.add(program.withBuild(dist, otherDist));
      }
    }
    return new Comparison(heading, rounds, both, result);
  }

  /** The rounds for programs that end in about a second, whose times vary more. */
  static int briefRounds(int rounds) {
    return rounds == 1 ? 1 : BRIEF_ROUNDS;
  }
}
