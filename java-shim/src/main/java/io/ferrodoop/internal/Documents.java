package io.ferrodoop.internal;

import java.io.IOException;

/** Fields of a BSON document, by dotted path. A missing field is null. */
public final class Documents {

  private Documents() {}

  public static byte[] fromJson(String json) {
    return Unchecked.get(() -> parse(json));
  }

  /** The number of the field's BSON type, or 0. */
  public static int type(byte[] document, String path) {
    return (int) (Unchecked.get(() -> describe(document, path)) & 0xff);
  }

  public static int size(byte[] document, String path) {
    return (int) (Unchecked.get(() -> describe(document, path)) >> 8);
  }

  public static String json(byte[] document, String path, boolean canonical) {
    return Unchecked.get(() -> toJson(document, path, canonical));
  }

  public static Long number(byte[] document, String path, Kind kind) {
    long value = Unchecked.get(() -> getLong(document, path, kind.number));
    if (value == Long.MIN_VALUE && Unchecked.get(() -> isNull(document, path, kind.number))) {
      return null;
    }
    return value;
  }

  public static String string(byte[] document, String path, Kind kind) {
    return Unchecked.get(() -> getString(document, path, kind.number));
  }

  public static byte[] bytes(byte[] document, String path, Kind kind) {
    return Unchecked.get(() -> getBytes(document, path, kind.number));
  }

  /** A holder is a document whose one field is named {@code v}. */
  public static byte[] hold(Kind kind, long value) {
    return Unchecked.get(() -> holdLong(kind.number, value));
  }

  public static byte[] hold(Kind kind, String value) {
    return Unchecked.get(() -> holdString(kind.number, value));
  }

  public static byte[] hold(Kind kind, byte[] value) {
    return Unchecked.get(() -> holdBytes(kind.number, value));
  }

  /** The holder of the value at a path, or null. */
  public static byte[] holdAt(byte[] document, String path) {
    return Unchecked.get(() -> holdFound(document, path));
  }

  /**
   * The name and the holder of each element of the array at this path, each after its length. If
   * the path is null, those of the document's own fields.
   */
  public static byte[] parts(byte[] document, String array) {
    return Unchecked.get(() -> split(document, array));
  }

  /** The document that has such parts, or the holder of the array that has them. */
  public static byte[] fromParts(byte[] parts, boolean asArray) {
    return Unchecked.get(() -> join(parts, asArray));
  }

  private static native byte[] holdLong(int kind, long value) throws IOException;

  private static native byte[] holdString(int kind, String value) throws IOException;

  private static native byte[] holdBytes(int kind, byte[] value) throws IOException;

  private static native byte[] holdFound(byte[] document, String path) throws IOException;

  private static native byte[] split(byte[] document, String array) throws IOException;

  private static native byte[] join(byte[] parts, boolean asArray) throws IOException;

  private static native byte[] parse(String json) throws IOException;

  private static native long describe(byte[] document, String path) throws IOException;

  private static native String toJson(byte[] document, String path, boolean canonical)
      throws IOException;

  private static native long getLong(byte[] document, String path, int kind) throws IOException;

  private static native boolean isNull(byte[] document, String path, int kind) throws IOException;

  private static native String getString(byte[] document, String path, int kind) throws IOException;

  private static native byte[] getBytes(byte[] document, String path, int kind) throws IOException;
}
