package io.ferrodoop.suite.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.ferrodoop.suite.support.Cluster;
import io.ferrodoop.suite.support.Run;
import io.ferrodoop.suite.support.Traffic;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import javax.xml.parsers.DocumentBuilderFactory;
import org.apache.hadoop.fs.Path;
import org.bson.Document;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.w3c.dom.Element;
import org.w3c.dom.NodeList;

/** Tables, bars and progress, on a real terminal and off it. */
class DisplayTest {
  private static Path ages;
  @TempDir java.nio.file.Path folder;

  @BeforeAll
  static void countAges() throws Exception {
    String people = "name,age\n" + "a,9\n".repeat(2) + "b,100\n" + "c,15\n".repeat(4);
    ages = Cli.job("age-count --reducers 2", Cli.file("people.csv", people));
  }

  @Test
  void aTerminalGetsATableAndAPipeGetsRows() throws Exception {
    Path out = Cli.job("sort --by age", Cli.file("a.csv", "name,age\nJosé,100\n漢字漢,9\n"));
    List<String> table = List.of("name    age", "漢字漢    9", "José    100");
    String rows = "漢字漢\t9\nJosé\t100\n";
    assertThat(Cli.screen("cat", out)).isEqualTo(table);
    assertThat(Cli.out("cat", "--table", out).lines()).isEqualTo(table);
    assertThat(Cli.out("cat", out)).isEqualTo(rows);
    assertThat(Cli.onTerminal(Cli.BINARY, "cat", out, "| cat").out()).isEqualTo(rows);
    assertThat(Cli.screen("cat --plain", out)).isEqualTo(rows.lines().toList());
    assertThat(Cli.screen("head -n 1 --json", out)).containsExactly("{\"name\":\"漢字漢\",\"age\":9}");
  }

  @Test
  void longTextIsCutOnlyForATerminal() throws Exception {
    Path file = Cli.file("a", "x".repeat(200) + "\t12345\n");
    assertThat(Cli.screen("cat", file).get(1)).hasSize(80).endsWith("x…    12345");
    assertThat(Cli.out("cat", "--table", file)).contains("x".repeat(200));
  }

  @Test
  void controlCharactersDoNotReachATerminal() throws Exception {
    String odd = "a\033[31m\007\b\u009bz";
    Path file = Cli.file(odd, odd + "\t1\n");
    Path text = Cli.file("a", "x\t" + odd + "\n");
    Path json = Cli.file("a.jsonl", new Document(odd, odd).toJson() + "\n");
    for (String line :
        List.of(
            "cat " + file.getParent(),
            "ls " + file.getParent(),
            "stats " + file.getParent(),
            "chart " + file.getParent(),
            "chart " + text,
            "cat " + json)) {
      assertThat(Cli.onTerminal(Cli.BINARY, line).out())
          .as(line)
          .contains("[31m")
          .doesNotContain("\033[31m", "\007", "\b", "\u009b");
    }
    assertThat(Cli.out("cat", file.getParent())).isEqualTo(odd + "\t1\n");
  }

  @Test
  void statsMakesSkewPlain() throws Exception {
    Path out = Cli.file("part-r-00000", "a\n".repeat(4_000)).getParent();
    Cluster.put(new Path(out, "part-r-00001"), "b\n".repeat(400).getBytes(UTF_8));
    Cluster.put(new Path(out, "part-r-00002"), new byte[0]);
    assertThat(Cli.screen("stats", out))
        .containsExactly(
            "part           rows     bytes",
            "part-r-00000  4,000  7.81 KiB  " + "█".repeat(40),
            "part-r-00001    400     800 B  " + "█".repeat(4),
            "part-r-00002      0       0 B",
            "total         4,400  8.59 KiB",
            "The largest part has 2.73 times the mean of the rows.");
    assertThat(Cli.json("stats", out))
        .hasSize(3)
        .contains(new Document(Map.of("part", "part-r-00001", "rows", 400, "bytes", 800)));
  }

