package io.ferrodoop.iceberg;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.ByteBuffers;
import org.apache.iceberg.util.ContentFileUtil;
import org.apache.iceberg.util.JsonUtil;
import org.apache.iceberg.util.SnapshotUtil;

/** One version of a table, as {@code sync/table.rs} reads it. */
final class TableDescription {
  /** Properties outlive other tools' compaction and expiry of snapshots. */
  static final String DEFINITION = "ferrodoop.sync.definition";

  static final String POSITION = "ferrodoop.sync.position";

  /** The sequence number of our last snapshot. */
  static final String SEQUENCE = "ferrodoop.sync.sequence";

  final Map<String, DataFile> dataFiles = new HashMap<>();
  final Map<String, DeleteFile> deleteFiles = new HashMap<>();

  private final ObjectNode json = JsonUtil.mapper().createObjectNode();
  private final TableMetadata metadata;

  /** The table is null if it does not exist. */
  TableDescription(Table table, boolean withFiles) throws IOException {
    metadata = table == null ? null : SyncedTable.operations(table).current();
    if (metadata == null) {
      return;
    }
    json.putObject("ids")
        .put("schema", SchemaParser.toJson(metadata.schema()))
        .put("lastColumnId", metadata.lastColumnId());
    json.put("formatVersion", metadata.formatVersion())
        .put("definition", metadata.property(DEFINITION, null))
        .put("position", metadata.property(POSITION, null));
    ArrayNode partition = json.putArray("partition");
    for (PartitionField field : metadata.spec().fields()) {
      partition
          .addObject()
          .put("source", field.sourceId())
          .put("transform", field.transform().toString());
    }
    json.put("sequence", metadata.propertyAsLong(SEQUENCE, 0));
    for (Snapshot snapshot : SnapshotUtil.currentAncestors(table)) {
      json.put("oldestSequence", snapshot.sequenceNumber());
      if (snapshot.summary().containsKey(POSITION)) {
        json.put("snapshotPosition", snapshot.summary().get(POSITION));
        break;
      }
    }
    if (withFiles) {
      addFiles(table, json.putArray("files"));
    }
  }

  TableMetadata metadata() {
    return metadata;
  }

  String json() {
    return json.toString();
  }

  private void addFiles(Table table, ArrayNode files) throws IOException {
    List<Types.NestedField> columns = metadata.schema().columns();
    Types.NestedField key = columns.get(columns.size() - 1);
    try (CloseableIterable<FileScanTask> tasks =
        table.newScan().includeColumnStats(List.of(key.name())).planFiles()) {
      tasks.forEach(task -> addFile(task, key.fieldId(), files.addObject()));
    }
  }

  private void addFile(FileScanTask task, int key, ObjectNode out) {
    DataFile file = task.file();
    dataFiles.put(file.location(), file);
    out.put("path", file.location())
        .put("bytes", file.fileSizeInBytes())
        .put("rows", file.recordCount())
        .put("partition", file.specId() + partitionText(task));
    String lower = bound(file.lowerBounds(), key);
    String upper = bound(file.upperBounds(), key);
    if (lower != null && upper != null) {
      out.putArray("keys").add(lower).add(upper);
    }
    ArrayNode deletes = out.putArray("deletes");
    for (DeleteFile delete : task.deletes()) {
      deleteFiles.put(delete.location(), delete);
      deletes
          .addObject()
          .put("path", delete.location())
          .put("isShared", !ContentFileUtil.isFileScoped(delete))
          .put("isByPosition", delete.content() == FileContent.POSITION_DELETES);
    }
  }

  /** A partition's path shows null and the string "null" alike. */
  private static String partitionText(FileScanTask task) {
    StringBuilder text = new StringBuilder("/" + task.spec().partitionToPath(task.partition()));
    for (int field = 0; field < task.partition().size(); field++) {
      text.append(task.partition().get(field, Object.class) == null ? "/0" : "/1");
    }
    return text.toString();
  }

  private static String bound(Map<Integer, ByteBuffer> bounds, int id) {
    return bounds == null || !bounds.containsKey(id)
        ? null
        : HexFormat.of().formatHex(ByteBuffers.toByteArray(bounds.get(id)));
  }
}
