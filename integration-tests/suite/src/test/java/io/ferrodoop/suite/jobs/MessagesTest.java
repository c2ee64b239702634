package io.ferrodoop.suite.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import io.ferrodoop.suite.support.Folders;
import io.ferrodoop.suite.support.Run;
import io.ferrodoop.suite.support.Traffic;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the terminal shows when the machine, the user or the data gets in the way. */
class MessagesTest {
  @TempDir Path folder;

  /**
   * A limit on a file's size fails a write as a full disk does. The jar's own copies fit under it.
   */
  @ParameterizedTest
  @ValueSource(strings = {"export", "sort --by a", "export --on-bad-record skip --schema a:int"})
  void aFullDiskNamesTheFile(String command) throws Exception {
    long blocks = Files.size(Run.JAR) / 1024 + 1024;
    Path in =
        Files.writeString(
            folder.resolve("in.jsonl"),
            "{\"a\": \"%s\"}\n".formatted("x".repeat(1024)).repeat((int) blocks * 3));
    String limited = "ulimit -f " + blocks + " && exec \"$@\"";
    Run.withoutCluster(
            "bash",
            "-c",
            limited,
            "bash",
            "scripts/hadoop",
            "jar",
            Run.JAR,
            command.split(" "),
            "-Dhadoop.tmp.dir=" + folder.resolve("tmp"),
            "-Dmapreduce.local.map.tasks.maximum=1",
            in,
            folder.resolve("out"))
        .fails(1, "cannot write ", folder.toString(), "File too large");
    assertThat(folder.resolve("out")).doesNotExist();
  }

  @ParameterizedTest
  @ValueSource(strings = {"INT", "TERM"})
  void anInterruptedCommandSaysJustThat(String signal) throws Exception {
    Path in = Files.write(folder.resolve("a.log"), Traffic.log(Traffic.random(1, 20_000, 5_000)));
    // Thousands of splits keep the job running. A shell's background jobs would ignore INT.
    Run.Started started =
        Run.start(
            Map.of("HADOOP_CONF_DIR", ""),
            "env",
            "--default-signal",
            "scripts/hadoop",
            "jar",
            Run.JAR,
            "flow",
            "-Dmapreduce.input.fileinputformat.split.maxsize=1000",
            in,
            folder.resolve("out"));
    Run.await("the job has begun its output", () -> Folders.names(folder).size() > 1);
    Run.of("bash", "-c", "kill -" + signal + " " + started.process().pid()).succeeds();
    started.finish().fails(signal.equals("INT") ? 130 : 143, "interrupted");
    assertThat(Folders.names(folder)).containsExactly("a.log");
  }

  @Test
  void theBadRecordsOfBothJobsAreShownTogether() throws Exception {
    String lines = "{'k':1,'v':1}\n{'k':2,'v':1}\n{'k':'misfit','v':1}\n{'k':3,'v':'no number'}\n";
    Path in = Files.writeString(folder.resolve("in.jsonl"), lines.replace('\'', '"'));
    String command =
        "aggregate --by k --sum v --order-by sum_v --format parquet -D ferrodoop.parquet.schema=k:int";
    Run.local(command.split(" "), "--on-bad-record=skip", in, folder.resolve("out")).succeeds();
    Run shown = Run.withoutCluster("dist/ferrodoop", "cat", folder.resolve("out/_rejected"));
    assertThat(shown.succeeds().out()).hasLineCount(2).contains("misfit", "no number");
  }

  @Test
  void aNameInTheDataCannotSteerTheTerminal() throws Exception {
    Path in = Files.createDirectory(folder.resolve("in"));
    Files.writeString(
        in.resolve("\033[2J.jsonl"),
        "{\"a\\u001b[2J\": 1, \"b\\u009b2J\": 2, \"c\": \"\\u009b\"}\n");
    for (Run run :
        List.of(
            Run.withoutCluster("dist/ferrodoop", "schema", in).succeeds(),
            Run.withoutCluster("dist/ferrodoop", "schema", "--parquet", in).succeeds(),
            Run.local("export", "--format=parquet", in, folder.resolve("a")).succeeds(),
            Run.local("aggregate", "--by=c", "--sum=c", in, folder.resolve("b")))) {
      assertThat(run.out() + run.err()).contains("2J").doesNotContain("\033", "\u009b");
    }
  }
}
