package io.ferrodoop.suite.support;

import java.nio.file.Path;

/** The releases of Spark that the tests run. */
public enum Spark {
  FOUR("spark"),
  THREE("spark-3");

  private final String module;

  Spark(String module) {
    this.module = module;
  }

  /** Runs a program of {@code io.ferrodoop.spark}, and returns what it prints. */
  public String run(String program, Object argument) throws Exception {
    // Spark 3.5 cannot start on Java 25.
    String javaHome =
        this == THREE ? Cluster.variable("FERRODOOP_JDK_17") : System.getProperty("java.home");
    return Run.withoutCluster(
            Path.of(javaHome, "bin/java"),
            "-XX:TieredStopAtLevel=1",
            "--enable-native-access=ALL-UNNAMED",
            // Spark's own libraries use sun.misc.Unsafe.
            "-Dsun.misc.unsafe.memory.access=allow",
            "--add-exports=java.base/sun.nio.ch=ALL-UNNAMED",
            "--add-opens=java.base/sun.util.calendar=ALL-UNNAMED",
            "-Duser.timezone=UTC",
            "-Dspark.master=local[2]",
            "-Dspark.app.name=" + program,
            "-Dspark.ui.enabled=false",
            "-Dspark.driver.host=127.0.0.1",
            "-cp",
            "%s:integration-tests/spark/target/spark.jar:integration-tests/%s/target/dependency/*"
                .formatted(Run.JAR, module),
            "io.ferrodoop.spark." + program,
            argument)
        .succeeds()
        .out();
  }
}
