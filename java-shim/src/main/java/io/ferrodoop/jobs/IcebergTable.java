package io.ferrodoop.jobs;

import java.io.Closeable;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;

/** Calls {@code io.ferrodoop.iceberg.SyncedTable}, which another class loader has. */
final class IcebergTable implements Closeable {
  private interface Reflection {
    Object run() throws ReflectiveOperationException;
  }

  private final ClassLoader loader;
  private final String name;
  private final Map<String, String> properties;
  private final Object table;

  IcebergTable(Configuration conf, String name, String catalog, Map<String, String> properties)
      throws IOException {
    loader = IcebergLoader.of(conf);
    this.name = name;
    this.properties = properties;
    table =
        inLoader(() ->
            loader
                .loadClass("io.ferrodoop.iceberg.SyncedTable")
                .getConstructors()[0]
                .newInstance(conf, name, catalog, properties));
  }

  /** Iceberg finds its catalogs and their drivers through the thread's class loader. */
  private Object inLoader(Reflection work) throws IOException {
    ClassLoader usual = Thread.currentThread().getContextClassLoader();
    Thread.currentThread().setContextClassLoader(loader);
    try {
      return work.run();
    } catch (InvocationTargetException e) {
      throw new IOException(name + ": " + withoutSecrets(e.getCause()));
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("the jar's Iceberg library is damaged", e);
    } finally {
      Thread.currentThread().setContextClassLoader(usual);
    }
  }

  /**
   * Iceberg repeats a catalog's URI, which may hold a password. So no cause is passed on either.
   */
  private String withoutSecrets(Throwable failure) {
    String text =
        (failure instanceof Error ? failure : failure.getMessage())
            + (failure.getCause() == null ? "" : " (" + failure.getCause().getMessage() + ")");
    for (Map.Entry<String, String> property : properties.entrySet()) {
      if (property.getKey().matches("(?i).*(uri|url|password|secret|token|credential|key).*")
          && !property.getValue().isEmpty()) {
        text = text.replace(property.getValue(), "<the catalog's " + property.getKey() + ">");
      }
    }
    return text;
  }

  private Object call(String method, Object... arguments) throws IOException {
    Method found =
        Stream.of(table.getClass().getMethods())
            .filter(it -> it.getName().equals(method))
            .findAny()
            .orElseThrow();
    return inLoader(() -> found.invoke(table, arguments));
  }

  boolean commitsByRename() throws IOException {
    return (Boolean) call("commitsByRename");
  }

  boolean refresh() throws IOException {
    return (Boolean) call("refresh");
  }

  String location() throws IOException {
    return (String) call("location");
  }

  String describe(boolean withFiles) throws IOException {
    return (String) call("describe", withFiles);
  }

  boolean commit(String json) throws IOException {
    return (Boolean) call("commit", json);
  }

  @Override
  public void close() throws IOException {
    call("close");
  }
}
