package io.ferrodoop.bench;

import io.ferrodoop.bench.Program.Role;
import io.ferrodoop.bench.baseline.EmptyJob;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Makes the programs' command lines. On the local runner they all get the same settings. On YARN,
 * Ferrodoop gets none.
 */
final class Programs {
  static final int CORES = Runtime.getRuntime().availableProcessors();

  static final String OWN_JAR = "integration-tests/bench/target/bench.jar";

  /** The libraries that a job has beside Hadoop's. */
  enum Needs {
    NOTHING(""),
    FERRODOOP("dist/ferrodoop.jar"),
    DRIVER("integration-tests/bench/target/dependency/*"),
    MONGO_HADOOP("integration-tests/bench/target/mongo-hadoop/*");

    final String jars;

    Needs(String jars) {
      this.jars = jars;
    }
  }

  /** What Ferrodoop would choose, and a short wait for a job's end. */
  private static final List<String> LOCAL =
      List.of(
          "mapreduce.local.map.tasks.maximum=" + CORES,
          "mapreduce.local.reduce.tasks.maximum=" + CORES,
          "mapreduce.reduce.memory.totalbytes=" + Runtime.getRuntime().maxMemory() / 2 / CORES,
          "mapreduce.client.completion.pollinterval=5");

  /** A gigabyte of heap for each task, and no reducer that holds a container while it waits. */
  private static final List<String> YARN =
      List.of(
          "mapreduce.map.memory.mb=2048",
          "mapreduce.reduce.memory.mb=2048",
          "mapreduce.job.heap.memory-mb.ratio=0.5",
          "mapreduce.job.reduce.slowstart.completedmaps=1",
          "mapreduce.client.completion.pollinterval=100");

  private static final String FILE_BUFFER = "io.file.buffer.size=131072";
  private static final List<String> EVERYWHERE =
      List.of("mapreduce.reduce.input.buffer.percent=0.7", FILE_BUFFER);

  private final Path root;
  private final boolean onYarn;

  Programs(Path root, boolean onYarn) {
    this.root = root;
    this.onYarn = onYarn;
  }

  Program ferrodoop(String command, String... arguments) {
    return new Program(
        "Ferrodoop",
        Role.FERRODOOP,
        hadoop(Needs.FERRODOOP.jars, command, Needs.NOTHING, arguments));
  }

  /** Gives the JVM that submits a job these options. */
  static Program withClientOptions(Program program, String options) {
    return new Program(
        program.name(),
        program.role(),
        program
            .launch()
            .andThen(process -> {
              process.environment().put("HADOOP_CLIENT_OPTS", options);
              return process;
            }));
  }

  /** A job of this module. */
  Program job(String name, Role role, Needs needs, String main, String... arguments) {
    return new Program(name, role, hadoop(OWN_JAR, main, needs, arguments));
  }

  /** One of Hadoop's own examples. */
  Program example(String name, Role role, Needs needs, String main, String... arguments) {
    String jar = "integration-tests/cluster/target/examples/hadoop-mapreduce-examples.jar";
    return new Program(name, role, hadoop(jar, main, needs, arguments));
  }

  /** An identity job over a few lines. */
  Program empty(String lines) {
    return job("Empty Hadoop job", Role.EMPTY, Needs.NOTHING, EmptyJob.class.getName(), lines);
  }

  private Function<String, ProcessBuilder> hadoop(
      String jar, String main, Needs needs, String... arguments) {
    return out -> {
      List<String> command =
          new ArrayList<>(List.of(root + "/scripts/hadoop", "jar", root + "/" + jar, main));
      if (!onYarn || !jar.equals(Needs.FERRODOOP.jars)) {
        Stream.concat(EVERYWHERE.stream(), (onYarn ? YARN : LOCAL).stream())
            .forEach(setting -> command.add("-D" + setting));
      }
      command.addAll(List.of(arguments));
      command.add(out);
      // TeraSort leaves a link in the folder that it runs in.
      ProcessBuilder process =
          new ProcessBuilder(command).directory(root.resolve("target/bench").toFile());
      process.environment().remove("HADOOP_CLASSPATH");
      if (needs != Needs.NOTHING) {
        process
            .environment()
            .put("HADOOP_CLASSPATH", root + "/" + needs.jars + ":" + root + "/" + OWN_JAR);
      }
      if (!onYarn) {
        process.environment().remove("HADOOP_CONF_DIR");
      }
      return process;
    };
  }

  /** A program of the module bench-spark. */
  Program spark(String main, String uri) {
    return spark("MongoDB Spark connector", main, uri);
  }

  Program spark(String name, String main, String argument) {
    return spark(name, Role.PEER, main, argument);
  }

  Program spark(String name, Role role, String main, String... arguments) {
    String build = root + "/integration-tests/bench-spark/target/";
    return new Program(
        name,
        role,
        out -> {
          ProcessBuilder process =
              new ProcessBuilder(
                  System.getProperty("java.home") + "/bin/java",
                  "--add-opens=java.base/java.nio=ALL-UNNAMED",
                  "--add-opens=java.base/sun.nio.ch=ALL-UNNAMED",
                  "--add-opens=java.base/jdk.internal.ref=ALL-UNNAMED",
                  "--enable-native-access=ALL-UNNAMED",
                  "-Dsun.misc.unsafe.memory.access=allow",
                  "-cp",
                  build
                      + "bench-spark.jar:"
                      + build
                      + "dependency/*:"
                      + root
                      + "/dist/ferrodoop.jar",
                  "io.ferrodoop.bench.spark." + main);
          process.command().addAll(List.of(arguments));
          process.command().add(out);
          return process;
        });
  }

  /** The command-line program, which starts no JVM. */
  Program cat(String file) {
    return new Program(
        "Ferrodoop",
        Role.FERRODOOP,
        out -> new ProcessBuilder(root + "/dist/ferrodoop", "cat", file));
  }

  /** A command of {@code hadoop fs}. Only {@code -text} needs the classes of our records. */
  Program shell(String command, String file) {
    return new Program(
        "hadoop fs " + command,
        Role.JAVA,
        out -> {
          ProcessBuilder process =
              new ProcessBuilder(root + "/scripts/hadoop", "fs", "-D" + FILE_BUFFER, command, file);
          process.environment().remove("HADOOP_CLASSPATH");
          if (command.equals("-text")) {
            process.environment().put("HADOOP_CLASSPATH", root + "/" + Needs.FERRODOOP.jars);
          }
          return process;
        });
  }
}
