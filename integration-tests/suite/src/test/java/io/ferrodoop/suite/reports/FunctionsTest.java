package io.ferrodoop.suite.reports;

import static org.assertj.core.api.Assertions.assertThat;

import io.ferrodoop.suite.support.DuckDb;
import io.ferrodoop.suite.support.Folders;
import io.ferrodoop.suite.support.Run;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.Document;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Seeded random reports from each kind of source, against DuckDB. */
class FunctionsTest {
  private static final List<String> ZONES =
      List.of("UTC", "Europe/Berlin", "America/St_Johns", "Australia/Lord_Howe");

  /**
   * Two days around a change of daylight saving time, in each of those zones and in both
   * directions.
   */
  private static final List<String> CHANGES =
      List.of(
          "2026-03-29",
          "2026-10-25",
          "2026-03-08",
          "2026-11-01",
          "2026-04-04",
          "2026-10-03",
          "2025-12-31");

  private static final Map<String, String> KEYS =
      Map.of(
          "city", "city",
          "shop.kind", "kind",
          "year(at)", "year(local)",
          "month(at)", "strftime(local, '%Y-%m')",
          "day(at)", "strftime(local, '%Y-%m-%d')",
          "hour(at)", "strftime(local, '%Y-%m-%d-%H')");
  private static final Map<String, String> FUNCTIONS =
      Map.of(
          "--count", "count(*)",
          "--sum=qty", "coalesce(sum(qty), 0)",
          "--max=total", "max(total)",
          "--count-distinct=customer", "count(DISTINCT customer)",
          "--count-distinct=qty", "count(DISTINCT qty)",
          "--percentile=qty:50", "quantile_disc(qty, 0.5)",
          "--percentile=qty:0", "min(qty)",
          "--percentile=total:95", "quantile_disc(total, 0.95)",
          "--percentile=total:99.9", "quantile_disc(total, 0.999)");

  @TempDir static Path folder;
  private static List<Path> sources;

  private static String sometimes(Random random, String field) {
    String name = field.substring(0, field.indexOf(':'));
    return switch (random.nextInt(12)) {
      case 0 -> name + ": null, ";
      case 1 -> "";
      default -> field + ", ";
    };
  }

  @BeforeAll
  static void write() throws Exception {
    Random random = new Random(16);
    List<String> lines = new ArrayList<>();
    for (int id = 0; id < 30_000; id++) {
      Instant at =
          Instant.parse(CHANGES.get(random.nextInt(CHANGES.size())) + "T00:00:00Z")
              .plusSeconds(900L * random.nextInt(-48, 144))
              .minusMillis(random.nextInt(2));
      String qty =
          List.of("%d", "{'$numberLong': '%d'}", "%d.0")
              .get(random.nextInt(3))
              .formatted(random.nextInt(-3, 40));
      lines.add(
          "{"
              + sometimes(
                  random,
                  "'city': '"
                      + List.of("Oslo", "oslo", "São Paulo", "007").get(random.nextInt(4))
                      + "'")
              + sometimes(random, "'shop': {'kind': " + random.nextInt(3) + "}")
              + sometimes(random, "'at': {'$date': '" + at + "'}")
              + sometimes(random, "'customer': 'c" + random.nextInt(9000) + "'")
              + sometimes(random, "'qty': " + qty)
              + sometimes(
                  random,
                  "'total': {'$numberDecimal': '"
                      + BigDecimal.valueOf(random.nextInt(-500, 90_000), 2)
                      + "'}")
              + "'id': "
              + id
              + "}");
    }
    Path json = Local.json(folder.resolve("orders.jsonl"), lines.toArray(String[]::new));
    sql(
        """
        COPY (SELECT (json->>'id')::INT AS id, json->>'city' AS city,
          CASE WHEN (json->'shop'->>'kind') IS NOT NULL THEN {'kind': (json->'shop'->>'kind')::INT} END AS shop,
          (json->'at'->>'/$date')::TIMESTAMPTZ AS "at", json->>'customer' AS customer,
          coalesce(json->'qty'->>'/$numberLong', json->>'qty')::DOUBLE::INT AS qty,
          (json->'total'->>'/$numberDecimal')::DECIMAL(9, 2) AS total FROM read_ndjson_objects('%1$s'))
        TO '%2$s/duck.parquet' (ROW_GROUP_SIZE 4096, COMPRESSION brotli);
        COPY (FROM '%2$s/duck.parquet') TO '%2$s/hive' (FORMAT parquet, PARTITION_BY city, COMPRESSION zstd)
        """
            .formatted(json, folder));
    Local.job(
        "export", "--format", "parquet", "--partition-by", "city", json, folder.resolve("lake"));
    Local.job("export", "--format", "csv", json, folder.resolve("csv"));
    sources =
        Stream.of("orders.jsonl", "duck.parquet", "hive", "lake", "csv")
            .map(folder::resolve)
            .toList();
  }

  private static List<String> sql(String query) throws Exception {
    return DuckDb.query(folder, query);
  }

  private static List<String> expected(String zone, String query) throws Exception {
    return sql(
        "WITH orders AS (SELECT *, shop.kind AS kind, timezone('%s', \"at\") AS local FROM '%s/duck.parquet') %s"
            .formatted(zone, folder, query));
  }

  private static List<String> rows(Path out) throws IOException {
    return String.join("", Folders.parts(out))
        .replace("\\N", "NULL")
        .replace('\t', '|')
        .lines()
        .toList();
  }

