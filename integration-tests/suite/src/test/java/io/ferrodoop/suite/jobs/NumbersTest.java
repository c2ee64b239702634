package io.ferrodoop.suite.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import io.ferrodoop.io.BsonWritable;
import io.ferrodoop.suite.support.Folders;
import io.ferrodoop.suite.support.Run;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Numbers that are easily lost. */
class NumbersTest {
  @TempDir Path folder;

  @Test
  void aBlankStringIsNoNumberForAGetterEither() {
    BsonWritable document =
        BsonWritable.parse("{\"a\": \" \", \"least\": \"-9223372036854775808\"}");
    assertThat(
            Stream.of(
                document.getLong("a"),
                document.getInt("a"),
                document.getDouble("a"),
                document.getDecimal("a")))
        .containsOnlyNulls();
    assertThat(document.getLong("least")).isEqualTo(Long.MIN_VALUE);
  }

  @Test
  void aNegativeZeroKeepsItsSign() throws Exception {
    Path in = Files.writeString(folder.resolve("in.csv"), "n,v\n1,-0.0\n2,0.00\n");
    Run.local("export", in, folder.resolve("out")).succeeds();
    assertThat(String.join("", Folders.parts(folder.resolve("out"))))
        .contains("\"-0.0\"", "\"0.00\"");
  }
}
