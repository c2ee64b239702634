package io.ferrodoop.suite.reports;

import static org.assertj.core.api.Assertions.assertThat;

import io.ferrodoop.suite.support.DuckDb;
import io.ferrodoop.suite.support.Folders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.bson.Document;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** CSV as output, read by DuckDB and by our own jobs. */
class CsvTest {
  private static final List<String> TEXTS =
      List.of(
          "=1+1",
          "+49 30",
          "-5",
          "@a",
          "\t=1",
          " =1",
          "'=1",
          "''-",
          "'a",
          "",
          " ",
          "\\N",
          "007",
          "a,b",
          "say \"hi\"",
          "two\r\nlines\n",
          "s",
          "Total",
          "é汉😀",
          "x\n".repeat(600_000));

  @TempDir Path folder;

  private Path texts() throws IOException {
    List<String> lines = new ArrayList<>();
    TEXTS.forEach(text -> lines.add(new Document("s", text).toJson()));
    lines.add("{\"s\": null}");
    return Files.write(folder.resolve("in.jsonl"), lines);
  }

  private List<Document> readBack(Path out) throws Exception {
    Local.job("export", "--overwrite", out, folder.resolve("back"));
    return String.join("", Folders.parts(folder.resolve("back")))
        .lines()
        .map(Document::parse)
        .toList();
  }

  @Test
  void noStringIsAFormulaAndEachComesBackUnchanged() throws Exception {
    Path out = folder.resolve("out");
    Local.job("export", "--format", "csv", texts(), out);
    assertThat(Folders.parts(out).getFirst())
        .startsWith(
            "s\r\n\"'=1+1\"\r\n\"'+49 30\"\r\n\"'-5\"\r\n\"'@a\"\r\n\"'\t=1\"\r\n\"' =1\"\r\n\"''=1\"\r\n\"'"
                + "''-\"\r\n'a\r\n\"\"\r\n");
    List<Document> expected = Files.readAllLines(texts()).stream().map(Document::parse).toList();
    assertThat(readBack(out)).isEqualTo(expected);
    assertThat(Local.cli("cat", "--csv", out).succeeds().out())
        .isEqualTo(Folders.parts(out).getFirst());

    Local.job("export", "--format", "csv", "--keep-formulas", "--overwrite", texts(), out);
    assertThat(readBack(out)).isEqualTo(expected);
    assertThat(
            DuckDb.query(
                out,
                """
                WITH ours AS (FROM read_csv('%s/*.csv', auto_detect = false, header = true, columns = {'s': 'TEXT'}, quote = '"', escape = '"', allow_quoted_nulls = false))
                SELECT count(*) FROM ours JOIN read_ndjson('%s') USING (s)
                """
                    .formatted(out, texts())))
        .containsExactly(Integer.toString(TEXTS.size()));
  }

  @Test
  void eachPartHasAHeaderAndTheTypesComeBack() throws Exception {
    String row =
        "{'_id': {'$oid': '0123456789abcdef01234567'}, 'n': %d, '=x': -1.5, 'at': {'$date': '2026-03-01T12:00:00.123Z'}, 'a': {'d': {'$numberDecimal': '-1.50'}, 'ok': true}, 'tags': ['a', 'b']}";
    Path in =
        Local.json(
            folder.resolve("in.jsonl"),
            IntStream.range(0, 200).mapToObj(row::formatted).toArray(String[]::new));
    Path out = folder.resolve("out");
    Local.job("sort", "--by", "n", "--format", "csv", "--reducers", 2, in, out);
    String header = "_id,n,\"'=x\",at,a.d,a.ok,tags\r\n";
    assertThat(Folders.parts(out)).hasSize(2).allMatch(part -> part.startsWith(header));
    assertThat(Local.cli("cat", "--csv", out).succeeds().out())
        .startsWith(
            header
                + "0123456789abcdef01234567,0,-1.5,2026-03-01T12:00:00.123Z,-1.50,true,\"[\"\"a\"\",\"\"b\"\"]\"\r\n")
        .hasLineCount(201);
    assertThat(Local.cli("check", out).succeeds().out())
        .contains("200 rows in 2 parts; the rows are in order by n");
    assertThat(readBack(out))
        .isEqualTo(Files.readAllLines(in).stream().map(Document::parse).toList());
  }

  @Test
  void catGivesAnyOutputOneHeader() throws Exception {
    Path in =
        Local.json(
            folder.resolve("in.jsonl"),
            "{'k': '-1', 'a': null, 'n': -2}",
            "{'a': {'b': 1}, 'k': 'x,y'}");
    assertThat(Local.cli("cat", "--csv", in).succeeds().out())
        .isEqualTo("k,n,a.b\r\n\"'-1\",-2,\r\n\"x,y\",,1\r\n");
    Local.job("aggregate", "--by", "k", "--sum", "n", in, folder.resolve("out"));
    assertThat(Local.cli("cat", "--csv", folder.resolve("out")).succeeds().out())
        .isEqualTo("k,sum_n\r\n\"'-1\",-2\r\n\"x,y\",0\r\n");
  }
}
