package io.ferrodoop.suite.install;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.ferrodoop.suite.support.Run;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The check that scripts/build --portable makes of what it has built. */
class GlibcCheckTest {
  private static final Path PROGRAM = Path.of("/bin/true");

  private static Run check(String version, Path file) throws Exception {
    return Run.of("bash", "-c", ". scripts/common.sh; needs_only_glibc \"$@\"", "-", version, file);
  }

  private static void refused(Run run, String reason) {
    assertThat(run.status()).isEqualTo(1);
    assertThat(run.err()).contains(reason);
  }

  @Test
  void comparesVersionsAsNumbers() throws Exception {
    check("2.100", PROGRAM).succeeds();
    refused(check("2.2", PROGRAM), "later than GLIBC_2.2");
  }

  @Test
  void refusesAnotherLibrary(@TempDir Path folder) throws Exception {
    String bytes = Files.readString(PROGRAM, ISO_8859_1).replace("libc.so.6", "libz.so.1");
    Path changed = Files.writeString(folder.resolve("changed"), bytes, ISO_8859_1);
    refused(check("2.100", changed), "needs libz.so.1");
  }

  @Test
  void refusesWhatIsNoProgram() throws Exception {
    refused(check("2.100", Run.JAR), "names no version");
  }
}
