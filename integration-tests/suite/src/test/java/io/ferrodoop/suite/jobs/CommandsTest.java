package io.ferrodoop.suite.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import io.ferrodoop.suite.support.Folders;
import io.ferrodoop.suite.support.Mongo;
import io.ferrodoop.suite.support.Run;
import io.ferrodoop.suite.support.Traffic;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.bson.Document;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The commands' options, paths and failures, on the local runner. */
class CommandsTest {
  private static final List<Traffic> LINES = Traffic.random(1, 30_000, 9_000);
  @TempDir Path folder;
  private Path logs;
  private Path out;

  @BeforeEach
  void writeLogs() throws IOException {
    logs = Files.createDirectory(folder.resolve("logs"));
    Files.write(logs.resolve("a.log"), Traffic.log(LINES));
    out = folder.resolve("out");
  }

  @Test
  void manyRunsOfManyMapsAreMergedInSeveralPassesCompressedAndEncrypted() throws Exception {
    List<Traffic> lines = Traffic.random(3, 200_000, 150_000);
    Files.write(logs.resolve("a.log"), Traffic.log(lines));
    Run.local(
            "flow",
            "-Dferrodoop.memory_mb=1",
            "-Dmapreduce.input.fileinputformat.split.maxsize="
                + Files.size(logs.resolve("a.log")) / 3,
            "-Dmapreduce.task.io.sort.factor=2",
            "-Dmapreduce.map.output.compress=true",
            "-Dmapreduce.job.encrypted-intermediate-data=true",
            "--reducers",
            2,
            logs,
            out)
        .succeeds();
    assertThat(String.join("", Folders.parts(out)).equals(Traffic.text(Traffic.ranking(lines))))
        .isTrue();
  }

  @Test
  void helpAndWrongUsage() throws Exception {
    assertThat(Run.local("--help").succeeds().out()).contains("age-count", "flow-sum", "flow-sort");
    assertThat(Run.local("flow", "--help").succeeds().out()).contains("--keep-sums", "-libjars");
    assertThat(Run.local("flow", logs))
        .matches(run -> run.status() == 2 && run.err().contains("an OUT"));
    Run.local("flow", "-D", "ferrodoop.memory=1", logs, out).fails(2, "ferrodoop.memory");
    Run.local("flow", "--keep-sums", out.resolve("sums"), logs, out).fails(2, "--keep-sums");
    assertThat(Folders.names(folder)).containsExactly("logs");
  }

  @Test
  void manySplitsAndReducersGiveOneOrderInEvenParts() throws Exception {
    Path sums = folder.resolve("sums");
    Run.local(
            "flow",
            "-D",
            "mapreduce.input.fileinputformat.split.maxsize=100001",
            "--reducers",
            3,
            "--keep-sums",
            sums,
            logs,
            out)
        .succeeds();
    List<Traffic> ranking = Traffic.ranking(LINES);
    assertThat(String.join("", Folders.parts(out))).isEqualTo(Traffic.text(ranking));
    assertThat(Folders.parts(out))
        .hasSize(3)
        .allSatisfy(part ->
            assertThat(part.lines().count()).isBetween(ranking.size() / 4L, ranking.size() / 2L));
    assertThat(Folders.parts(sums))
        .hasSize(3)
        .allSatisfy(part -> assertThat(part.lines()).isSorted());

    Run.local("flow-sort", sums, folder.resolve("again")).succeeds();
    assertThat(Folders.parts(folder.resolve("again"))).containsExactly(Traffic.text(ranking));
  }

  @Test
  void theOldNameOfTheReducersKeyCounts() throws Exception {
    Run.local("flow-sum", "-Dmapred.reduce.tasks=3", logs, out).succeeds();
    assertThat(Folders.parts(out)).hasSize(3);
  }

  @Test
  void ownPrefixGroups() throws Exception {
    Run.local("flow-sum", "--prefixes", "180-190,129", logs, out).succeeds();
    List<Traffic> sums = Traffic.sums(LINES);
    assertThat(Folders.parts(out))
        .isEqualTo(
            Stream.of("1[89].*", "129.*", "1[345].*")
                .map(group ->
                    Traffic.text(sums.stream().filter(t -> t.phone().matches(group)).toList()))
                .toList());
  }

  @Test
  void nestedFoldersAreReadAndOddNamesStayText() throws Exception {
    Path odd = Files.createDirectories(folder.resolve("a [1], {b} ${user.name} 100%"));
    Files.move(logs, odd.resolve("logs"));
    Files.writeString(odd.resolve("_notes"), "1 2");
    Files.createFile(odd.resolve("empty.log"));
    Files.move(odd.resolve("logs/a.log"), odd.resolve("logs/10:00.log"));
    Files.createSymbolicLink(odd.resolve("latest.log"), odd.resolve("logs/10:00.log"));
    Run.local("flow", odd, Path.of(odd + "-out", "out")).succeeds();
    assertThat(Folders.parts(Path.of(odd + "-out", "out")))
        .containsExactly(Traffic.text(Traffic.ranking(LINES)));
  }

