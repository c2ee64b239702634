package io.ferrodoop.jobs;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.IOUtils;
import org.apache.hadoop.util.GenericOptionsParser;

/**
 * Loads the Iceberg that is inside our jar, and then the jars of {@code -libjars}. Their classes
 * come before the cluster's, so no other version of Iceberg, Avro or Jackson gets in the way.
 */
final class IcebergLoader extends URLClassLoader {
  static {
    registerAsParallelCapable();
  }

  private IcebergLoader(URL[] jars) {
    super(jars, IcebergLoader.class.getClassLoader());
  }

  /**
   * A class loader cannot read a jar within a jar, but {@code hadoop jar} has usually unpacked it.
   */
  private static URL library() throws IOException {
    URL inside = IcebergLoader.class.getResource("iceberg.jar");
    if (inside == null) {
      throw new IOException("this jar has no Iceberg library; rebuild it with scripts/build");
    } else if (inside.getProtocol().equals("file")) {
      return inside;
    }
    Path file = Files.createTempFile("ferrodoop-", ".jar");
    file.toFile().deleteOnExit();
    IOUtils.copyBytes(inside.openStream(), Files.newOutputStream(file), 1 << 16, true);
    return file.toUri().toURL();
  }

  static IcebergLoader of(Configuration conf) throws IOException {
    URL[] more = Objects.requireNonNullElse(GenericOptionsParser.getLibJars(conf), new URL[0]);
    return new IcebergLoader(
        Stream.concat(Stream.of(library()), Stream.of(more)).toArray(URL[]::new));
  }

  @Override
  protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
    if (Stream.of("java.", "javax.", "org.apache.hadoop.", "org.slf4j.")
        .anyMatch(name::startsWith)) {
      return super.loadClass(name, resolve);
    }
    synchronized (getClassLoadingLock(name)) {
      Class<?> loaded = findLoadedClass(name);
      try {
        return loaded != null ? loaded : findClass(name);
      } catch (ClassNotFoundException e) {
        if (name.startsWith("org.apache.iceberg.")) {
          throw e;
        }
        return getParent().loadClass(name);
      }
    }
  }
}
