package io.ferrodoop.bench;

import static io.ferrodoop.bench.Inputs.MILLION;
import static io.ferrodoop.bench.Inputs.describe;

import io.ferrodoop.bench.Comparison.Heading;
import io.ferrodoop.bench.Comparison.Kind;
import io.ferrodoop.bench.Inputs.Input;
import io.ferrodoop.bench.Mongod.Ids;
import io.ferrodoop.bench.Program.Role;
import io.ferrodoop.bench.Programs.Needs;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** What each case runs, and on what. Asking for a case makes its input ready. */
final class Cases {
  /** In the order of the report. */
  static final List<String> NAMES =
      List.of(
          "flow-yarn",
          "flow-10g-yarn",
          "aggregate-yarn",
          "sort-yarn",
          "ten-lines-yarn",
          "transfer-yarn",
          "flow",
          "flow-many",
          "flow-10g",
          "flow-gzip",
          "flow-tiny",
          "aggregate",
          "sort",
          "wide",
          "reports",
          "lake",
          "lake-mongo",
          "report-memory",
          "age-count",
          "age-count-set",
          "age-count-random",
          "export",
          "import",
          "spark",
          "sync-load",
          "sync-changes",
          "sync-small",
          "sync-large",
          "sync-aged",
          "mapper",
          "mongo-output",
          "flow-key",
          "collector",
          "cli",
          "ten-lines",
          "scaling");

  private static final String BASELINE = "io.ferrodoop.bench.baseline.";
  private static final String USERS = "io.ferrodoop.bench.users.";

  private final Programs local;
  private final Programs yarn;
  private final Data data;
  private final Inputs inputs;
  private final TransferCases transfers;
  private final SyncCases sync;
  private final YarnCases onYarn;
  private final Mongod mongod;
  private final int shrink;
  private final int rounds;

  /** The inputs are {@code shrink} times smaller than in full. */
  Cases(Path root, Data data, Mongod mongod, int shrink, int rounds) {
    this.local = new Programs(root, false);
    this.yarn = new Programs(root, true);
    this.data = data;
    this.inputs = new Inputs(data, shrink);
    this.transfers = new TransferCases(local, data, mongod, shrink, rounds);
    this.sync = new SyncCases(root, local, mongod, shrink, rounds);
    this.onYarn = new YarnCases(yarn, inputs, rounds);
    this.mongod = mongod;
    this.shrink = shrink;
    this.rounds = rounds;
  }

  List<Comparison> named(String name) throws IOException, InterruptedException {
    return switch (name) {
      case "flow" ->
          List.of(flow(name, inputs.usualInput(name, shrink), "table", "combiner", "classic"));
      case "flow-many" ->
          List.of(
              flow(name, inputs.logs(20, 400, 10 * MILLION, ".log", shrink), "table", "combiner"));
      case "flow-10g" -> List.of(flow(name, inputs.tenGigabytes(), "table"));
      case "flow-yarn" -> List.of(onYarn.flow(name, inputs.usualInput("flow", shrink)));
      case "flow-10g-yarn" -> List.of(onYarn.flow(name, inputs.tenGigabytes()));
      case "aggregate-yarn", "sort-yarn" -> {
        String command = name.substring(0, name.indexOf('-'));
        yield List.of(onYarn.table(command, inputs.usualInput(command, shrink)));
      }
      case "ten-lines-yarn" -> List.of(onYarn.tenLines());
      case "transfer-yarn" -> transfers.onYarn(onYarn);
      case "wide" -> List.of(wide(name));
      case "reports" -> reports().reports();
      case "lake" -> List.of(reports().lakeOfDump());
      case "lake-mongo" -> List.of(reports().lakeOfCollection(mongod));
      case "report-memory" -> reports().memory();
      case "flow-gzip" ->
          List.of(flow(name, inputs.logs(10, 400, MILLION, ".gz", shrink), "table", "combiner"));
      case "flow-tiny" ->
          List.of(flow(name, inputs.logs(2, 20_000, 200_000, ".log", shrink), "table", "combiner"));
      case "aggregate", "sort" -> List.of(table(name));
      case "age-count" -> List.of(ages(name, Ids.ASCENDING));
      case "age-count-set" ->
          List.of(ages(name, Ids.ASCENDING), ages(name + ": random", Ids.RANDOM));
      case "age-count-random" -> List.of(ages(name, Ids.RANDOM));
      case "spark" -> transfers.spark();
      case "sync-load" -> List.of(sync.load());
      case "sync-changes" -> List.of(sync.changes(10_000_000, 1_000_000, true));
      case "sync-small" -> List.of(sync.changes(1_000_000, 10_000, false));
      case "sync-large" -> List.of(sync.changes(10_000_000, 10_000, false));
      case "sync-aged" -> List.of(sync.aged());
      case "export" -> transfers.exports();
      case "import" -> List.of(transfers.imports());
      case "mapper" -> mappers();
      case "mongo-output" ->
          List.of(
              transfers.usersOutput(
                  inputs.logs(5, 400, MILLION, ".log", shrink), 5 * MILLION / shrink));
      case "flow-key" -> List.of(flowKey(name));
      case "collector" -> collectors();
      case "cli" -> new CliCases(yarn, data, shrink, rounds).all();
      case "ten-lines" -> tenLines();
      case "scaling" -> List.of(scaling("flow"), scaling("aggregate"), scaling("sort"));
      default -> throw new IllegalArgumentException("there is no case " + name);
    };
  }

