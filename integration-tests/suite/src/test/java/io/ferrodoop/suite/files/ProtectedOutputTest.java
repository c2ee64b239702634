package io.ferrodoop.suite.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.ferrodoop.suite.support.Cluster;
import io.ferrodoop.suite.support.Folders;
import io.ferrodoop.suite.support.Run;
import io.ferrodoop.suite.support.Traffic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.AclEntry;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * {@code --overwrite} keeps what protects a folder, and never marks a part of a result as whole.
 */
class ProtectedOutputTest {
  private static final List<Traffic> LINES = Traffic.random(3, 200, 50);

  @TempDir java.nio.file.Path local;
  private DistributedFileSystem hdfs;
  private Path folder;
  private Path log;
  private Path out;

  @BeforeEach
  void writeInputAndOldOutput() throws IOException {
    hdfs = (DistributedFileSystem) Cluster.hdfs();
    folder = hdfs.makeQualified(Cluster.newFolder());
    log = Cluster.put(new Path(folder, "a.log"), Traffic.log(LINES));
    out = new Path(folder, "out");
    writeOldOutput();
  }

  private void writeOldOutput() throws IOException {
    hdfs.delete(out, true);
    for (String name : List.of("_SUCCESS", "part-r-00000", "part-r-00005")) {
      Cluster.put(new Path(out, name), "old\n".getBytes(UTF_8));
    }
  }

  private List<String> sums() {
    return Traffic.byPrefix(Traffic.sums(LINES));
  }

  private void overwrite(Object target) throws Exception {
    Run.local("flow-sum", "--by-prefix", "--overwrite", log, target).succeeds();
  }

  @ParameterizedTest
  @ValueSource(strings = {"mode", "acl", "quota", "storage policy", "attribute", "snapshots"})
  void aFolderThatDiffersFromANewOneStays(String what) throws Exception {
    switch (what) {
      case "mode" -> hdfs.setPermission(out, new FsPermission("700"));
      case "acl" -> hdfs.modifyAclEntries(out, AclEntry.parseAclSpec("user:bob:---", true));
      case "quota" -> hdfs.setQuota(out, 100, 1L << 40);
      case "storage policy" -> hdfs.setStoragePolicy(out, "ONE_SSD");
      case "attribute" -> hdfs.setXAttr(out, "user.owner", new byte[1]);
      default -> hdfs.allowSnapshot(out);
    }
    long id = id(out);
    overwrite(out);
    assertThat(id(out)).isEqualTo(id);
    assertThat(Cluster.parts(out)).isEqualTo(sums());
    assertThat(Cluster.names(out)).hasSize(6);
    assertThat(Cluster.names(folder)).containsExactly("a.log", "out");
  }

  private long id(Path path) throws IOException {
    return ((HdfsFileStatus) hdfs.getFileStatus(path)).getFileId();
  }

  @Test
  void aPlainFolderIsReplacedInOneStep() throws Exception {
    long id = id(out);
    overwrite(out);
    assertThat(id(out)).isNotEqualTo(id);
    assertThat(Cluster.parts(out)).isEqualTo(sums());
  }

  @Test
  void aLocalFolderKeepsItsModeAndALinkToItStaysALink() throws Exception {
    var mode = PosixFilePermissions.fromString("rwx------");
    var real =
        Files.createDirectory(local.resolve("real"), PosixFilePermissions.asFileAttribute(mode));
    var link = Files.createSymbolicLink(local.resolve("link"), real);
    for (var target : List.of(real, link)) {
      Files.writeString(real.resolve("part-r-00005"), "old\n");
      overwrite(target);
      assertThat(Folders.parts(real)).isEqualTo(sums());
    }
    assertThat(link).isSymbolicLink();
    assertThat(Files.getPosixFilePermissions(real)).isEqualTo(mode);
  }

