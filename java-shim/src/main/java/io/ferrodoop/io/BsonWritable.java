package io.ferrodoop.io;

import io.ferrodoop.internal.Documents;
import io.ferrodoop.internal.Kind;
import io.ferrodoop.internal.RecordType;
import java.util.List;
import java.util.Objects;

/**
 * A whole document, held and written as its bare BSON bytes.
 *
 * <p>A getter takes a dotted path, in which a number is an index into an array. It returns null for
 * a missing or null field. It converts between numbers, and from a numeric string, if nothing is
 * lost, and else throws an {@link IllegalArgumentException} that names the field.
 *
 * <p>As a key, it orders as MongoDB orders documents: {@code {a: 1}} equals {@code {a: 1.0}}.
 */
public final class BsonWritable extends RecordWritable<BsonWritable> {
  private static final RecordType TYPE = RecordType.builtIn("bson");

  static {
    register(BsonWritable.class, TYPE);
  }

  /** Makes an empty document. */
  public BsonWritable() {
    super(TYPE);
  }

  /** Makes a document from a copy of its BSON. */
  public BsonWritable(byte[] bson) {
    this();
    setBytes(bson, 0, bson.length);
    TYPE.checkWhole(bytes());
  }

  /** Makes a document from Extended JSON, canonical or relaxed. */
  public static BsonWritable parse(String json) {
    BsonWritable document = new BsonWritable();
    document.adopt(Documents.fromJson(json));
    return document;
  }

  /** Starts an empty document. */
  public static BsonBuilder builder() {
    return new BsonBuilder(List.of());
  }

  /** Starts a document with this one's fields. */
  public BsonBuilder toBuilder() {
    return new BsonBuilder(fields());
  }

  /** Returns copies of the top-level fields, in their order. */
  public List<BsonField> fields() {
    return BsonField.read(Documents.parts(bytes(), null));
  }

  /** Returns a copy of a field of any type, or Java's null if it is missing. */
  public BsonValue get(String path) {
    byte[] holder = Documents.holdAt(bytes(), path);
    return holder == null ? null : new BsonValue(holder);
  }

  /** Returns copies of an array's elements. A missing or null field has none. */
  public List<BsonValue> getArray(String path) {
    return BsonField.read(Documents.parts(bytes(), Objects.requireNonNull(path))).stream()
        .map(BsonField::value)
        .toList();
  }

  /** Returns whether the field is there, even if it is null. */
  public boolean has(String path) {
    return getType(path) != 0;
  }

  /** Returns the field's type as BSON numbers it, such as 2 for a string, or 0 if it is missing. */
  public int getType(String path) {
    return Documents.type(bytes(), path);
  }

  /** Returns the number of elements of an array, and 0 for anything else. */
  public int getSize(String path) {
    return Documents.size(bytes(), path);
  }

  @Override
  Long number(String path, Kind kind) {
    return Documents.number(bytes(), path, kind);
  }

  @Override
  String string(String path, Kind kind) {
    return Documents.string(bytes(), path, kind);
  }

  @Override
  byte[] content(String path, Kind kind) {
    return Documents.bytes(bytes(), path, kind);
  }

  /** Returns a field of any type as relaxed Extended JSON. */
  public String getJson(String path) {
    return Documents.json(bytes(), path, false);
  }

  /** Returns canonical Extended JSON, which keeps every type. */
  public String toCanonicalJson() {
    return Documents.json(bytes(), "", true);
  }

  /** Returns relaxed Extended JSON, on one line. */
  @Override
  public String toString() {
    return getJson("");
  }
}
