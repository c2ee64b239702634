package io.ferrodoop.iceberg;

import static org.apache.iceberg.MetadataColumns.DELETE_FILE_PATH;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileMetadata;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.PartitionData;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.Table;
import org.apache.iceberg.Transaction;
import org.apache.iceberg.UpdateProperties;
import org.apache.iceberg.transforms.Transform;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/** What Rust has written in one run, as Iceberg's objects. */
record Commit(JsonNode json, TableDescription base) {
  Schema schema() {
    return SchemaParser.fromJson(json.get("schema"));
  }

  /** What a load's job has written, before the changes since its start. */
  Schema loadSchema() {
    return SchemaParser.fromJson(json.get("loadSchema"));
  }

  PartitionSpec spec() {
    Schema schema = loadSchema();
    PartitionSpec.Builder spec = PartitionSpec.builderFor(schema);
    for (JsonNode field : json.get("partition")) {
      String column = schema.findColumnName(field.get("source").asInt());
      switch (field.get("transform").asText()) {
        case "year" -> spec.year(column);
        case "month" -> spec.month(column);
        case "day" -> spec.day(column);
        case "hour" -> spec.hour(column);
        default -> spec.identity(column);
      }
    }
    return spec.build();
  }

  void addTo(Transaction transaction) {
    String position = json.get("position").asText();
    Map<String, String> properties = new HashMap<>(Map.of(TableDescription.POSITION, position));
    properties.put(TableDescription.DEFINITION, json.get("definition").asText());
    if (json.get("hasSnapshot").asBoolean()) {
      RowDelta delta = transaction.newRowDelta().set(TableDescription.POSITION, position);
      addFiles(delta, json.get("files"), transaction.table());
      delta.commit();
      long sequence = transaction.table().currentSnapshot().sequenceNumber();
      properties.put(TableDescription.SEQUENCE, Long.toString(sequence));
    }
    UpdateProperties update = transaction.updateProperties();
    properties.forEach(update::set);
    update.commit();
  }

  private void addFiles(RowDelta delta, JsonNode files, Table table) {
    Map<String, DataFile> dataFiles = new HashMap<>(base.dataFiles);
    for (JsonNode added : files.get("added")) {
      DataFile file = dataFile(added, table);
      dataFiles.put(file.location(), file);
      delta.addRows(file);
    }
    for (JsonNode added : files.get("addedDeletes")) {
      delta.addDeletes(deleteFile(added, dataFiles.get(added.get("dataFile").asText()), table));
    }
    files.get("removed").forEach(path -> delta.removeRows(dataFiles.get(path.asText())));
    files
        .get("removedDeletes")
        .forEach(path -> delta.removeDeletes(base.deleteFiles.get(path.asText())));
    if (table.currentSnapshot() != null) {
      delta.validateFromSnapshot(table.currentSnapshot().snapshotId());
    }
  }

  private static Metrics metrics(JsonNode file) {
    long rows = file.get("rows").asLong();
    Map<Integer, Long> values = new HashMap<>();
    Map<Integer, Long> nulls = new HashMap<>();
    List<Map<Integer, ByteBuffer>> bounds = List.of(new HashMap<>(), new HashMap<>());
    for (JsonNode column : file.get("columns")) {
      int id = column.get("id").asInt();
      values.put(id, rows);
      nulls.put(id, column.get("nulls").asLong());
      for (int side = 0; side < column.get("bounds").size(); side++) {
        String hex = column.get("bounds").get(side).asText();
        bounds.get(side).put(id, ByteBuffer.wrap(HexFormat.of().parseHex(hex)));
      }
    }
    return new Metrics(rows, null, values, nulls, null, bounds.get(0), bounds.get(1));
  }

  private static DataFile dataFile(JsonNode file, Table table) {
    Metrics metrics = metrics(file);
    List<Long> offsets = new ArrayList<>();
    file.get("offsets").forEach(offset -> offsets.add(offset.asLong()));
    PartitionSpec spec = table.spec();
    PartitionData partition = new PartitionData(spec.partitionType());
    for (int place = 0; place < partition.size(); place++) {
      partition.set(place, partitionValue(spec.fields().get(place), table.schema(), metrics));
    }
    return DataFiles.builder(spec)
        .withPath(file.get("path").asText())
        .withFormat(FileFormat.PARQUET)
        .withFileSizeInBytes(file.get("bytes").asLong())
        .withMetrics(metrics)
        .withSplitOffsets(offsets)
        .withPartition(partition)
        .build();
  }

  /** A file's partition is that of its bounds, so it is what its rows really hold. */
  private static Object partitionValue(PartitionField field, Schema schema, Metrics metrics) {
    int id = field.sourceId();
    long nulls = metrics.nullValueCounts().get(id);
    if (nulls == metrics.recordCount()) {
      return null;
    }
    Type type = schema.findType(id);
    Object lower = transformed(field.transform(), type, metrics.lowerBounds().get(id));
    Object upper = transformed(field.transform(), type, metrics.upperBounds().get(id));
    if (nulls > 0 || !Objects.equals(lower, upper)) {
      throw new IllegalArgumentException(
          "--partition-by: %s has values that are equal in MongoDB and differ in the table, such as %s and %s"
              .formatted(field.name(), lower, nulls > 0 ? null : upper));
    }
    return lower;
  }

  private static <S> Object transformed(Transform<S, ?> transform, Type type, ByteBuffer bound) {
    Object value = transform.bind(type).apply(Conversions.<S>fromByteBuffer(type, bound));
    return value instanceof CharSequence text ? text.toString() : value;
  }

  private static DeleteFile deleteFile(JsonNode file, DataFile data, Table table) {
    // Older readers know a delete file's data file only by these bounds.
    Map<Integer, ByteBuffer> bounds =
        Map.of(
            DELETE_FILE_PATH.fieldId(),
            Conversions.toByteBuffer(Types.StringType.get(), data.location()));
    return FileMetadata.deleteFileBuilder(table.specs().get(data.specId()))
        .ofPositionDeletes()
        .withPath(file.get("path").asText())
        .withFormat(FileFormat.PARQUET)
        .withFileSizeInBytes(file.get("bytes").asLong())
        .withPartition(data.partition())
        .withMetrics(new Metrics(file.get("rows").asLong(), null, null, null, null, bounds, bounds))
        .withReferencedDataFile(data.location())
        .build();
  }
}