  private Object[] export(String mode, String... keys) throws IOException {
    String rows = Stream.of(keys).map(key -> "{\"k\":" + key + "}\n").collect(Collectors.joining());
    Path file = Cluster.put(new Path(folder, "rows.jsonl"), rows.getBytes(UTF_8));
    Path lake = new Path(folder, "lake");
    return new Object[] {"--format", "jsonl", "--partition-by", "k", mode, file, lake};
  }

  @ParameterizedTest
  @ValueSource(strings = {"--overwrite-partitions", "--overwrite"})
  void aPartitionKeepsItsPermissions(String mode) throws Exception {
    Path closed = new Path(folder, "lake/k=1");
    Run.local("export", export(mode, "1", "2")).succeeds();
    List<String> names = Cluster.names(closed);
    Cluster.put(new Path(closed, "part-r-00009.jsonl"), "{\"k\":1}\n".getBytes(UTF_8));
    hdfs.setPermission(closed, new FsPermission("700"));
    Run.local("export", export(mode, "1", "2")).succeeds();
    assertThat(hdfs.getFileStatus(closed).getPermission()).isEqualTo(new FsPermission("700"));
    assertThat(Cluster.names(closed)).isEqualTo(names);
  }

  private static int runUntil(String change, int skipped, String command, Object... arguments)
      throws Exception {
    Map<String, String> variables =
        Map.of("HADOOP_CONF_DIR", "", "HADOOP_CLASSPATH", Run.CLUSTER_JAR.toString());
    Object[] job = {command, Run.haltBefore(change, skipped), arguments};
    return Run.start(variables, "scripts/hadoop", "jar", Run.JAR, job).finish().status();
  }

  @Test
  @Tag("full")
  void aLakeIsNotMarkedUntilThePartitionOfAKilledJobIsWrittenAgain() throws Exception {
    String mode = "--overwrite-partitions";
    Path lake = new Path(folder, "lake");
    Run.local("export", export(mode, "1", "2")).succeeds();
    assertThat(runUntil("rename \\S+ \\S+lake/k=1", 0, "export", export(mode, "1"))).isEqualTo(137);
    assertThat(Run.local("export", export(mode, "3")).succeeds().err()).contains("has no _SUCCESS");
    assertThat(Cluster.names(lake)).contains("k=3").doesNotContain("k=1", "_SUCCESS");
    Run.local("export", export(mode, "1")).succeeds();
    assertThat(Cluster.names(lake)).containsExactly("_SUCCESS", "k=1", "k=2", "k=3");
  }

  @Test
  void aNewOutputMayLieInTheFallbackOfAMountTable() throws Exception {
    String table = "-Dfs.viewfs.mounttable.table.";
    Object[] mounts = {table + "linkFallback=" + folder, table + "link./other=" + out};
    Run.local("flow-sum", mounts, "--by-prefix", log, "viewfs://table/new").succeeds();
    assertThat(Cluster.parts(new Path(folder, "new"))).isEqualTo(sums());
  }

  @ParameterizedTest
  @Tag("full")
  @ValueSource(strings = {"755", "700"})
  void aKillAtAnyRenameLeavesAWholeOutputOrNoMarker(String mode) throws Exception {
    int kills = 0;
    for (int status = 137; status != 0; kills++) {
      writeOldOutput();
      hdfs.setPermission(out, new FsPermission(mode));
      status =
          runUntil(
              "rename (?!\\S+_temporary)",
              kills,
              "flow-sum",
              "--by-prefix",
              "--overwrite",
              log,
              out);
      assertThat(status).isIn(0, 137);
      if (hdfs.exists(new Path(out, "_SUCCESS"))) {
        assertThat(Cluster.parts(out)).isEqualTo(status == 0 ? sums() : List.of("old\n", "old\n"));
      } else {
        overwrite(out);
        assertThat(Cluster.parts(out)).isEqualTo(sums());
      }
    }
    assertThat(kills).isGreaterThan(2);
  }
}
