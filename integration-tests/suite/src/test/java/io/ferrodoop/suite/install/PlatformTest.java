package io.ferrodoop.suite.install;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.ferrodoop.suite.support.Cluster;
import io.ferrodoop.suite.support.Run;
import java.io.IOException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a user is told on a machine that cannot load the library. */
class PlatformTest {
  private static final Path LOG = Run.DATA.resolve("flow/same/clean.log");

  @TempDir Path folder;

  private Run flowSum(Path jar, String javaOptions, Object... wrapper) throws Exception {
    return Run.start(
            Map.of("HADOOP_CONF_DIR", "", "HADOOP_CLIENT_OPTS", javaOptions),
            wrapper,
            "scripts/hadoop",
            "jar",
            jar,
            "flow-sum",
            LOG,
            folder.resolve("out"))
        .finish();
  }

  private Path jarWithLibrary(UnaryOperator<String> change) throws IOException {
    Path jar = Files.copy(Run.JAR, folder.resolve("changed.jar"));
    try (var zip = FileSystems.newFileSystem(jar, Map.of("noCompression", true));
        var entries = Files.walk(zip.getPath("io/ferrodoop/internal"))) {
      for (Path library : entries.filter(path -> path.endsWith("libferrodoop_jni.so")).toList()) {
        Files.writeString(library, change.apply(Files.readString(library, ISO_8859_1)), ISO_8859_1);
      }
    }
    return jar;
  }

  @Test
  void anotherProcessor() throws Exception {
    flowSum(Run.JAR, "-Dos.arch=s390x").fails(1, "linux-s390x", "scripts/build on such a machine");
  }

  @Test
  void anotherSystem() throws Exception {
    flowSum(Run.JAR, "-Dos.name=FreeBSD").fails(1, "freebsd-", "from a Linux machine");
  }

  /** The library is made to ask for a glibc that no machine has, and the real linker refuses it. */
  @Test
  void tooOldAGlibc() throws Exception {
    flowSum(jarWithLibrary(bytes -> bytes.replace("GLIBC_2.17", "GLIBC_9.17")), "")
        .fails(1, "glibc is too old", "GLIBC_9.17", "scripts/build --portable");
  }

  /** As on a system with musl. */
  @Test
  void noGlibc() throws Exception {
    flowSum(jarWithLibrary(bytes -> bytes.replace("libc.so.6", "libc.so.9")), "")
        .fails(1, "libc.so.9", "needs Linux with glibc");
  }

  /** It needs root, to mount a folder that only this command sees. */
  @Test
  @Tag("full")
  void aNoexecTempFolder() throws Exception {
    Path temp = Files.createDirectory(folder.resolve("temp"));
    Object[] mounted = {
      "unshare",
      "--mount",
      "bash",
      "-c",
      "mount -t tmpfs -o noexec tmpfs \"$0\" && exec \"$@\"",
      temp
    };
    String options = "-Djava.io.tmpdir=" + temp;
    flowSum(Run.JAR, options, mounted)
        .fails(1, temp + ", which is mounted noexec", "-Dferrodoop.tmpdir=FOLDER");
    flowSum(Run.JAR, options + " -Dferrodoop.tmpdir=" + folder, mounted).succeeds();
    assertThat(folder.resolve("out/_SUCCESS")).exists();
  }

  @Test
  @Tag("full")
  void aTasksTroubleReachesTheTerminal() throws Exception {
    Path absent = folder.resolve("absent");
    Run.yarn(
            "flow-sum",
            "-Dmapreduce.map.java.opts=-Dferrodoop.tmpdir=" + absent,
            "-Dmapreduce.map.maxattempts=1",
            "file:" + LOG,
            Cluster.newFolder() + "/out")
        .fails(1, "library to " + absent, "mapreduce.map.java.opts");
  }
}