  private ReportCases reports() throws IOException {
    return new ReportCases(local, data, shrink, rounds);
  }

  /** The command, with the options that the baselines' work amounts to. */
  static Program ours(Programs on, String command, String input) {
    return switch (command) {
      case "aggregate" -> on.ferrodoop(command, "--by", "user", "--count", "--sum", "bytes", input);
      case "sort" -> on.ferrodoop(command, "--by", "user", input);
      default -> on.ferrodoop(command, input);
    };
  }

  private Program ours(String command, String input) {
    return ours(local, command, input);
  }

  private Program empty() throws IOException {
    return local.empty(inputs.tenLogLines().toString());
  }

  private Comparison compare(String title, String input, Kind kind, Program... programs) {
    return new Comparison(new Heading(title, input, kind), rounds, List.of(programs));
  }

  private Program javaFlow(String variant, String logs) {
    if (variant.equals("classic")) {
      return local.job("Classic Java", Role.JAVA, Needs.NOTHING, BASELINE + "ClassicFlow", logs);
    }
    String name = "Tuned Java, " + (variant.equals("table") ? "in-mapper table" : variant);
    return local.job(name, Role.JAVA, Needs.NOTHING, BASELINE + "TunedFlow", variant, logs);
  }

  private Comparison flow(String title, Input logs, String... variants) throws IOException {
    List<Program> programs = new ArrayList<>(List.of(ours("flow", logs.path())));
    for (String variant : variants) {
      programs.add(javaFlow(variant, logs.path()));
    }
    programs.add(DuckDb.doing("flow", logs.path()));
    programs.add(empty());
    return compare(title, logs.description(), Kind.FILES, programs.toArray(Program[]::new));
  }

  private Comparison table(String command) throws IOException {
    Input rows = inputs.usualInput(command, shrink);
    return compare(
        command,
        rows.description(),
        Kind.FILES,
        ours(command, rows.path()),
        local.job(
            "Tuned Java", Role.JAVA, Needs.NOTHING, BASELINE + "TunedTable", command, rows.path()),
        DuckDb.doing(command, rows.path()),
        empty());
  }

  private Comparison wide(String title) throws IOException {
    int rows = MILLION / shrink;
    String folder = data.wideTable(rows).toString();
    return compare(
        title,
        describe("%,d rows of %d fields, some quoted", rows, Data.WIDE_COLUMNS),
        Kind.FILES,
        local.ferrodoop("aggregate", "--by", "c100", "--count", "--sum", "c199", folder),
        DuckDb.doing("wide", folder));
  }

  private String people(Ids ids) throws IOException, InterruptedException {
    return mongod.people(10 * MILLION / shrink, ids);
  }

  private String describePeople(Ids ids) {
    return describe(
        "%,d documents with %s ids",
        10 * MILLION / shrink, ids == Ids.RANDOM ? "random string" : "ObjectId");
  }

  private Program tunedAges(String uri) {
    return local.job("Tuned Java", Role.JAVA, Needs.DRIVER, BASELINE + "TunedAges", uri);
  }

  private Comparison ages(String title, Ids ids) throws IOException, InterruptedException {
    String uri = people(ids);
    List<Program> programs = new ArrayList<>();
    programs.add(ours("age-count", uri));
    programs.add(
        local
            .ferrodoop("age-count", "-Dferrodoop.mongo.split_by=id", uri)
            .named("Ferrodoop, _id ranges"));
    programs.add(tunedAges(uri));
    if (title.equals("age-count")) {
      programs.add(
          local.job("Classic Java", Role.JAVA, Needs.DRIVER, BASELINE + "ClassicAges", uri));
      programs.add(
          local.job(
              "mongo-hadoop", Role.PEER, Needs.MONGO_HADOOP, BASELINE + "MongoHadoopAges", uri));
      programs.add(local.spark("ConnectorAges", uri));
    }
    programs.add(empty());
    return compare(title, describePeople(ids), Kind.MONGODB, programs.toArray(Program[]::new));
  }

