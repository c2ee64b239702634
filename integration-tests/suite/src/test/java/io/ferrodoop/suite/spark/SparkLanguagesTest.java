package io.ferrodoop.suite.spark;

import static org.assertj.core.api.Assertions.assertThat;

import io.ferrodoop.suite.support.Cluster;
import io.ferrodoop.suite.support.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Spark's own launchers, with nothing of ours but {@code --jars}. */
class SparkLanguagesTest extends WithMongo {
  @TempDir Path folder;

  @BeforeEach
  void insertOrders() {
    insert(
        "orders",
        "{status: 'shipped', address: {city: 'Oslo'}, total: NumberDecimal('1.50')}",
        "{status: 'shipped', address: {city: 'Oslo'}, total: NumberDecimal('2.25')}",
        "{status: 'new', address: {city: 'Rome'}, total: NumberDecimal('9.00')}");
  }

  private void launch(String launcher, String master, Object... arguments) throws Exception {
    String home = Cluster.variable("FERRODOOP_PYSPARK");
    Map<String, String> variables =
        new HashMap<>(Map.of("SPARK_HOME", home, "SPARK_LOCAL_IP", "127.0.0.1"));
    if (!master.equals("yarn")) {
      variables.put("HADOOP_CONF_DIR", "");
    }
    Object[] settings = {
      "--conf",
      "spark.ui.enabled=false",
      "--conf",
      "spark.sql.shuffle.partitions=2",
      "--conf",
      "spark.sql.warehouse.dir=file:" + folder,
      "--conf",
      "spark.driver.host=127.0.0.1",
      "--conf",
      "spark.yarn.jars=local:" + home + "/jars/*",
      "--conf",
      "spark.executor.instances=1",
      "--driver-java-options",
      "-XX:TieredStopAtLevel=1"
    };
    Run run =
        Run.start(
                variables,
                "bash",
                home + "/bin/" + launcher,
                "--master",
                master,
                "--jars",
                Run.JAR,
                settings,
                arguments)
            .finish();
    assertThat(run.status()).as(run.err()).isZero();
    assertThat(found("cities"))
        .as(run.out())
        .isEqualTo(parse("{_id: 'Oslo', total: NumberDecimal('3.75')}"));
  }

  private Path firstExample() throws IOException {
    String page = Files.readString(Run.ROOT.resolve("docs/spark.md"));
    String example = page.replaceAll("(?s).*?```python\n(.*?)```.*", "$1");
    return Files.writeString(
        folder.resolve("cities.py"), example.replace("mongodb://host/shop.", mongo.uri("")));
  }

  @Test
  void theManualsPySparkExample() throws Exception {
    launch("spark-submit", "local[2]", firstExample());
  }

  @Test
  @Tag("full")
  void theSameOnYarn() throws Exception {
    launch("spark-submit", "yarn", firstExample());
  }

  @Test
  @Tag("full")
  void scala() throws Exception {
    String script =
        """
        val orders = spark.read.format("ferrodoop").load("%s").where($"status" === "shipped")
        val cities = orders.groupBy("address.city").sum("total").toDF("_id", "total")
        cities.write.format("ferrodoop").mode("append").save("%s")
        System.exit(0)
        """
            .formatted(mongo.uri("orders"), mongo.uri("cities"));
    Path file = Files.writeString(folder.resolve("cities.scala"), script);
    launch("spark-shell", "local[2]", "-I", file);
  }
}
