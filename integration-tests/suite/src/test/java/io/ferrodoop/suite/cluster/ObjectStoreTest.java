package io.ferrodoop.suite.cluster;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.ferrodoop.suite.support.Folders;
import io.ferrodoop.suite.support.OwnCluster;
import io.ferrodoop.suite.support.Run;
import io.ferrodoop.suite.support.TcpProxy;
import io.ferrodoop.suite.support.Traffic;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Output on S3, as the store's own HTTP interface shows it. */
class ObjectStoreTest {
  private static final List<Traffic> OLD = Traffic.random(1, 300, 100);
  private static final List<Traffic> NEW = Traffic.random(2, 300, 100);
  private static final String LOCAL = "-Dmapreduce.framework.name=local";
  private static final Pattern REQUEST =
      Pattern.compile("(PUT|POST|DELETE) /test/(\\S*) HTTP/1.1\r\n|(?i)x-amz-copy-source");

  @TempDir static Path folder;
  private static OwnCluster cluster;
  private static URI store;
  private static String oldLog;
  private static String newLog;

  private final String name = "t" + UUID.randomUUID();
  private final String out = "s3a://test/" + name;

  /** The changes that jobs have asked for, in order. */
  private final List<String> requests = new CopyOnWriteArrayList<>();

  @BeforeAll
  static void start() throws Exception {
    cluster = new OwnCluster(folder, "--s3");
    store = URI.create(cluster.setting("fs.s3a.endpoint"));
    oldLog = "file:" + Files.write(folder.resolve("old.log"), Traffic.log(OLD));
    newLog = "file:" + Files.write(folder.resolve("new.log"), Traffic.log(NEW));
  }

  @AfterAll
  static void stop() throws IOException {
    cluster.close();
  }

  private static String get(String path) throws IOException {
    try (InputStream in = store.resolve("/test" + path).toURL().openStream()) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }

  /** The text of each object in the output, by its name. */
  private Map<String, String> objects() throws IOException {
    Map<String, String> objects = new TreeMap<>();
    Matcher keys =
        Pattern.compile("<Key>" + name + "/([^<]*[^</])</Key>")
            .matcher(get("?list-type=2&prefix=" + name + "/"));
    while (keys.find()) {
      String path = URLEncoder.encode(keys.group(1), UTF_8).replace("+", "%20").replace("%2F", "/");
      objects.put(
          keys.group(1).replaceAll("(_RECEIPT|job_)[^/]*", "$1"), get("/" + name + "/" + path));
    }
    return objects;
  }

  private static String parts(Map<String, String> objects) {
    return objects.keySet().stream()
        .filter(key -> key.startsWith("part-"))
        .map(objects::get)
        .collect(Collectors.joining());
  }

  /** Notes each change, and passes it on once the hook has returned. */
  private TcpProxy proxy(Consumer<String> hook) throws IOException {
    return new TcpProxy(
        store.getPort(),
        (client, server, _) -> {
          byte[] bytes = new byte[1 << 16];
          for (int length; (length = client.read(bytes)) > 0; ) {
            for (MatchResult request :
                REQUEST.matcher(new String(bytes, 0, length, ISO_8859_1)).results().toList()) {
              requests.add(request.group().trim());
              hook.accept(request.group());
            }
            server.write(bytes, 0, length);
          }
        });
  }

  private static String through(TcpProxy proxy) {
    return "-Dfs.s3a.endpoint=http://" + proxy.host();
  }

  /** Kills once, when a job is about to complete the upload of its second part. */
  private static Consumer<String> inMidCommit(Callable<?> kill) {
    AtomicInteger completed = new AtomicInteger();
    return request -> {
      if (request.matches("(?s)POST.*/part-.*uploadId.*") && completed.incrementAndGet() == 2) {
        new FutureTask<>(kill).run();
        throw new IllegalStateException("its client is dead");
      }
    };
  }

