package io.ferrodoop.spark;

import java.util.Collection;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.sql.internal.SQLConf;

/** Keeps the password of a URI out of Spark's plans, its event log and its UI. */
final class Redaction {
  /** Finds what {@code Planner.withoutSecrets} would hide, wherever Spark shows a URI. */
  private static final String SECRET_URI =
      "(?i:mongodb(\\+srv)?://([^/@\\s]*:[^@\\s]*@|\\S*(password|authMechanismProperties)=\\S*))";

  private static final String OF_SETTINGS = "spark.redaction.regex";
  private static final String SPARKS_DEFAULT = "(?i)secret|password|token|access[.]?key";
  private static final Pattern IS_SECRET = Pattern.compile(SECRET_URI);

  private Redaction() {}

  /** Adds such URIs to what Spark redacts, if there is one among these values. */
  static synchronized void protect(Collection<String> values) {
    List<String> secrets =
        values.stream().filter(it -> it != null && IS_SECRET.matcher(it).find()).toList();
    if (secrets.isEmpty()) {
      return;
    }
    SparkConf application = SparkEnv.get().conf();
    String hidden = application.get(OF_SETTINGS, SPARKS_DEFAULT);
    if (application.getBoolean("spark.eventLog.enabled", false)) {
      refuseIfLogged(application, Pattern.compile(hidden.replace("|" + SECRET_URI, "")), secrets);
    }
    application.set(OF_SETTINGS, extended(hidden));
    SQLConf session = SQLConf.get();
    for (String key :
        List.of("spark.sql.redaction.options.regex", "spark.sql.redaction.string.regex")) {
      String own = session.getConfString(key, null);
      String usual =
          key.contains("options")
              ? "(?i)url"
              : application.get("spark.redaction.string.regex", null);
      session.setConfString(key, extended(own == null ? usual : own));
    }
  }

  private static String extended(String pattern) {
    if (pattern == null) {
      return SECRET_URI;
    }
    return pattern.contains(SECRET_URI) ? pattern : pattern + "|" + SECRET_URI;
  }

  /** Spark logs its settings as it starts, before any class of ours is loaded. */
  private static void refuseIfLogged(SparkConf application, Pattern hidden, List<String> secrets) {
    for (var setting : application.getAll()) {
      if (secrets.contains(setting._2())
          && !hidden.matcher(setting._1()).find()
          && !hidden.matcher(setting._2()).find()) {
        throw new IllegalArgumentException(
            setting._1()
                + " has a password, which Spark has written to its event log; put only the user in"
                + " the URI, and the password in a setting whose name ends in .password");
      }
    }
  }
}
