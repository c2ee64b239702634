package io.ferrodoop.io;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * A field of a document.
 *
 * @param name its own name, which is no path even if it has dots
 * @param value its value, which is {@link BsonValue#NULL} and never Java's null
 */
public record BsonField(String name, BsonValue value) {
  private static byte[] take(ByteBuffer parts) {
    byte[] part = new byte[parts.getInt()];
    parts.get(part);
    return part;
  }

  /** Reads the parts that Rust has split a document or an array into. */
  static List<BsonField> read(byte[] bytes) {
    List<BsonField> fields = new ArrayList<>();
    ByteBuffer parts = ByteBuffer.wrap(bytes);
    while (parts.hasRemaining()) {
      fields.add(new BsonField(new String(take(parts), UTF_8), new BsonValue(take(parts))));
    }
    return fields;
  }

  static byte[] write(List<BsonField> fields) {
    ByteArrayOutputStream parts = new ByteArrayOutputStream();
    for (BsonField field : fields) {
      for (byte[] part : List.of(field.name.getBytes(UTF_8), field.value.holder())) {
        parts.writeBytes(ByteBuffer.allocate(Integer.BYTES).putInt(part.length).array());
        parts.writeBytes(part);
      }
    }
    return parts.toByteArray();
  }
}
