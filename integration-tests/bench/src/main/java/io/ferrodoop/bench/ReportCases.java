package io.ferrodoop.bench;

import io.ferrodoop.bench.Comparison.Heading;
import io.ferrodoop.bench.Comparison.Kind;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The cases that make reports from Parquet, and that write a lake. */
final class ReportCases {
  /** Every value of a sale. */
  private static final String SALE =
      "_id, customer, status, epoch_ms(placed), total, address, lines";

  private final Programs local;
  private final Data data;
  private final int count;
  private final int rounds;
  private final Path tenLines;

  ReportCases(Programs local, Data data, int shrink, int rounds) throws IOException {
    this.local = local;
    this.data = data;
    this.count = 10_000_000 / shrink;
    this.rounds = rounds;
    this.tenLines = new Inputs(data, shrink).tenLogLines();
  }

  private Program empty() {
    return local.empty(tenLines.toString());
  }

  private String parquet(int sales) throws IOException {
    String dump = data.dumpOfSales(sales).toString();
    return data.writtenBy(
            "sales-" + sales + "-parquet",
            local.ferrodoop("export", "--format=parquet", "--overwrite", dump))
        .toString();
  }

  /** In the SQL, SALES is the table. DuckDB and Spark spell DAY, LINES and P95 differently. */
  private Comparison report(String kind, String options, String sql) throws IOException {
    String folder = parquet(count);
    String forDuckDb =
        sql.replace("SALES", "read_parquet(" + DuckDb.quoted(folder + "/*.parquet") + ")")
            .replace("DAY", "timezone('Europe/Berlin', placed)::DATE")
            .replace("LINES", "unnest(lines)")
            .replace("P95", "quantile_disc(total, 0.95)");
    String forSpark =
        sql.replace("SALES", "parquet.`" + folder + "`")
            .replace("DAY", "to_date(placed)")
            .replace("LINES", "explode(lines)")
            .replace(
                "P95",
                "CAST(percentile_disc(0.95) WITHIN GROUP (ORDER BY total) AS DECIMAL(38, 2))");
    return new Comparison(
        new Heading("report: " + kind, Inputs.describe("%,d orders in Parquet", count), Kind.FILES),
        rounds,
        List.of(
            local.ferrodoop("aggregate", (options + " " + folder).split(" ", -1)),
            DuckDb.querying(forDuckDb),
            local.spark("Spark SQL", "Query", forSpark),
            empty()));
  }

  List<Comparison> reports() throws IOException {
    return List.of(
        report("total", "--count --sum total", "SELECT count(*), sum(total) FROM SALES"),
        report(
            "filter",
            "--query {\"status\":\"shipped\",\"total\":{\"$gte\":500}} --by address.city --count --sum total",
            "SELECT address.city, count(*), sum(total) FROM SALES WHERE status = 'shipped' AND total >= 500 GROUP BY 1 ORDER BY 1"),
        report(
            "by day",
            "--by day(placed) --time-zone Europe/Berlin --count --sum total",
            "SELECT DAY, count(*), sum(total) FROM SALES GROUP BY 1 ORDER BY 1"),
        report(
            "unwind",
            "--unwind lines --by lines.sku --sum lines.qty",
            "SELECT line.sku, sum(line.qty) FROM (SELECT LINES AS line FROM SALES) GROUP BY 1 ORDER BY 1"),
        report(
            "distinct",
            "--by address.city --count-distinct customer",
            "SELECT address.city, count(DISTINCT customer) FROM SALES GROUP BY 1 ORDER BY 1"),
        report(
            "percentile",
            "--by address.city --percentile total:95",
            "SELECT address.city, P95 FROM SALES GROUP BY 1 ORDER BY 1"),
        report(
            "top",
            "--by status,customer --sum total --order-by sum_total:desc --top 3 --per status",
            "SELECT status, customer, sum(total) AS spent FROM SALES GROUP BY 1, 2 QUALIFY row_number() OVER"
                + " (PARTITION BY status ORDER BY spent DESC, customer) <= 3 ORDER BY 1, 3 DESC, 2"));
  }

  private Comparison lake(String title, Kind kind, String source) {
    Program plain = local.ferrodoop("export", "--format=parquet", source);
    return new Comparison(
        new Heading(title, Inputs.describe("%,d orders", count), kind),
        rounds,
        List.of(
            plain.named("Ferrodoop, plain"),
            local
                .ferrodoop("export", "--format=parquet", "--partition-by=day(placed)", source)
                .named("Ferrodoop, 365 partitions"),
            local
                .ferrodoop("export", "--format=parquet", "--partition-by=address.zip", source)
                .named("Ferrodoop, 10,000 partitions")),
        (storage, out) -> Exports.ofParquet(out + "/**", SALE));
  }

  Comparison lakeOfDump() throws IOException {
    return lake("lake: from a dump", Kind.FILES, data.dumpOfSales(count).toString());
  }

  Comparison lakeOfCollection(Mongod mongod) throws IOException, InterruptedException {
    return lake("lake: from a collection", Kind.MONGODB, mongod.sales(count));
  }

  /** The budget is that of a default container, so that a tenth of the input fills it too. */
  List<Comparison> memory() throws IOException {
    String budget = "-Dferrodoop.memory_mb=192";
    List<Program> distinct = new ArrayList<>();
    List<Program> lake = new ArrayList<>();
    for (int times : new int[] {1, 10}) {
      String values = data.distinctValues(count / 2 * times).toString();
      distinct.add(
          local
              .ferrodoop("aggregate", budget, "--count-distinct=customer", values)
              .asking(times + "x"));
      distinct.add(
          DuckDb.querying(
                  "SELECT count(DISTINCT customer) FROM read_csv("
                      + DuckDb.quoted(values + "/[0-9]*")
                      + ")")
              .asCheck()
              .asking(times + "x"));
      lake.add(
          local
              .ferrodoop(
                  "export",
                  budget,
                  "--format=parquet",
                  "--partition-by=address.zip",
                  parquet(count / 10 * times))
              .asking(times + "x"));
    }
    return List.of(
        new Comparison(
            new Heading(
                "memory: distinct", Inputs.describe("10x is %,d values", 5 * count), Kind.FILES),
            1,
            distinct),
        new Comparison(
            new Heading(
                "memory: 10,000 partitions",
                Inputs.describe("10x is %,d orders", count),
                Kind.FILES),
            1,
            lake,
            (storage, out) -> Exports.ofParquet(out + "/**", SALE)));
  }
}
