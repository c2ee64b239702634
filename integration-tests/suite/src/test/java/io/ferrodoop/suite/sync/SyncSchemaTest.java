package io.ferrodoop.suite.sync;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.bson.Document;
import org.junit.jupiter.api.Test;

/** The table's columns and partitions. */
class SyncSchemaTest extends OnReplicaSet {
  private static List<Document> row(String json) {
    return List.of(Document.parse(json));
  }

  @Test
  void newFieldsBecomeColumnsAndIntegersWiden() throws Exception {
    database.createCollection("c");
    Table table = table();
    table.sync();
    table.has();
    String first = "{_id: 1, n: 1, at: {x: 1}, list: [{k: 1}]}";
    insert(first.replace("n: 1", "later: null, n: 1"));
    table.sync();
    String second =
        "{_id: 2, n: 5000000000, at: {x: 2, 'zip code': 'y'}, list: [{k: 5000000000, q: true}], later: [1], N: 'other'}";
    insert(second);
    update("{_id: 1}", "{$set: {n: 1.0}}");
    table.sync();
    table.has(first, second.replace(" N:", " N_2:"));

    insert("{_id: 9, 'at.x': 1}");
    table.run().fails(1, "at.x is both a nested field and a name with a dot", "--schema");
    delete("{_id: 9}");
    insert("{_id: 3, n: 'word', list: []}");
    table.run().fails(1, "_id 3", "field n", "--reload", "--on-misfit overflow");
    assertThat(table.sync("--on-misfit", "overflow")).contains("1 with values in _overflow");
    assertThat(table.value("SELECT get_json_object(_overflow, '$.n') FROM %s WHERE _id = 3"))
        .isEqualTo("word");
    table.sync("--reload");
    table.has("_id = 3", row("{_id: 3, n: 'word', list: []}"));
  }

  @Test
  void anArraysFirstItemsAndAWiderPartitionLoadTheTableAnew() throws Exception {
    Object[] options = {"--partition-by", "k"};
    List<String> rows =
        List.of(
            "{_id: 1, k: 1, items: [], tags: []}",
            "{_id: 2, k: 1, items: [], tags: ['a']}",
            "{_id: 3, k: 1, items: [{n: 1}], tags: []}",
            "{_id: 4, k: 5000000000, items: [], tags: []}");
    List<String> said =
        List.of(
            "records read",
            "1 changes",
            "items.element needs another type",
            "k needs another type");
    Table table = table();
    for (int run = 0; run < rows.size(); run++) {
      insert(rows.get(run));
      assertThat(table.sync(options)).contains(said.get(run));
    }
    table.has(rows.toArray(String[]::new));
  }

  @Test
  void filtersFindRowsByTheirPartitionsAndBounds() throws Exception {
    Object[] options = {"--partition-by", "home.country, day(at)"};
    String document =
        "{_id: %d, home: {country: %s}, at: ISODate('%s'), total: NumberDecimal('%s')}";
    insert(
        document.formatted(1, "'D/E'", "2026-03-01T23:59:59.999Z", "-1.25"),
        document.formatted(2, "'D/E'", "2026-03-02T00:00:00Z", "128.00"),
        document.formatted(3, "''", "1969-12-31T23:00:00Z", "0.50"),
        "{_id: 4, home: {}}");
    Table table = table();
    table.sync(options);
    update("{_id: 2}", "{$set: {'home.country': 'null'}}");
    insert(document.formatted(5, "null", "2026-03-02T00:00:00Z", "1.00"));
    table.run().fails(1, "loaded with --partition-by 'home.country,day(at)'", "--reload");
    table.sync(options);
    String one = "{_id: 1, home: {country: 'D/E'}, at: '2026-03-01T23:59:59.999Z', total: -1.25}";
    String three = "{_id: 3, home: {country: ''}, at: '1969-12-31T23:00:00.000Z', total: 0.5}";
    table.has("home.country = 'D/E'", row(one));
    table.has("home.country = ''", row(three));
    table.has("at < '1970-01-01T00:00:00+00:00'", row(three));
    table.has("at > '2026-03-01T23:59:59+00:00' AND at < '2026-03-02T00:00:00+00:00'", row(one));
    table.has("total < 0.00", row(one));
    table.has("at IS NULL", row("{_id: 4, home: {}}"));
    assertThat(table.value("SELECT sum(_id) FROM %s WHERE home.country IS NULL")).isEqualTo("9");
    assertThat(table.value("SELECT count(*) FROM %s.partitions")).isEqualTo("5");
  }

  @Test
  void aGivenSchemaStaysAsItIs() throws Exception {
    Object[] options = {"--schema", "n:long, home.city:string"};
    insert("{_id: 1, n: '7', home: {city: 'Oslo'}}");
    Table table = table();
    table.sync(options);
    insert("{_id: 2, n: 8, more: 1}");
    table.sync(options);
    assertThat(Table.sorted(table.readers.bySpark(table.name, "true")))
        .isEqualTo(
            Table.sorted(
                List.of(Document.parse("{n: 7, 'home.city': 'Oslo'}"), Document.parse("{n: 8}"))));
    insert("{_id: 3, n: 1.5}");
    table.run(options).fails(1, "_id 3", "field n");
  }
}
