package io.ferrodoop.bench;

import com.mongodb.ConnectionString;
import io.ferrodoop.bench.Program.Role;
import java.util.ArrayList;
import java.util.List;

/** MongoDB's own programs that move a collection, as peers. A URI here names a collection. */
final class MongoTools {
  private MongoTools() {}

  static Program export(String uri) {
    return new Program(
        "mongoexport",
        Role.PEER,
        out -> tool("mongoexport", uri, "--jsonFormat=canonical", "--out=" + out + "/all.jsonl"));
  }

  static Program dump(String uri) {
    return new Program("mongodump", Role.PEER, out -> tool("mongodump", uri, "--out=" + out));
  }

  static Program dumpWithGzip(String uri) {
    return new Program(
        "mongodump --gzip", Role.PEER, out -> tool("mongodump", uri, "--gzip", "--out=" + out));
  }

  /** With the write concern that Ferrodoop has by default. */
  static Program restore(String file, int workers) {
    return new Program(
        workers == 1 ? "mongorestore" : "mongorestore, " + workers + " workers",
        Role.PEER,
        uri ->
            tool(
                "mongorestore",
                uri,
                "--writeConcern=majority",
                "--numInsertionWorkersPerCollection=" + workers,
                file));
  }

  private static ProcessBuilder tool(String name, String uri, String... arguments) {
    ConnectionString parts = new ConnectionString(uri);
    List<String> command =
        new ArrayList<>(
            List.of(
                System.getenv("FERRODOOP_MONGO_TOOLS") + "/" + name,
                "--host=" + parts.getHosts().get(0),
                "--db=" + parts.getDatabase(),
                "--collection=" + parts.getCollection()));
    command.addAll(List.of(arguments));
    return new ProcessBuilder(command);
  }
}