  private static List<String> pick(Random random, Map<String, String> all, int count) {
    List<String> names = new ArrayList<>(all.keySet().stream().sorted().toList());
    Collections.shuffle(names, random);
    return names.subList(0, count);
  }

  @Test
  void groupsAndFunctionsAgree() throws Exception {
    Random random = new Random(1);
    for (int round = 0; round < 40; round++) {
      List<String> by = pick(random, KEYS, random.nextInt(3));
      List<String> functions = pick(random, FUNCTIONS, 1 + random.nextInt(4));
      String zone = ZONES.get(random.nextInt(ZONES.size()));
      List<String> options = new ArrayList<>(functions);
      by.forEach(key -> options.add("--by=" + key));
      options.addAll(
          List.of(
              "--time-zone",
              zone,
              "--reducers=" + (1 + round % 3),
              "-Dferrodoop.memory_mb=" + (round % 2 == 0 ? 1 : 64)));
      if (round % 4 == 3) {
        options.addAll(
            List.of(
                "-Dmapreduce.job.maps=3",
                "-Dmapreduce.input.fileinputformat.split.maxsize=200000"));
      }
      Path source = sources.get(round % sources.size());
      Path out = folder.resolve("out" + round);
      Local.job("aggregate", options.toArray(), source, out);
      String columns =
          Stream.concat(by.stream().map(KEYS::get), functions.stream().map(FUNCTIONS::get))
              .collect(Collectors.joining(", "));
      assertThat(rows(out))
          .as("%s of %s", options, source)
          .containsExactlyInAnyOrderElementsOf(
              expected(zone, "SELECT " + columns + " FROM orders GROUP BY ALL"));
      Local.cli("check", out).succeeds();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"--reducers=1", "--reducers=3"})
  void theTopGroupsOfEachDayAgree(String reducers) throws Exception {
    Path out = folder.resolve("top" + reducers.hashCode());
    Run.local(
            "aggregate",
            "--by",
            "customer,day(at)",
            "--sum",
            "qty",
            "--percentile",
            "total:50",
            "--order-by",
            "sum_qty:desc",
            "--top",
            3,
            "--per",
            "day(at)",
            "--time-zone",
            "Europe/Berlin",
            reducers,
            sources.get(3),
            out)
        .succeeds();
    assertThat(rows(out))
        .containsExactlyElementsOf(
            expected(
                "Europe/Berlin",
                """
                SELECT customer, strftime(local, '%Y-%m-%d') AS d, coalesce(sum(qty), 0) AS s, quantile_disc(total, 0.5)
                FROM orders GROUP BY 1, 2 QUALIFY row_number() OVER (PARTITION BY d ORDER BY s DESC, customer NULLS FIRST) <= 3
                ORDER BY d NULLS FIRST, s DESC, customer NULLS FIRST
                """));
    assertThat(Local.cli("check", out).succeeds().out())
        .contains("in order by at_day, sum_qty:desc");
  }

  @Test
  void theTopRecordsOfEachCityAgree() throws Exception {
    List<String> expected =
        expected(
            "UTC",
            """
            SELECT id FROM orders WHERE qty > 5 QUALIFY row_number() OVER (PARTITION BY city ORDER BY total DESC, id) <= 40
            ORDER BY city NULLS FIRST, total DESC, id
            """);
    for (Path source : sources) {
      Path out = folder.resolve("best-" + source.getFileName());
      Local.job(
          "sort",
          "--by",
          "total:desc,id",
          "--top",
          40,
          "--per",
          "city",
          "--query",
          "{\"qty\": {\"$gt\": 5}}",
          source,
          out);
      assertThat(rows(out).stream().map(row -> Document.parse(row).get("id").toString()))
          .as(source.toString())
          .containsExactlyElementsOf(expected);
    }
  }

  @Test
  void otherToolsTypesAndTheirRowGroupsAreRead() throws Exception {
    Path file = folder.resolve("types.parquet");
    sql(
        """
        COPY (SELECT i, MAP {'k' || i %% 2: [i]} AS m, DATE '2026-03-01' AS day,
          TIMESTAMP '2026-03-01' + INTERVAL (500 * (9999 - i)) MICROSECOND AS fine, [{'sku': i %% 3, 'n': 2}, {'sku': 7, 'n': 1}] AS items,
          '01234567-89ab-cdef-0123-456789abcdef'::UUID AS u FROM range(10000) t(i)) TO '%s' (ROW_GROUP_SIZE 2048, COMPRESSION lz4_raw)
        """
            .formatted(file));
    Local.job(
        "aggregate",
        "--unwind",
        "items",
        "--by",
        "day(day),items.sku",
        "--sum",
        "items.n,m.k1.0",
        "--time-zone",
        "America/New_York",
        "--query",
        "{\"i\": {\"$lt\": 4}}",
        file,
        folder.resolve("types"));
    assertThat(rows(folder.resolve("types")))
        .containsExactly(
            "2026-03-01|0|4|3", "2026-03-01|1|2|1", "2026-03-01|2|2|0", "2026-03-01|7|4|4");
    Local.job(
        "sort",
        "--by",
        "fine,i:desc",
        "--top",
        3,
        "--fields",
        "{\"fine\": 1, \"i\": 1, \"u\": 1}",
        file,
        folder.resolve("fine"));
    assertThat(rows(folder.resolve("fine")).stream().map(BsonDocument::parse))
        .allMatch(row -> row.getBinary("u").getType() == 4)
        .extracting(row -> row.getNumber("i").intValue())
        .containsExactly(9999, 9998, 9997);
  }
}
