package io.ferrodoop.suite.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.ferrodoop.suite.support.Cluster;
import io.ferrodoop.suite.support.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The command finds a path where Hadoop's own shell finds it, whatever the site files use. */
class SiteFilesTest {
  @TempDir Path conf;
  private org.apache.hadoop.fs.Path file;

  @BeforeEach
  void writeFile() throws IOException {
    file = Cluster.hdfs().makeQualified(Cli.file("a.txt", "on HDFS\n"));
  }

  private void write(String name, String... entries) throws IOException {
    Files.createDirectories(conf.resolve(name).getParent());
    Files.writeString(
        conf.resolve(name),
        "<configuration xmlns:xi='http://www.w3.org/2001/XInclude'>"
            + String.join("\n", entries)
            + "</configuration>");
  }

  private static String property(String name, Object value) {
    return "<property><name>" + name + "</name><value>" + value + "</value></property>";
  }

  private Run run(Object... command) throws Exception {
    return Run.start(Map.of("HADOOP_CONF_DIR", conf.toString(), "SCHEME", "hdfs"), command)
        .finish();
  }

  private void assertBothRead(String expected, String... paths) throws Exception {
    assertThat(run("scripts/hadoop", "fs", "-cat", paths).succeeds().out()).isEqualTo(expected);
    StringBuilder ours = new StringBuilder();
    for (String path : paths) {
      ours.append(run(Cli.BINARY, "cat", path).succeeds().out());
    }
    assertThat(ours).hasToString(expected);
  }

  @Test
  void includesVariablesAndFinalValues() throws Exception {
    write(
        "core-site.xml",
        property("fs.defaultFS", "${env.SCHEME}://${node.${env.UNSET:-first}}"),
        "<xi:include href='missing.xml'><xi:fallback/></xi:include>",
        "<xi:include href='more/nodes.xml'/>",
        property("port", 1));
    write(
        "more/nodes.xml",
        "<property name='node.first' value='127.0.0.1:${port}'/>",
        "<xi:include href='more/port.xml'/>");
    write(
        "more/port.xml",
        property("port", file.toUri().getPort())
            .replace("</value>", "</value><final>true</final>"));
    assertBothRead("on HDFS\n", file.toUri().getPath());
  }

  @Test
  void aBrokenIncludeIsNamed() throws Exception {
    write("core-site.xml", "<xi:include href='missing.xml'/>");
    run(Cli.BINARY, "ls", "/").fails(1, "core-site.xml", "missing.xml");
    write("missing.xml", "<xi:include href='core-site.xml'/>");
    run(Cli.BINARY, "ls", "/").fails(1, "cycle");
  }

  @ParameterizedTest
  @CsvSource({"viewfs://company, company", "viewfs:///, default"})
  void aMountTableWithNoFallbackAndALocalMount(String root, String table) throws Exception {
    Files.writeString(conf.resolve("b.txt"), "on disk\n");
    write("core-site.xml", property("fs.defaultFS", root), "<xi:include href='mounts.xml'/>");
    String link = "fs.viewfs.mounttable." + table + ".link.";
    write(
        "mounts.xml",
        property(link + "/data/sales", file.getParent()),
        property(link + "/disk", conf.toUri()));
    assertBothRead(
        "on HDFS\non HDFS\non disk\n",
        "/data/sales/a.txt",
        "viewfs://" + table + "/data/sales/*.txt",
        "/disk/b.txt");
    run(Cli.BINARY, "cat", "/data/salesmen")
        .fails(1, "none of the mount points: /data/sales, /disk");
  }
}
