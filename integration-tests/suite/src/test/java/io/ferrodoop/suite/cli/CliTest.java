package io.ferrodoop.suite.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.ferrodoop.suite.support.Cluster;
import io.ferrodoop.suite.support.Run;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URI;
import java.nio.file.Files;
import java.util.Map;
import java.util.UUID;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.bson.Document;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The real binary against HDFS and local folders. */
class CliTest {
  private static Path output(Path out) throws IOException {
    Cluster.put(new Path(out, "part-r-00001"), "b\n".getBytes(UTF_8));
    Cluster.put(new Path(out, "part-r-00000"), "a\n".repeat(1_000_000).getBytes(UTF_8));
    Cluster.put(new Path(out, "_rejected/part-m-00000"), "bad\n".getBytes(UTF_8));
    return out;
  }

  @Test
  void listsAndPrintsAJobsFolder() throws Exception {
    Path out = output(Cluster.newFolder());
    assertThat(Cli.run("ls", out).succeeds().out().lines().map(String::trim))
        .containsExactly("-  _rejected/", "2000000  part-r-00000", "2  part-r-00001");
    assertThat(Cli.run("cat", out).succeeds().out()).isEqualTo("a\n".repeat(1_000_000) + "b\n");
    assertThat(
            Run.withoutCluster(
                    Cli.BINARY, "cat", Cluster.hdfs().makeQualified(new Path(out, "_rejected")))
                .succeeds()
                .out())
        .isEqualTo("bad\n");
  }

  @Test
  void aRelativePathStartsAtHome() throws Exception {
    Path out = output(new Path("out " + UUID.randomUUID()));
    assertThat(Cli.run("cat", "./" + out + "/part-r-00001").succeeds().out()).isEqualTo("b\n");
    assertThat(Cli.run("ls").succeeds().out()).contains(out + "/");
  }

  @Test
  void pathsMeanWhatTheyDoToHadoop() throws Exception {
    String out = output(Cluster.newFolder()).toUri().getPath();
    for (String path : new String[] {"hdfs:" + out, "hdfs://" + out, out + "/_rejected/.."}) {
      assertThat(Cli.run("cat", path + "/part-r-00001").succeeds().out()).isEqualTo("b\n");
    }
    Cli.run("cat", "file://tmp/out").fails(2, "file:///");
  }

  @Test
  void rowsOfTwoFilesStayApartAndABrokenLinkIsListed(@TempDir java.nio.file.Path folder)
      throws Exception {
    Files.writeString(folder.resolve("a"), "x");
    Files.writeString(folder.resolve("b"), "y\n");
    Files.createSymbolicLink(folder.resolve("_link"), folder.resolve("gone"));
    assertThat(Cli.run("cat", folder.toUri()).succeeds().out()).isEqualTo("x\ny\n");
    assertThat(Cli.run("ls", folder.toUri()).succeeds().out()).contains("_link");
  }

  @Test
  void withoutAClusterPathsAreLocal() throws Exception {
    String flow = "integration-tests/data/flow/same/";
    assertThat(Run.withoutCluster(Cli.BINARY, "cat", flow + "two-members.log.gz").succeeds().out())
        .isEqualTo(Files.readString(Run.ROOT.resolve(flow + "clean.log")));
  }

  @Test
  void aClosedPipeIsQuietAndAMissingPathIsNamed() throws Exception {
    Run piped =
        Run.of(
            "bash",
            "-o",
            "pipefail",
            "-c",
            Cli.BINARY + " cat \"$0\" | head -n 1",
            output(Cluster.newFolder()));
    assertThat(piped).isEqualTo(new Run(0, "a\n", ""));
    Cli.run("cat", "/nowhere").fails(1, "/nowhere: no such file");
  }