  @Test
  void chartDrawsEveryAgeInOrder() throws Exception {
    assertThat(Cli.screen("chart", ages))
        .containsExactly(
            "age  count",
            "  9      2  " + "█".repeat(20),
            " 15      4  " + "█".repeat(40),
            "100      1  " + "█".repeat(10));
  }

  @Test
  void chartDrawsTheTopPhones() throws Exception {
    List<Traffic> lines = Traffic.random(4, 9_000, 3_000);
    Path log = Cluster.put(new Path(Cluster.newFolder(), "a.log"), Traffic.log(lines));
    Path out = Cli.job("flow-sum --reducers 2 --format sequence", log);
    assertThat(Cli.out("chart", out).lines().skip(1).map(line -> line.split(" ", 2)[0]))
        .isEqualTo(Traffic.ranking(lines).stream().limit(10).map(Traffic::phone).toList());
    assertThat(Cli.out("chart", "--top", 3, out))
        .containsPattern("^ *phone  total\n")
        .hasLineCount(4);
  }

  @Test
  void anSvgIsWellFormedWhateverTheLabels() throws Exception {
    var svg = folder.resolve("chart.svg");
    Cli.out("chart", "--svg", svg, Cli.file("a", "\"]]>'\t1\n<a&b>\t4\n\001\uffff\t0\n"));
    var drawing =
        DocumentBuilderFactory.newDefaultNSInstance().newDocumentBuilder().parse(svg.toFile());
    assertThat(drawing.getDocumentElement().getNamespaceURI())
        .isEqualTo("http://www.w3.org/2000/svg");
    assertThat(elements(drawing.getElementsByTagName("text")))
        .map(text -> text.getTextContent().trim())
        .containsSequence("<a&b>", "4", "\"]]>'", "1");
    List<Integer> widths =
        elements(drawing.getElementsByTagName("rect")).stream()
            .map(bar -> Integer.valueOf(bar.getAttribute("width")))
            .toList();
    assertThat(widths.get(1)).isPositive().isEqualTo(4 * widths.get(2));
  }

  private static List<Element> elements(NodeList nodes) {
    return IntStream.range(0, nodes.getLength()).mapToObj(n -> (Element) nodes.item(n)).toList();
  }

  @Test
  void progressShowsOnlyOnATerminal() throws Exception {
    Path out = Cli.file("part-r-00000", "a\t1\n".repeat(500_000)).getParent();
    Cluster.put(new Path(out, "_SUCCESS"), new byte[0]);
    for (String command : List.of("check", "stats", "chart")) {
      assertThat(Cli.onTerminal(Cli.BINARY, command, out).succeeds().out())
          .contains(" of 1.91 MiB", "\033[2K");
      Run piped = Cli.run(command, out).succeeds();
      assertThat(piped.err()).isEmpty();
      assertThat(piped.out()).doesNotContain("\033", " left");
    }
    assertThat(Cli.onTerminal(Cli.BINARY, "cat", out, ">", folder.resolve("copy")).out())
        .contains(" of 1.91 MiB");
    assertThat(Cli.onTerminal(Cli.BINARY, "cat", out, "| tail -n 1").out()).isEqualTo("a\t1\n");
  }

  @Test
  void aJobShowsItsBarOnlyOnATerminal() throws Exception {
    var log = Files.write(folder.resolve("a.log"), Traffic.log(Traffic.random(5, 100_000, 50_000)));
    String command = "env -u HADOOP_CONF_DIR scripts/hadoop jar " + Run.JAR + " flow-sum " + log;
    assertThat(Cli.onTerminal(command, folder.resolve("a")).succeeds().out())
        .containsPattern("flow-sum: \\[[# ]{30}\\] \\d+% after")
        .containsPattern("\r\033\\[K[^\r]*records read[^\r]*$");
    assertThat(Run.local("flow-sum", log, folder.resolve("b")).succeeds().err())
        .doesNotContain("\033", "\r", "% after");
  }
}
