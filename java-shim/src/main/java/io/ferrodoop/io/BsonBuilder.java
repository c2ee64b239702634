package io.ferrodoop.io;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ferrodoop.internal.Documents;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Builds a document, whose fields come in the order in which they were first put. */
public final class BsonBuilder {
  private final List<BsonField> fields = new ArrayList<>();

  /** The index of the first field that has each name. */
  private final Map<String, Integer> places = new HashMap<>();

  BsonBuilder(List<BsonField> start) {
    start.forEach(this::add);
  }

  private void add(BsonField field) {
    places.putIfAbsent(field.name(), fields.size());
    fields.add(field);
  }

  /**
   * Sets a field to anything that {@link BsonValue#of} takes. The name is the field's own, and no
   * path.
   */
  public BsonBuilder put(String name, Object value) {
    BsonField field;
    try {
      if (!new String(name.getBytes(UTF_8), UTF_8).equals(name)) {
        throw new IllegalArgumentException("its name has half of a surrogate pair");
      }
      field = new BsonField(name, BsonValue.of(value));
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException("field " + name + ": " + e.getMessage(), e);
    }
    if (places.containsKey(name)) {
      fields.set(places.get(name), field);
    } else {
      add(field);
    }
    return this;
  }

  /** Removes the field, if it is there. */
  public BsonBuilder remove(String name) {
    List<BsonField> kept = fields.stream().filter(it -> !Objects.equals(it.name(), name)).toList();
    fields.clear();
    places.clear();
    kept.forEach(this::add);
    return this;
  }

  /**
   * Returns a new document. The builder can go on to make others.
   *
   * @throws IllegalArgumentException if it would have over 16 MiB
   */
  public BsonWritable build() {
    BsonWritable document = new BsonWritable();
    document.adopt(Documents.fromParts(BsonField.write(fields), false));
    return document;
  }
}