  private List<Comparison> mappers() throws IOException, InterruptedException {
    String uri = people(Ids.ASCENDING);
    return List.of(
        mapper(uri, "Person", "person", "Document, three fields", "projected"),
        mapper(uri, "BsonWritable", "bson", "Document, whole", "document"));
  }

  private Comparison mapper(String uri, String ours, String ourWay, String theirs, String theirWay)
      throws IOException {
    String job = USERS + "PeopleJob";
    return compare(
        "mapper: " + ours,
        describePeople(Ids.ASCENDING),
        Kind.MAPPER,
        local.job("Ferrodoop", Role.FERRODOOP, Needs.FERRODOOP, job, ourWay, uri),
        local.job("Java driver's " + theirs, Role.JAVA, Needs.DRIVER, job, theirWay, uri),
        empty());
  }

  private Comparison flowKey(String title) throws IOException {
    Input logs = inputs.logs(5, 400, MILLION, ".log", shrink);
    String job = USERS + "FlowKeyJob";
    return compare(
        title,
        logs.description(),
        Kind.FILES,
        local.job("Ferrodoop", Role.FERRODOOP, Needs.FERRODOOP, job, "ferrodoop", logs.path()),
        local.job("Classic Java", Role.JAVA, Needs.NOTHING, job, "classic", logs.path()),
        empty());
  }

  private List<Comparison> collectors() throws IOException {
    int words = 20 * MILLION / shrink;
    int rows = 5 * MILLION / shrink;
    Input logs = inputs.logs(5, 400, MILLION, ".log", shrink);
    Input text = new Input(data.words(words), describe("%,d words", words));
    Input tera = new Input(data.teraRows(rows), describe("%,d rows of 100 bytes", rows));
    return List.of(
        collector("WordCount", text, local::job, USERS + "WordCountJob", text.path()),
        collector("TeraSort", tera, local::example, "terasort", tera.path()),
        collector(
            "FlowBean key", logs, local::job, USERS + "FlowKeyJob", "ferrodoop", logs.path()));
  }

  private interface Maker {
    Program make(String name, Role role, Needs needs, String main, String... arguments);
  }

  /** Sorting and spilling take what the maps alone do, less what they do without a collector. */
  private Comparison collector(
      String title, Input input, Maker maker, String main, String... arguments) {
    String collector = "-Dmapreduce.job.map.output.collector.class=";
    String ours = collector + "io.ferrodoop.sort.NativeCollector";
    String noShuffle =
        "-Dmapreduce.job.reduce.shuffle.consumer.plugin.class=" + BASELINE + "Idle$Shuffle";
    Part part =
        (name, role, settings) ->
            maker.make(
                name,
                role,
                Needs.FERRODOOP,
                main,
                Stream.concat(Stream.of(settings), Stream.of(arguments)).toArray(String[]::new));
    return compare(
        "collector: " + title,
        input.description(),
        Kind.FILES,
        part.with("Ferrodoop", Role.FERRODOOP, ours, "-Dferrodoop.collector.strict=true"),
        part.with("Hadoop's collector", Role.JAVA),
        part.with("Maps alone, Ferrodoop", Role.PART, ours, noShuffle),
        part.with("Maps alone, Hadoop's collector", Role.PART, noShuffle),
        part.with(
            "Maps alone, no collector",
            Role.PART,
            collector + BASELINE + "Idle$Collector",
            noShuffle));
  }

  private interface Part {
    Program with(String name, Role role, String... settings);
  }

  private List<Comparison> tenLines() throws IOException, InterruptedException {
    String uri = mongod.people(10, Ids.ASCENDING);
    return List.of(
        brief("age-count", "10 documents", uri, tunedAges(uri)),
        brief("flow-sum", inputs.tenLogLines()),
        brief("flow-sort", data.totals(10)),
        brief("flow", inputs.tenLogLines()),
        brief("aggregate", data.table(10, 1, 5)),
        brief("sort", data.table(10, 1, 10)));
  }

  private Comparison brief(String command, Path lines) throws IOException {
    return brief(command, "10 lines", lines.toString(), DuckDb.doing(command, lines.toString()));
  }

  private Comparison brief(String command, String description, String input, Program check)
      throws IOException {
    return new Comparison(
        new Heading("ten-lines: " + command, description, Kind.FILES),
        Comparison.briefRounds(rounds),
        List.of(empty(), ours(command, input), check.asCheck()));
  }

  private Comparison scaling(String command) throws IOException {
    Input small = inputs.usualInput(command, 10 * shrink);
    Input large = inputs.usualInput(command, shrink);
    return compare(
        "scaling: " + command,
        "10x is " + large.description(),
        Kind.FILES,
        ours(command, small.path()).asking("1x"),
        ours(command, large.path()).asking("10x"),
        DuckDb.doing(command, small.path()).asCheck().asking("1x"),
        DuckDb.doing(command, large.path()).asCheck().asking("10x"),
        empty());
  }
}
