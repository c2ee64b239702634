package io.ferrodoop.jobs;

import java.util.Collections;
import java.util.Enumeration;
import java.util.regex.Pattern;
import javax.security.sasl.SaslException;
import org.apache.hadoop.security.AccessControlException;
import org.apache.log4j.Appender;
import org.apache.log4j.Logger;
import org.apache.log4j.spi.Filter;
import org.apache.log4j.spi.LoggingEvent;

/** Recognizes the failures of a client that has no Kerberos ticket, or an expired one. */
final class MissingTicket extends Filter {
  static final String MESSAGE =
      "no valid Kerberos ticket: there is none, or it has expired; run kinit";

  private static final Pattern SIGNS =
      Pattern.compile("cannot authenticate via.*KERBEROS|find any Kerberos tgt|Ticket expired");

  private MissingTicket() {}

  static boolean caused(Throwable failure) {
    boolean inLogin = false;
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      inLogin |= cause instanceof AccessControlException || cause instanceof SaslException;
      if (inLogin && SIGNS.matcher(cause.toString()).find()) {
        return true;
      }
    }
    return false;
  }

  /** Keeps Hadoop's stack traces about it out of the log. */
  static void hideFromLog() {
    for (Object appender :
        Collections.list((Enumeration<?>) Logger.getRootLogger().getAllAppenders())) {
      ((Appender) appender).addFilter(new MissingTicket());
    }
  }

  @Override
  public int decide(LoggingEvent event) {
    boolean isAboutIt =
        event.getThrowableInformation() != null
            ? caused(event.getThrowableInformation().getThrowable())
            : SIGNS.matcher(String.valueOf(event.getMessage())).find();
    return isAboutIt ? DENY : NEUTRAL;
  }
}
