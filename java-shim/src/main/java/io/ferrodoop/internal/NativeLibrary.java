package io.ferrodoop.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import org.apache.hadoop.io.IOUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Loads the Rust library from the jar, and passes its log lines on. */
public final class NativeLibrary {
  private static final Logger LOG = LoggerFactory.getLogger("io.ferrodoop.core");
  private static final String FOLDER_PROPERTY = "ferrodoop.tmpdir";
  private static final String OTHER_FOLDER =
      "name another folder with -D"
          + FOLDER_PROPERTY
          + "=FOLDER in HADOOP_CLIENT_OPTS, or for tasks in mapreduce.map.java.opts and"
          + " mapreduce.reduce.java.opts";

  private static boolean loaded;
  private static String mismatch;

  private NativeLibrary() {}

  /** Loads the library, unless this class loader has it already. */
  public static synchronized void load() throws IOException {
    if (!loaded) {
      refuseRelocation();
      extractAndLink();
      loaded = true;
      String library = start();
      String jar = jarVersion();
      if (!library.equals(jar)) {
        mismatch =
            "Ferrodoop's classes are version "
                + jar
                + " but its Rust library is "
                + library
                + "; keep one ferrodoop.jar on the class path, or rebuild it with scripts/build";
      }
    }
    if (mismatch != null) {
      throw new IOException(mismatch);
    }
  }

  /** The library finds its classes by name, so a shading tool must leave them where they are. */
  private static void refuseRelocation() throws IOException {
    // Such a tool would rewrite the whole name in a literal too.
    String home = String.join(".", "io", "ferrodoop");
    String name = NativeLibrary.class.getName();
    if (!name.equals(home + ".internal.NativeLibrary")) {
      throw new IOException(
          "Ferrodoop's classes have been relocated ("
              + name
              + "), but its Rust library calls them by name; shade "
              + home
              + " without relocating it");
    }
  }

  private static InputStream library() throws IOException {
    String system = System.getProperty("os.name").toLowerCase(Locale.ROOT);
    String platform = system + "-" + System.getProperty("os.arch").replace("amd64", "x86_64");
    InputStream library =
        NativeLibrary.class.getResourceAsStream(platform + "/libferrodoop_jni.so");
    if (library == null) {
      throw new IOException(
          "this jar has no Rust library for "
              + platform
              + (system.equals("linux")
                  ? "; run scripts/build on such a machine"
                  : "; Ferrodoop needs Linux, so submit the job from a Linux machine or container"));
    }
    return library;
  }

  /** A JVM links a file for one class loader only, so each gets a copy under a name of its own. */
  private static void extractAndLink() throws IOException {
    Path file;
    try (InputStream library = library()) {
      file = extract(library);
    }
    try {
      System.load(file.toString());
    } catch (LinkageError e) {
      throw new IOException(whyNotLinked(file, String.valueOf(e.getMessage())), e);
    } finally {
      Files.delete(file);
    }
  }

  private static Path extract(InputStream library) throws IOException {
    String folder = System.getProperty(FOLDER_PROPERTY, System.getProperty("java.io.tmpdir"));
    Path file = null;
    try {
      file = Files.createTempFile(Path.of(folder), "ferrodoop-", ".so").toAbsolutePath();
      IOUtils.copyBytes(library, Files.newOutputStream(file), 1 << 16, true);
      return file;
    } catch (IOException e) {
      if (file != null) {
        Files.delete(file);
      }
      throw new IOException(
          "cannot write Ferrodoop's Rust library to "
              + folder
              + ", which must exist, be writable and have room; "
              + OTHER_FOLDER,
          e);
    }
  }

  /** The linker's words depend on the locale, so this relies on none of them. */
  private static String whyNotLinked(Path file, String cause) {
    String detail = " (" + cause.replace(file + ": ", "") + ")";
    if (cause.contains("GLIBC_")) {
      return "this machine's glibc is too old for Ferrodoop's Rust library"
          + detail
          + "; make the jar with scripts/build --portable, which needs only glibc 2.17";
    }
    if (file.toFile().setExecutable(true) && !Files.isExecutable(file)) {
      return "cannot load Ferrodoop's Rust library from "
          + file.getParent()
          + ", which is mounted noexec; "
          + OTHER_FOLDER;
    }
    return "cannot load Ferrodoop's Rust library"
        + detail
        + "; it needs Linux with glibc. If "
        + file.getParent()
        + " may not hold programs, "
        + OTHER_FOLDER;
  }

  private static String jarVersion() throws IOException {
    InputStream version = NativeLibrary.class.getResourceAsStream("version");
    try (BufferedReader reader = new BufferedReader(new InputStreamReader(version, UTF_8))) {
      return reader.readLine();
    }
  }

  /** Writes what Rust has logged since the last call. */
  public static void flushLog() throws IOException {
    String[] lines = takeLog();
    for (int i = 0; i < lines.length; i += 2) {
      if (lines[i].equals("INFO")) {
        LOG.info(lines[i + 1]);
      } else {
        LOG.warn(lines[i + 1]);
      }
    }
  }

  private static native String start() throws IOException;

  private static native String[] takeLog() throws IOException;
}
