package io.ferrodoop.suite.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.ferrodoop.suite.support.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The command and the jobs read the same rows for one PATH, or both refuse it. */
class SelectionTest {
  private static final String ONE = "{\"a\":1}\n";
  private static final String TWO = "{\"a\":2}\n";
  private static final byte[] DUMP = {12, 0, 0, 0, 16, 'a', 0, 1, 0, 0, 0, 0};

  @TempDir Path folder;

  private Path file(String name) throws IOException {
    Files.createDirectories(folder.resolve(name).getParent());
    return folder.resolve(name);
  }

  private void assertBothRead(String path, String rows) throws Exception {
    String source = folder + "/" + path;
    Path out = folder.resolve("out");
    Run.local("export", "--relaxed", "--overwrite", source, out).succeeds();
    assertThat(out.resolve("part-m-00000.jsonl")).hasContent(rows);
    assertThat(Run.withoutCluster(Cli.BINARY, "cat", "--json", source).succeeds().out())
        .isEqualTo(rows);
    assertThat(Run.withoutCluster(Cli.BINARY, "stats", source).succeeds().out())
        .containsPattern("total +" + rows.lines().count() + " ");
  }

  @Test
  void aWildcardStandsForNoHiddenFolder() throws Exception {
    Files.writeString(file("days/mon/part-0.json"), ONE);
    Files.writeString(file("days/_old/part-0.json"), TWO);
    assertBothRead("days/*/part-*", ONE);
    assertBothRead("days/_old/part-*", TWO);
  }

  @Test
  void aGlobTakesACollectionThatStartsWithAnUnderscore() throws Exception {
    for (String database : new String[] {"shop", "_old"}) {
      Files.write(file("dump/" + database + "/_users.bson"), DUMP);
      Files.writeString(file("dump/" + database + "/_users.metadata.json"), "{}");
    }
    assertBothRead("dump/*/*.bson", ONE);
  }

  @Test
  void aDumpMayHaveAnyName() throws Exception {
    Files.write(file("orders"), DUMP);
    assertBothRead("orders", ONE);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "[{\"a\":1},{\"a\":2}]",
        "{\n\t\"a\": 1\n}\n{\n\t\"a\": 2\n}\n",
        "\ufeff{\"a\":1}\r\n\r\n{\"a\":2}\r\n"
      })
  void jsonMayHaveAnyLayout(String content) throws Exception {
    Files.writeString(file("in.json"), content);
    assertBothRead("in.json", ONE + TWO);
    assertThat(Run.withoutCluster(Cli.BINARY, "cat", file("in.json")).out()).startsWith(content);
  }

  @Test
  void aPipeDoesNotPassForAnEmptyFile() throws Exception {
    Path pipe = file("in/a.bson");
    Run.of("mkfifo", pipe).succeeds();
    for (Path source : new Path[] {pipe, pipe.getParent()}) {
      Run.local("export", source, folder.resolve("out")).fails(1, "a.bson is a pipe");
      Run.withoutCluster(Cli.BINARY, "cat", source).fails(1, "a.bson: it is a pipe");
    }
  }

  @Test
  void aGlobThatHadoopCannotMatchIsNamed() throws Exception {
    Files.writeString(file("in/10:00.json"), ONE);
    Run.local("export", folder + "/in/*", folder.resolve("out")).fails(1, "in/*", "colon");
    assertBothRead("in", ONE);
  }
}
