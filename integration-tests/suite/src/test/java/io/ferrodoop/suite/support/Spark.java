package io.ferrodoop.suite.support;

import java.nio.file.Path;
import java.util.stream.Stream;

/** The releases of Spark that the tests run. */
public enum Spark {
  FOUR("spark"),
  THREE("spark-3");

  private final String module;

  Spark(String module) {
    this.module = module;
  }

  /** Spark 3.5 cannot start on Java 25. */
  public Path javaHome() {
    return Path.of(
        this == THREE ? Cluster.variable("FERRODOOP_JDK_17") : System.getProperty("java.home"));
  }

  public Path jars() {
    return Run.ROOT.resolve("integration-tests/" + module + "/target/dependency");
  }

  /**
   * The command that submits a program of {@code io.ferrodoop.spark}, with our jar in {@code
   * --jars}.
   */
  public Object[] submit(String program, String master, String... settings) {
    return new Object[] {
      javaHome().resolve("bin/java"),
      "-XX:TieredStopAtLevel=1",
      "-XX:+UseSerialGC",
      "--enable-native-access=ALL-UNNAMED",
      // Spark's own libraries use sun.misc.Unsafe.
      "-Dsun.misc.unsafe.memory.access=allow",
      "--add-opens=java.base/java.nio=ALL-UNNAMED",
      "--add-exports=java.base/sun.nio.ch=ALL-UNNAMED",
      "--add-opens=java.base/sun.util.calendar=ALL-UNNAMED",
      "-Duser.timezone=UTC",
      "-Dspark.ui.enabled=false",
      "-Dspark.driver.host=127.0.0.1",
      "-Dspark.sql.shuffle.partitions=2",
      "-Dspark.sql.warehouse.dir=" + Run.ROOT.resolve("target/warehouse"),
      Stream.of(settings).map(setting -> "-D" + setting).toArray(),
      "-cp",
      jars() + "/*",
      "org.apache.spark.deploy.SparkSubmit",
      "--master=" + master,
      "--jars=" + Run.JAR,
      "--class=io.ferrodoop.spark." + program,
      "integration-tests/spark/target/spark.jar"
    };
  }

  /** Runs such a program, and returns what it prints. */
  public String run(String program, Object argument) throws Exception {
    return Run.withoutCluster(submit(program, "local[2]"), argument).succeeds().out();
  }
}