  @Test
  void twoJobsReplaceAnOutputWithNoCopyAndTheMarkerLast() throws Exception {
    cluster.job("flow", LOCAL, "--reducers", 3, oldLog, out).succeeds();
    try (TcpProxy proxy = proxy(_ -> {})) {
      cluster
          .job("flow", LOCAL, through(proxy), "--reducers", 2, "--overwrite", newLog, out)
          .succeeds();
    }
    Map<String, String> objects = objects();
    assertThat(objects).containsOnlyKeys("_RECEIPT", "_SUCCESS", "part-r-00000", "part-r-00001");
    assertThat(parts(objects)).isEqualTo(Traffic.text(Traffic.ranking(NEW)));
    assertThat(requests).noneMatch(request -> request.contains("copy-source"));
    assertThat(requests)
        .filteredOn(request -> request.contains(name + "/") && !request.contains("_ferrodoop"))
        .last()
        .asString()
        .startsWith("PUT /test/" + name + "/_SUCCESS");
  }

  @Test
  void aKillInMidCommitLeavesNoMarkerAndARerunMendsIt() throws Exception {
    Object[] sum = {"--reducers", 3, "--overwrite"};
    cluster.job("flow-sum", LOCAL, sum, oldLog, out).succeeds();
    CompletableFuture<Process> client = new CompletableFuture<>();
    try (TcpProxy proxy = proxy(inMidCommit(() -> client.get().destroyForcibly().waitFor()))) {
      Run.Started job = cluster.startJob("flow-sum", LOCAL, through(proxy), sum, newLog, out);
      client.complete(job.process());
      assertThat(job.finish().status()).isEqualTo(137);
    }
    assertThat(objects()).containsKey("part-r-00000").doesNotContainKey("_SUCCESS");
    abortUploads();
    cluster.job("flow-sum", LOCAL, sum, newLog, out).succeeds();
    assertThat(objects()).containsKey("_SUCCESS");
    assertSums(parts(objects()));
  }

  /** SeaweedFS lists uploads without their time, which fails S3A's warning about them. */
  private void abortUploads() throws IOException {
    Matcher uploads =
        Pattern.compile("(?s)<Upload>.*?</Upload>").matcher(get("?uploads&prefix=" + name + "/"));
    while (uploads.find()) {
      String key = uploads.group().replaceAll("(?s).*<Key>(.*)</Key>.*", "$1");
      String id = uploads.group().replaceAll("(?s).*<UploadId>(.*)</UploadId>.*", "$1");
      HttpURLConnection request =
          (HttpURLConnection)
              store.resolve("/test/" + key + "?uploadId=" + id).toURL().openConnection();
      request.setRequestMethod("DELETE");
      assertThat(request.getResponseCode()).isEqualTo(204);
    }
  }

  private static void assertSums(String text) {
    assertThat(text.lines().sorted().toList())
        .isEqualTo(Traffic.text(Traffic.sums(NEW)).lines().toList());
  }

  @Test
  @Tag("full")
  void aSecondMasterFinishesTheCommitOnYarn() throws Exception {
    CompletableFuture<Run.Started> client = new CompletableFuture<>();
    Callable<Void> kill =
        () -> {
          cluster.killMaster(Run.jobsIn(client.get().errSoFar()).getFirst());
          return null;
        };
    try (TcpProxy proxy = proxy(inMidCommit(kill))) {
      client.complete(
          cluster.startJob(
              "flow-sum",
              through(proxy),
              "-Dmapreduce.job.ubertask.enable=false",
              "--reducers",
              3,
              newLog,
              out));
      String job = client.get().finish().succeeds().jobs().getFirst();
      assertThat(cluster.masterLog(job, 2)).contains("because a commit was started");
    }
    assertThat(objects()).hasSize(5).containsKeys("_RECEIPT", "_SUCCESS");
    assertSums(parts(objects()));
  }

  @Test
  @Tag("full")
  void aJobInTheMasterReadsAndWritesTheStore() throws Exception {
    cluster.job("flow-sum", newLog, out + "-sums").succeeds();
    cluster.job("flow-sort", out + "-sums", out).succeeds();
    assertThat(parts(objects())).isEqualTo(Traffic.text(Traffic.ranking(NEW)));
  }

