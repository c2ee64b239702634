package io.ferrodoop.bench;

import io.ferrodoop.bench.Comparison.Heading;
import io.ferrodoop.bench.Comparison.Kind;
import io.ferrodoop.bench.Program.Role;
import io.ferrodoop.bench.Programs.Needs;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** The cases that move documents out of MongoDB, and into it. */
final class TransferCases {
  /** Every value of an order, in a form that does not depend on a column's width. */
  static final String ORDER_COLUMNS =
      "_id, customer, status, epoch_ms(placed), total::DECIMAL(38, 2), items::BIGINT, weight,"
          + " paid, address.street, address.city, address.zip::BIGINT, tags";

  private static final String IMPORTED = "imported";

  private final Programs local;
  private final Data data;
  private final Mongod mongod;
  private final int count;
  private final int rounds;

  TransferCases(Programs local, Data data, Mongod mongod, int shrink, int rounds) {
    this.local = local;
    this.data = data;
    this.mongod = mongod;
    this.count = 10_000_000 / shrink;
    this.rounds = rounds;
  }

  List<Comparison> exports() throws IOException, InterruptedException {
    String uri = mongod.orders(count);
    return List.of(
        export(
            "parquet",
            uri,
            local.spark("ConnectorParquet", uri),
            (storage, out) -> Exports.ofParquet(out, ORDER_COLUMNS)),
        export("jsonl", uri, MongoTools.export(uri), (storage, out) -> Exports.ofJsonLines(out)),
        export("bson", uri, MongoTools.dump(uri), (storage, out) -> Exports.ofBson(out, false)),
        new Comparison(
            heading("export: bson, gzip", ""),
            rounds,
            List.of(
                local.ferrodoop("export", "--format", "bson", "--compress", "gzip", uri),
                MongoTools.dumpWithGzip(uri)),
            (storage, out) -> Exports.ofBson(out, true)));
  }

  private Comparison export(String format, String uri, Program peer, Result result) {
    return new Comparison(
        heading("export: " + format, ""),
        rounds,
        List.of(local.ferrodoop("export", "--format", format, uri), peer),
        result);
  }

  /** The same Spark programs through Ferrodoop's source and through the official connector. */
  List<Comparison> spark() throws IOException, InterruptedException {
    String uri = mongod.indexedOrders(count, "customer");
    return List.of(
        spark("parquet", uri, (storage, out) -> Exports.ofParquet(out, ORDER_COLUMNS)),
        spark("aggregate", uri, Result.BYTES),
        spark("index", uri, Result.BYTES),
        spark("write", Integer.toString(count), collection(count)));
  }

  private Comparison spark(String work, String source, Result result) {
    return new Comparison(
        new Heading("spark: " + work, Inputs.describe("%,d orders", count), Kind.SPARK),
        rounds,
        List.of(
            local.spark("Ferrodoop", Role.FERRODOOP, "SqlCase", "ferrodoop", work, source),
            local.spark("MongoDB Spark connector", Role.PEER, "SqlCase", "mongodb", work, source)),
        result);
  }

  Comparison imports() throws IOException {
    String file = Data.onlyFile(data.dumpOfOrders(count)).toString();
    List<Program> programs =
        new ArrayList<>(List.of(local.ferrodoop("import", file), MongoTools.restore(file, 1)));
    if (Programs.CORES > 1) {
      programs.add(MongoTools.restore(file, Programs.CORES));
    }
    return new Comparison(
        heading("import", " in one .bson file"), rounds, programs, collection(count));
  }

  List<Comparison> onYarn(YarnCases yarn) throws IOException, InterruptedException {
    String orders = Inputs.describe("%,d orders", count);
    String dump = Storage.cluster().copyOf(data.dumpOfOrders(count));
    return List.of(
        yarn.transfer(orders, Result.BYTES, "export", "--format", "bson", mongod.orders(count)),
        yarn.transfer(orders, collection(count), "import", dump));
  }

  /** A user's map-only job that writes a document for each line. */
  Comparison usersOutput(Inputs.Input logs, int lines) {
    String job = "io.ferrodoop.bench.users.InsertJob";
    return new Comparison(
        new Heading("mongo-output", logs.description(), Kind.MONGODB),
        rounds,
        List.of(
            local.job("Ferrodoop", Role.FERRODOOP, Needs.FERRODOOP, job, "ferrodoop", logs.path()),
            local.job("Java driver", Role.JAVA, Needs.DRIVER, job, "driver", logs.path())),
        collection(lines));
  }

  private Result collection(int documents) {
    return new Result() {
      @Override
      public String clear(Storage storage) throws IOException, InterruptedException {
        return mongod.dropped(IMPORTED);
      }

      @Override
      public String digest(Storage storage, String out) throws IOException {
        return mongod.digest(IMPORTED, documents);
      }
    };
  }

  private Heading heading(String title, String where) {
    return new Heading(title, Inputs.describe("%,d orders%s", count, where), Kind.MONGODB);
  }
}
