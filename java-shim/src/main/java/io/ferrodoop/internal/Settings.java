package io.ferrodoop.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.compress.GzipCodec;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.security.alias.CredentialProviderFactory;

/**
 * Settings on their way to Rust, with the library loaded. A {@code ${name}} in a value stays text.
 */
public final class Settings {
  public static final String INPUT_URI = "mongo.input.uri";
  public static final String OUTPUT_URI = "mongo.output.uri";
  public static final String OVERWRITE = "ferrodoop.overwrite";
  static final String ALLOW_APPENDS = "ferrodoop.input.allow_appends";

  /** The start of the keys that only Java reads. */
  public static final String INTERNAL = "ferrodoop.internal.";

  /** The second at which the job was set up, and after a space something random. */
  public static final String RUN = INTERNAL + "run";

  private static final String COMPRESS = "mapreduce.output.fileoutputformat.compress";
  private static final String REDUCERS = "mapreduce.job.reduces";
  private static final Set<String> LEVELS =
      Set.of("zlib.compress.level", "bzip2.compress.blocksize", "io.compression.codec.zstd.level");

  /** Keys and values by turns. */
  final String[] pairs;

  /** Those of the input and of the output. Each may be empty. */
  final String[] passwords;

  private Settings(
      Configuration conf, Credentials credentials, Predicate<String> wanted, String... more)
      throws IOException {
    NativeLibrary.load();
    List<String> found = new ArrayList<>(List.of(more));
    for (Map.Entry<String, String> setting : conf) {
      String key = setting.getKey();
      if (wanted.test(key) && (key.equals(RUN) || !key.startsWith(INTERNAL))) {
        found.add(key);
        found.add(
            key.endsWith(".uri") ? reveal(credentials, setting.getValue()) : setting.getValue());
      }
    }
    pairs = found.toArray(new String[0]);
    Map<String, String> known = wanted.test(INPUT_URI) ? passwords(conf, credentials) : Map.of();
    passwords =
        Stream.of("mongo.input.password", "mongo.output.password")
            .map(alias -> known.getOrDefault(alias, ""))
            .toArray(String[]::new);
  }

  /** All that Rust reads. */
  public static Settings of(Configuration conf, Credentials credentials) throws IOException {
    List<String> more = new ArrayList<>();
    // Hadoop does not record the source of a value that came under the key's old name.
    if (!isDefault(conf, REDUCERS) || conf.getInt(REDUCERS, 1) != 1) {
      Collections.addAll(more, REDUCERS, Integer.toString(conf.getInt(REDUCERS, 1)));
    }
    if (conf.getBoolean(COMPRESS, false)) {
      Collections.addAll(
          more,
          COMPRESS + ".codec",
          conf.getTrimmed(COMPRESS + ".codec", GzipCodec.class.getName()));
    }
    Predicate<String> wanted =
        key -> key.startsWith("mongo.") || key.startsWith("ferrodoop.") || LEVELS.contains(key);
    return new Settings(conf, credentials, wanted, more.toArray(new String[0]));
  }

  /** The file that has set the key last, or Hadoop's words for the program or its command line. */
  public static String source(Configuration conf, String key) {
    String[] sources = conf.getPropertySources(key);
    return sources == null ? "-default.xml" : sources[sources.length - 1];
  }

  /** Whether neither the job nor the site has set the key. */
  public static boolean isDefault(Configuration conf, String key) {
    return source(conf, key).endsWith("-default.xml");
  }

  /** Only the URIs, their passwords and the run, which a stage's plan leaves out. */
  public static Settings endpoints(Configuration conf, Credentials credentials) throws IOException {
    return new Settings(conf, credentials, Set.of(INPUT_URI, OUTPUT_URI, RUN)::contains);
  }

  /** For a job that may use another connector's {@code mongo.*} keys. */
  static Settings ours(Configuration conf) throws IOException {
    return new Settings(conf, new Credentials(), key -> key.startsWith("ferrodoop."));
  }

  /** The URI with its password, if the credentials have it under its redacted form. */
  public static String reveal(Credentials credentials, String shown) {
    byte[] secret = credentials.getSecretKey(new Text(shown));
    return secret == null ? shown : new String(secret, UTF_8);
  }

  /**
   * The passwords for URIs that have only a user, by their aliases in Hadoop's credential
   * providers. Tasks have them in their credentials, except Spark's, which ask the provider
   * themselves.
   */
  public static Map<String, String> passwords(Configuration conf, Credentials credentials)
      throws IOException {
    Map<String, String> found = new HashMap<>();
    for (String uri : new String[] {INPUT_URI, OUTPUT_URI}) {
      String alias = uri.replace(".uri", ".password");
      byte[] carried = credentials.getSecretKey(new Text(alias));
      if (carried != null) {
        found.put(alias, new String(carried, UTF_8));
      } else if (conf.getRaw(uri) != null
          && conf.get(CredentialProviderFactory.CREDENTIAL_PROVIDER_PATH) != null) {
        char[] provided = conf.getPasswordFromCredentialProviders(alias);
        if (provided != null) {
          found.put(alias, new String(provided));
        }
      }
    }
    return found;
  }
}