  @Test
  void aGlobPassesOverHiddenFolders() throws Exception {
    Files.copy(
        logs.resolve("a.log"),
        Files.createDirectory(folder.resolve("_temporary")).resolve("a.log"));
    Run.local("flow", folder + "/*/*.log", out).succeeds();
    assertThat(Folders.parts(out)).containsExactly(Traffic.text(Traffic.ranking(LINES)));
  }

  @Test
  void aFileThatHadoopWouldNotListFailsTheJob() throws Exception {
    Files.createSymbolicLink(logs.resolve("b.log"), folder.resolve("gone"));
    Run.local("flow", logs, out).fails(1, "b.log", "broken link");
    Run.local("flow", logs + "/*.log", out).fails(1, "b.log", "broken link");
  }

  @Test
  void theOutputAndTheInputMustBeApart() throws Exception {
    Run.local("flow", logs, logs.resolve("out")).fails(2, "inside the input");
    Run.local("flow", "--overwrite", Files.createDirectory(logs.resolve("empty")), logs)
        .fails(1, "holds the input");
    assertThat(Folders.names(logs)).containsExactly("a.log", "empty");
  }

  @Test
  void anEmptyFolderGivesAnEmptyResult() throws Exception {
    Files.delete(logs.resolve("a.log"));
    Run.local("flow", logs, out).succeeds();
    assertThat(Folders.parts(out)).containsExactly("");
  }

  @Test
  void aMissingInputIsNamed() throws Exception {
    Run.local("flow", folder.resolve("lgos"), out).fails(1, "lgos does not exist");
    Run.local("flow", logs + "/*.gz", out).fails(1, "*.gz matches no file");
    try (Mongo mongo = new Mongo()) {
      mongo.sevenPeople();
      Run.local("age-count", mongo.uri("people"), out).fails(1, ".people does not exist");
    }
    assertThat(Folders.names(folder)).containsExactly("logs");
  }

  @Test
  void anUnreachableServerIsNamedWithoutItsPassword() throws Exception {
    // A socket that is bound and not listening keeps the port ours, and refuses connections.
    try (Socket reserved = new Socket()) {
      reserved.bind(new java.net.InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
      String host = "127.0.0.1:" + reserved.getLocalPort();
      Run run = Run.local("age-count", "mongodb://me:s3cret@" + host + "/a.b", out);
      run.fails(1, "cannot reach MongoDB at " + host, "refused");
      assertThat(run.err()).doesNotContain("s3cret");
    }
    assertThat(out).doesNotExist();
  }

  @Test
  void aBadDocumentIsNamedOrSaved() throws Exception {
    try (Mongo mongo = new Mongo()) {
      String uri = mongo.sevenPeople();
      mongo.insert("persons", List.of(new Document("_id", "bad").append("age", "old")));
      Run.local("age-count", uri, out).fails(1, "_id \"bad\": field age: \"old\" is not a number");
      assertThat(out).doesNotExist();
      Run.local("age-count", "--on-bad-record", "skip", uri, out).succeeds();
      assertThat(Folders.parts(out)).containsExactly(Mongo.AGES);
      assertThat(Folders.parts(out.resolve("_rejected")).get(0))
          .endsWith("\t{\"_id\":\"bad\",\"age\":\"old\"}\n");
    }
  }

  @Test
  void anOutputIsReplacedOnlyOnRequestAndAfterSuccess() throws Exception {
    Path old = Files.writeString(Files.createDirectory(out).resolve("old"), "130 1 2");
    Run.local("flow", logs, out).fails(1, "out exists", "--overwrite");
    Run.local("flow", "--overwrite", Run.DATA.resolve("flow/refused/empty-phone.csv"), out)
        .fails(1, "empty-phone.csv");
    Path link = Files.createSymbolicLink(folder.resolve("link"), out);
    Run.local("flow", "--overwrite", link + "/o*", out).fails(1, "holds the input");
    assertThat(Folders.names(out)).containsExactly("old");

    Run.local("flow", "--overwrite", logs, out).succeeds();
    assertThat(old).doesNotExist();
    assertThat(Folders.parts(out)).containsExactly(Traffic.text(Traffic.ranking(LINES)));
    assertThat(Folders.names(folder)).containsExactly("link", "logs", "out");
  }
}
