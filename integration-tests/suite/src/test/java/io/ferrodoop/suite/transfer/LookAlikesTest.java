package io.ferrodoop.suite.transfer;

import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.model.IndexOptions;
import io.ferrodoop.suite.mongo.Read;
import io.ferrodoop.suite.mongo.Standalone;
import io.ferrodoop.suite.support.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.bson.Document;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Keys, collections and cells that look alike, and must be kept apart. */
class LookAlikesTest extends Standalone {
  @TempDir Path folder;

  private void dump(String name, int from, int to) throws IOException {
    Path file = folder.resolve("dump/" + name + ".bson");
    Files.createDirectories(file.getParent());
    Files.write(file, Samples.dump(Samples.numbered(from, to)));
    Files.writeString(folder.resolve("dump/" + name + ".metadata.json"), "{\"indexes\": []}");
  }

  @Test
  void aKeyMatchesNeitherAMissingFieldNorAnArray() throws Exception {
    List<Document> precious =
        List.of(new Document("_id", 1), new Document("_id", 2).append("email", List.of("a", "b")));
    collection.insertMany(precious);
    collection.createIndex(new Document("email", 1), new IndexOptions().unique(true).sparse(true));
    Path table = Files.writeString(folder.resolve("in.csv"), "email,name\n,Nobody\na,Ann\n");
    for (int run = 0; run < 2; run++) {
      Object[] skip = {"--on-bad-record", "skip", "--rejected", folder.resolve("bad" + run)};
      Run imported =
          Run.local("import", "--mode", "replace", "--key", "email", skip, table, uri("c"));
      // The unique index has the array's items, so the server refuses Ann.
      assertThat(imported.succeeds().err()).contains("1 rejected");
      assertThat(collection.find().into(new ArrayList<>())).hasSize(3).containsAll(precious);
    }
  }

  @Test
  void aCollectionMayStartWithAnUnderscore() throws Exception {
    dump("db/_User", 0, 3);
    Files.writeString(folder.resolve("dump/prelude.json"), "{\"ServerVersion\": \"8.0.0\"}");
    Files.write(folder.resolve("dump/db/_old.bson"), Samples.dump(Samples.numbered(3, 5)));
    Run.local("import", folder.resolve("dump"), uri("c")).succeeds();
    Write.assertHolds(collection, Samples.numbered(0, 3));
    assertThat(
            Run.withoutCluster("dist/ferrodoop", "cat", folder.resolve("dump/db"))
                .succeeds()
                .out()
                .lines())
        .hasSize(3);
  }

  @Test
  void onlySystemInLowerCaseIsTheServers() throws Exception {
    dump("db/System.Logs", 0, 3);
    dump("db/system.js", 3, 5);
    Run.local("import", folder.resolve("dump"), uri("c")).succeeds();
    Write.assertHolds(collection, Samples.numbered(0, 3));
  }

  @Test
  void aNameMayHaveACharacterThatXmlLacks() throws Exception {
    Path table = Files.writeString(folder.resolve("in.csv"), "a\uffffb,k\nx,y\n");
    Path out = folder.resolve("out");
    Run.local("sort", "--by", "k", "--format", "parquet", table, out).succeeds();
    assertThat(Run.withoutCluster("dist/ferrodoop", "cat", "--json", out).succeeds().out())
        .isEqualTo("{\"a\uffffb\":\"x\",\"k\":\"y\"}\n");
  }

  @Test
  void collectionsOfOneNameInTwoDatabasesAreNotMerged() throws Exception {
    dump("prod/users", 0, 3);
    dump("test/users", 3, 5);
    Run.local("import", folder.resolve("dump"), uri("c"))
        .fails(2, "prod/users.bson, test/users.bson");
    assertThat(collection.countDocuments()).isZero();
  }

  @Test
  void groupsThatShareAnIdAreRefused() throws Exception {
    Path table = Files.writeString(folder.resolve("in.csv"), "_id,k\n1,a\n1,b\n");
    Run.local("aggregate", "--by", "_id,k", "--count", "--mode", "replace", table, uri("c"))
        .fails(2, "share their _id");
  }

  @Test
  void aCollectionUnderAnotherHostNameDoesNotFeedItself() throws Exception {
    Read.raw(collection).insertMany(Samples.numbered(0, 10));
    String alias = uri("c").replace("127.0.0.1", "localhost");
    assertThat(alias).isNotEqualTo(uri("c"));
    Run.local("import", "--fields", "{\"_id\": 0}", alias, uri("c"))
        .fails(1, "would go on reading");
    assertThat(collection.countDocuments()).isEqualTo(10);
    Run.local("import", "--fields", "{\"_id\": 0}", alias, uri("d")).succeeds();
    assertThat(database.getCollection("d").countDocuments()).isEqualTo(10);
  }

  @Test
  void aTablesCellFillsAColumnOfListsOrUuids() throws Exception {
    String id = "01234567-89ab-cdef-0123-456789abcdef";
    Path table = Files.writeString(folder.resolve("in.tsv"), "id\ttags\n" + id + "\t[1, 2]\n");
    Path out = folder.resolve("out");
    Run.local("export", "--format", "parquet", "--schema", "id:uuid, tags:list<int>", table, out)
        .succeeds();
    assertThat(Run.withoutCluster("dist/ferrodoop", "cat", "--json", out).succeeds().out())
        .isEqualTo("{\"id\":\"" + id + "\",\"tags\":[1,2]}\n");
  }

  @Test
  void parquetsColumnsSayHowToReadATable() throws Exception {
    Path table =
        Files.writeString(folder.resolve("in.csv"), "75001,1990-03-14\n08001,2001-12-01\n");
    Path out = folder.resolve("out");
    Run.local("export", "--format", "parquet", "--schema", "zip:string, born:date", table, out)
        .succeeds();
    assertThat(Run.withoutCluster("dist/ferrodoop", "cat", "--json", out).succeeds().out().lines())
        .containsExactly(
            "{\"zip\":\"75001\",\"born\":{\"$date\":\"1990-03-14T00:00:00Z\"}}",
            "{\"zip\":\"08001\",\"born\":{\"$date\":\"2001-12-01T00:00:00Z\"}}");
  }
}