  @Test
  @Tag("full")
  void aFailedJobLeavesTheStoreAsItWas() throws Exception {
    String empty = "file:" + Files.createFile(folder.resolve(name));
    Object[] failing = {LOCAL, "--fail-if-empty", "--overwrite", empty, out};
    cluster.job("flow-sum", failing).fails(1, "no record was read");
    assertThat(objects()).isEmpty();
    cluster.job("flow-sum", LOCAL, oldLog, out).succeeds();
    Map<String, String> before = objects();
    cluster.job("flow-sum", failing).fails(1, "no record was read");
    cluster.job("flow-sum", LOCAL, newLog, out).fails(1, "exists");
    assertThat(objects()).isEqualTo(before);
  }

  private Run lake(String output, String rows, Object... options) throws Exception {
    Path input = Files.writeString(folder.resolve(UUID.randomUUID() + ".jsonl"), rows);
    Object[] lake = {
      "--format",
      "jsonl",
      "--partition-by",
      "k",
      "--overwrite-partitions",
      "--on-bad-record",
      "skip"
    };
    return cluster.job("export", LOCAL, options, lake, "file:" + input, output).succeeds();
  }

  @ParameterizedTest
  @Tag("full")
  @ValueSource(strings = {"magic", "directory"})
  void aLakeKeepsItsOtherPartitions(String committer) throws Exception {
    String option = "-Dfs.s3a.committer.name=" + committer;
    lake(out, "{\"k\":\"a\"}\n{\"k\":\"b c%\"}\n", option);
    lake(out, "{\"k\":\"b c%\",\"v\":true}\n{bad\n{\"k\":\"d\"}\n", option);
    Map<String, String> objects = objects();
    assertThat(objects.keySet()).contains("_SUCCESS", "_rejected/job_/part-m-00000");
    objects.keySet().removeIf(key -> key.matches("(.*/)?_.*"));
    assertThat(objects)
        .isEqualTo(
            Map.of(
                "k=a/part-r-00000.jsonl", "{\"k\":\"a\"}\n",
                "k=b c%25/part-r-00000.jsonl", "{\"k\":\"b c%\",\"v\":true}\n",
                "k=d/part-r-00000.jsonl", "{\"k\":\"d\"}\n"));
  }

  @Test
  @Tag("full")
  void withNoCommitterOfItsOwnTheMarkerStillComesLast() throws Exception {
    try (TcpProxy proxy = proxy(_ -> {})) {
      Object[] plain = {LOCAL, through(proxy), "-Dfs.s3a.committer.name=file", "--reducers", 2};
      cluster.job("flow-sum", plain, newLog, out).succeeds();
    }
    assertSums(parts(objects()));
    assertThat(requests)
        .filteredOn(
            request -> request.startsWith("PUT /test/" + name) && !request.contains("_ferrodoop"))
        .filteredOn(request -> !request.contains("/ HTTP"))
        .last()
        .asString()
        .startsWith("PUT /test/" + name + "/_SUCCESS");
  }

  /** Azure's and Google's stores have this committer. */
  @Test
  @Tag("full")
  void theManifestCommitterReplacesAnOutput() throws Exception {
    Object[] options = {
      LOCAL,
      "-Dfs.store.impl=io.ferrodoop.cluster.LocalStore",
      "-Dmapreduce.outputcommitter.factory.scheme.store="
          + "org.apache.hadoop.mapreduce.lib.output.committer.manifest.ManifestCommitterFactory",
      "--overwrite"
    };
    Path local = folder.resolve(name);
    cluster.job("flow-sum", options, "--reducers", 3, oldLog, "store://" + local).succeeds();
    cluster.job("flow-sum", options, "--reducers", 2, newLog, "store://" + local).succeeds();
    assertThat(Folders.names(local)).hasSize(4).contains("_SUCCESS");
    assertSums(String.join("", Folders.parts(local)));
  }
}
