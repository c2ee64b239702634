package io.ferrodoop.suite.reports;

import static org.assertj.core.api.Assertions.assertThat;

import io.ferrodoop.suite.support.Mongo;
import io.ferrodoop.suite.support.Run;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the commands of the manual's first page, and compares what they print with the page. */
class TutorialTest {
  @TempDir Path folder;

  @Test
  void theCommandsPrintWhatThePageShows() throws Exception {
    List<MatchResult> blocks =
        Pattern.compile("```sh\n(.*?)```(?:\n\n```text\n(.*?)```)?", Pattern.DOTALL)
            .matcher(Files.readString(Run.ROOT.resolve("docs/tutorial.md")))
            .results()
            .skip(1)
            .toList();
    assertThat(blocks).filteredOn(block -> block.group(2) != null).hasSizeGreaterThan(3);
    try (Mongo mongo = new Mongo()) {
      // In the place of the page's first block, which names the server and the folders.
      String setUp =
          "set -e; ROOT=$PWD; PATH=$ROOT/scripts:$ROOT/dist:$PATH; JAR=$ROOT/dist/ferrodoop.jar; DB=%s; cd '%s'\n"
              .formatted(mongo.uri("").replaceFirst("\\.$", ""), folder);
      for (MatchResult block : blocks) {
        String printed = Run.withoutCluster("bash", "-c", setUp + block.group(1)).succeeds().out();
        if (block.group(2) != null) {
          assertThat(printed.replace("\r", "").replace(folder.toString(), "/tmp/tour"))
              .isEqualTo(block.group(2));
        }
      }
      assertThat(mongo.database().getCollection("cities").countDocuments()).isEqualTo(3);
    }
  }
}