  @Test
  void takesAFileAGlobAndSeveralPaths() throws Exception {
    Path out = output(Cluster.newFolder());
    Cluster.put(new Path(out, "part-r-00002"), "c\nd\n".getBytes(UTF_8));
    Path last = new Path(out, "part-r-00002");
    assertThat(Cli.out("cat", out + "/part-r-0000[12]")).isEqualTo("b\nc\nd\n");
    assertThat(Cli.out("cat", last, out + "/*{1,2}")).isEqualTo("c\nd\nb\nc\nd\n");
    assertThat(Cli.out("head", out)).isEqualTo("a\n".repeat(10));
    assertThat(Cli.out("head", "-n", 2, out + "/*[12]")).isEqualTo("b\nc\n");
    assertThat(Cli.out("head", "-n", 9, last)).isEqualTo("c\nd\n");
    assertThat(Cli.out("head", "-n", 0, out)).isEmpty();
    assertThat(Cli.out("ls", out + "/*[12]").lines().map(String::trim))
        .containsExactly("2  " + out + "/part-r-00001", "4  " + last);
    assertThat(Cli.json("ls", last))
        .containsExactly(
            new Document(Map.of("name", last.getName(), "path", last.toString(), "bytes", 4)));
    Cli.run("cat", out + "/x*").fails(1, "matches no file");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "check",
        "check a b",
        "check --fast a",
        "cat",
        "cat --json --raw a",
        "cat --schema Visit a",
        "head -n many a",
        "head --raw a",
        "chart --top 0 a",
        "plan a",
        "schema --pipeline [] a",
        "completions cmd",
        "frobnicate"
      })
  void wrongUsageEndsWithTwo(String line) throws Exception {
    Run run = Cli.run((Object) line.split(" "));
    assertThat(run.status()).as(run.err()).isEqualTo(2);
    assertThat(run.out()).isEmpty();
    assertThat(run.err()).isNotBlank();
  }

  @Test
  void bashCompletesACommand(@TempDir java.nio.file.Path folder) throws Exception {
    var script = Files.writeString(folder.resolve("script"), Cli.out("completions", "bash"));
    Run.of("bash", "-n", script).succeeds();
    String press =
        "source \"$0\"; COMP_WORDS=(ferrodoop ch); COMP_CWORD=1;"
            + " _ferrodoop ferrodoop ch ferrodoop; echo \"${COMPREPLY[@]}\"";
    assertThat(Run.of("bash", "-c", press, script).succeeds().out()).isEqualTo("chart check\n");
  }

  @Test
  void findsTheActiveNodeOfANameService(@TempDir java.nio.file.Path folder) throws Exception {
    String version = System.getenv().getOrDefault("FERRODOOP_HADOOP_VERSION", "");
    String build =
        "integration-tests/cluster/target/" + (version.isEmpty() ? "" : "hadoop-" + version + "/");
    Run.Started service =
        Run.start(
            Map.of(),
            System.getProperty("java.home") + "/bin/java",
            "-XX:TieredStopAtLevel=1",
            "--add-opens=java.base/java.lang=ALL-UNNAMED",
            "-javaagent:" + build + "cluster.jar",
            "-cp",
            "integration-tests/cluster/conf:" + build + "hadoop/*:" + build + "minicluster/*",
            "io.ferrodoop.cluster.NameService",
            folder);
    try {
      Run.await(
          "the name service starts",
          () -> {
            assertThat(service.process().isAlive()).as(service.errSoFar()).isTrue();
            return Files.exists(folder.resolve("ready"));
          });
      Configuration conf = new Configuration();
      conf.addResource(new Path(folder.resolve("core-site.xml").toUri()));
      try (FileSystem hdfs = FileSystem.newInstance(URI.create("hdfs://pair"), conf);
          OutputStream part = hdfs.create(new Path("/out/part-r-00000"))) {
        part.write("a\t1\n".getBytes(UTF_8));
      }
      for (String path : new String[] {"/out", "hdfs://pair/out", "hdfs:///out/part-*"}) {
        Map<String, String> settings = Map.of("HADOOP_CONF_DIR", folder.toString());
        assertThat(Run.start(settings, Cli.BINARY, "cat", path).finish())
            .as(path)
            .isEqualTo(new Run(0, "a\t1\n", ""));
      }
    } finally {
      service.process().destroyForcibly();
      service.finish();
    }
  }
}
