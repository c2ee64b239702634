package io.ferrodoop.suite.mongo;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import io.ferrodoop.suite.support.Cluster;
import io.ferrodoop.suite.support.Run;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FileUtil;
import org.bson.Document;

/** MongoDB servers of a test's own, on loopback, from the program that FERRODOOP_MONGOD names. */
public final class Deployment implements AutoCloseable {
  private final Path folder = Files.createTempDirectory("deployment");
  private final List<Server> servers = new ArrayList<>();
  private final Thread reaper = new Thread(() -> servers.forEach(Server::kill));

  public Deployment() throws IOException {
    Runtime.getRuntime().addShutdownHook(reaper);
  }

  public final class Server {
    final int port;
    public final String host;
    private final List<String> command = new ArrayList<>();
    private Process process;
    private MongoClient client;

    private Server(String program, Object... options) throws IOException {
      try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
        port = free.getLocalPort();
      }
      host = "127.0.0.1:" + port;
      command.add(Path.of(Cluster.variable("FERRODOOP_MONGOD")).resolveSibling(program).toString());
      command.addAll(
          List.of(
              "--bind_ip=127.0.0.1",
              "--port=" + port,
              "--nounixsocket",
              "--setParameter=enableTestCommands=1"));
      if (program.equals("mongod")) {
        command.addAll(
            List.of(
                "--dbpath=" + Files.createDirectory(folder.resolve("" + port)),
                "--wiredTigerCacheSizeGB=0.5"));
      }
      Stream.of(options).forEach(option -> command.add(option.toString()));
      servers.add(this);
      launch();
    }

    void launch() throws IOException {
      process =
          new ProcessBuilder(command)
              .redirectErrorStream(true)
              .redirectOutput(folder.resolve(port + ".log").toFile())
              .start();
    }

    Server ready() throws Exception {
      Run.await(
          "the server listens",
          () -> {
            String log = Files.readString(folder.resolve(port + ".log"), ISO_8859_1);
            assertThat(process.isAlive()).as(log).isTrue();
            return log.contains("Waiting for connections");
          });
      return this;
    }

    public MongoClient client() {
      client =
          client == null
              ? MongoClients.create("mongodb://" + host + "/?directConnection=true")
              : client;
      return client;
    }

    public Document admin(String command) {
      return client().getDatabase("admin").runCommand(Document.parse(command));
    }

    /** How many documents it has looked at since it started. */
    long examined() {
      return admin("{serverStatus: 1}")
          .getEmbedded(List.of("metrics", "queryExecutor", "scannedObjects"), Long.class);
    }

    /** How many index keys it has looked at since it started. */
    long examinedKeys() {
      return admin("{serverStatus: 1}")
          .getEmbedded(List.of("metrics", "queryExecutor", "scanned"), Long.class);
    }

    public boolean is(String role) {
      return admin("{isMaster: 1}").getBoolean(role, false);
    }

    /** Makes the next getMores of Ferrodoop's go wrong, as {@code how} says. */
    void failGetMore(int times, String how) {
      admin(
          "{configureFailPoint: 'failCommand', mode: {times: %d}, data: {failCommands: ['getMore'], appName: 'ferrodoop', %s}}"
              .formatted(times, how));
    }

    /** The same for its writes, in a mode such as {@code {times: 2}}. */
    public void failWrites(String mode, String how) {
      admin(
          "{configureFailPoint: 'failCommand', mode: %s, data: {failCommands: ['insert', 'update'], appName: 'ferrodoop', %s}}"
              .formatted(mode, how));
    }

    void signal(String name) throws IOException, InterruptedException {
      Run.of("bash", "-c", "kill -" + name + " " + process.pid()).succeeds();
    }

    /** Shuts down in good order, so that no write is lost. */
    void stop() throws InterruptedException {
      process.destroy();
      process.waitFor();
    }

    private void kill() {
      process.destroyForcibly().onExit().join();
      if (client != null) {
        client.close();
      }
    }
  }

  Server mongod(Object... options) throws Exception {
    return new Server("mongod", options).ready();
  }

  Server mongos(List<Server> config) throws Exception {
    return new Server("mongos", "--configdb=config/" + hosts(config)).ready();
  }

  /** The first member starts as the primary. */
  public List<Server> replicaSet(String name, int size, String... options) throws Exception {
    return replicaSet(name, size, 0, options);
  }

  /** The last members are arbiters. */
  List<Server> replicaSet(String name, int size, int arbiters, String... options) throws Exception {
    List<Server> members = new ArrayList<>();
    List<String> listed = new ArrayList<>();
    String oplog =
        Stream.of(options)
            .filter(it -> it.startsWith("--oplogSize"))
            .findAny()
            .orElse("--oplogSize=200");
    for (int id = 0; id < size; id++) {
      members.add(
          new Server(
              "mongod",
              Stream.concat(
                      Stream.of("--replSet=" + name, oplog),
                      Stream.of(options).filter(it -> !it.equals(oplog)))
                  .toArray()));
      listed.add(
          "{_id: %d, host: '%s', arbiterOnly: %b}"
              .formatted(id, members.get(id).host, id >= size - arbiters));
    }
    for (Server member : members) {
      member.ready();
    }
    members
        .get(0)
        .admin(
            "{replSetInitiate: {_id: '%s', members: %s, settings: {heartbeatIntervalMillis: 200, electionTimeoutMillis: 60000}}}"
                .formatted(name, listed));
    Run.await(
        "the members are secondaries",
        () ->
            members.stream()
                .limit(size - arbiters)
                .allMatch(member -> member.is("secondary") || member.is("ismaster")));
    stepUp(members.get(0));
    return members;
  }

  /** The shards a, which has a secondary, and b. The database test starts on a. */
  public record Shards(Server mongos, List<Server> first, List<Server> second) {}

  public Shards shards(String... options) throws Exception {
    List<Server> config =
        replicaSet(
            "config", 1, Run.flat(new Object[] {"--configsvr", options}).toArray(String[]::new));
    String[] ofShard = Run.flat(new Object[] {"--shardsvr", options}).toArray(String[]::new);
    List<Server> first = replicaSet("a", 2, ofShard);
    List<Server> second = replicaSet("b", 1, ofShard);
    Server mongos = mongos(config);
    mongos.admin("{addShard: 'a/%s', name: 'a'}".formatted(hosts(first)));
    mongos.admin("{addShard: 'b/%s', name: 'b'}".formatted(hosts(second)));
    mongos.admin("{balancerStop: 1}");
    mongos.admin("{enableSharding: 'test', primaryShard: 'a'}");
    return new Shards(mongos, first, second);
  }

  public static void stepUp(Server member) throws Exception {
    Run.await(
        "it becomes the primary",
        () -> {
          try {
            return member.is("ismaster")
                || (member.is("secondary") && member.admin("{replSetStepUp: 1}") == null);
          } catch (com.mongodb.MongoException lostTheElection) {
            return false;
          }
        });
  }

  public static String hosts(List<Server> members) {
    return members.stream().map(member -> member.host).collect(Collectors.joining(","));
  }

  Path folder() {
    return folder;
  }

  @Override
  public void close() {
    servers.forEach(Server::kill);
    Runtime.getRuntime().removeShutdownHook(reaper);
    FileUtil.fullyDelete(folder.toFile());
  }
}
