package io.ferrodoop.spark;

import io.ferrodoop.internal.Inputs;
import io.ferrodoop.internal.SparkTable;
import io.ferrodoop.internal.mapreduce.FileSplits;
import io.ferrodoop.internal.mapreduce.Splits;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.security.alias.CredentialProviderFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;

/** A table's options on their way to Rust, which checks them and settles which one counts. */
final class TableOptions {
  private static final String PREFIX = "spark.mongodb.";

  private final List<String> pairs;

  private TableOptions(List<String> pairs) {
    this.pairs = pairs;
  }

  /** Only the passwords of Hadoop's credential providers. */
  static TableOptions ofProviders() {
    Map<String, String> passwords = new HashMap<>();
    Configuration conf = hadoopConf();
    if (conf.get(CredentialProviderFactory.CREDENTIAL_PROVIDER_PATH) != null) {
      Map.of("read", "input", "write", "output")
          .forEach((direction, alias) -> {
            String name = "mongo." + alias + ".password";
            char[] stored = Calls.get(() -> conf.getPasswordFromCredentialProviders(name));
            if (stored != null) {
              passwords.put(PREFIX + direction + ".password", new String(stored));
            }
          });
    }
    return new TableOptions(List.of()).with(passwords);
  }

  /** Those, and the session's settings for the official connector. */
  static TableOptions ofSession() {
    Map<String, String> settings = sessionSettings();
    settings.keySet().removeIf(key -> !key.startsWith(PREFIX));
    return ofProviders().with(settings);
  }

  private static Map<String, String> sessionSettings() {
    Map<String, String> settings = new HashMap<>();
    for (var all = SQLConf.get().getAllConfs().iterator(); all.hasNext(); ) {
      var setting = all.next();
      settings.put(setting._1(), setting._2());
    }
    return settings;
  }

  /** Hadoop's settings, as Spark's own file sources have them. */
  static Configuration hadoopConf() {
    Configuration conf =
        new Configuration(SparkSession.active().sparkContext().hadoopConfiguration());
    sessionSettings()
        .forEach((key, value) -> {
          if (!key.startsWith("spark.") && value != null) {
            conf.set(key, value);
          }
        });
    return conf;
  }

  TableOptions with(Map<String, String> more) {
    List<String> all = new ArrayList<>(pairs);
    more.forEach((key, value) -> {
      if (value != null) {
        Collections.addAll(all, key, value);
      }
    });
    Redaction.protect(more.values());
    return new TableOptions(all);
  }

  TableOptions pinned() {
    List<String> all = new ArrayList<>(pairs);
    Collections.addAll(all, Calls.get(() -> SparkTable.pins(pairs())));
    return new TableOptions(all);
  }

  String[] pairs() {
    return pairs.toArray(String[]::new);
  }

  boolean readsFiles() throws IOException {
    return SparkTable.paths(pairs()).length > 0;
  }

  /** The splits of the files, if it reads files. */
  List<InputSplit> fileSplits(Configuration conf) throws IOException {
    if (!readsFiles()) {
      return List.of();
    }
    Job job = Job.getInstance(conf);
    FileInputFormat.setInputPaths(
        job, Stream.of(SparkTable.paths(pairs())).map(Path::new).toArray(Path[]::new));
    return FileSplits.of(job, null, SparkSession.active().sparkContext().defaultParallelism());
  }

  private Inputs files() throws IOException {
    Configuration conf = readsFiles() ? hadoopConf() : new Configuration(false);
    List<Inputs.Chunk> chunks = new ArrayList<>();
    for (InputSplit split : fileSplits(conf)) {
      chunks.addAll(Splits.chunks(split));
    }
    return new Inputs(conf, chunks);
  }

  /** Completes the given schema, or infers one if that is null. */
  StructType readSchema(StructType given) {
    return Calls.get(() -> {
      try (Inputs files = files()) {
        return (StructType)
            DataType.fromJson(
                given == null
                    ? SparkTable.inferSchema(pairs(), files, SparkSession.active().version())
                    : SparkTable.prepareSchema(pairs(), given.json(), null, files));
      }
    });
  }

  /** The schema as JSON, with the BSON type of each column of strings. */
  String writeSchema(StructType given, String plan) {
    return Calls.get(() -> {
      try (Inputs none = new Inputs(new Configuration(false), List.of())) {
        return SparkTable.prepareSchema(pairs(), given.json(), plan, none);
      }
    });
  }
}
