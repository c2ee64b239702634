package io.ferrodoop.internal.mapreduce;

import java.io.IOException;
import java.security.PrivilegedAction;
import java.util.concurrent.ThreadFactory;
import org.apache.hadoop.security.UserGroupInformation;

/** Threads that act as the caller's user, which from Java 24 on a new thread does not inherit. */
public final class UserThreads {
  private UserThreads() {}

  public static ThreadFactory named(String name) throws IOException {
    UserGroupInformation user = UserGroupInformation.getCurrentUser();
    return work -> {
      PrivilegedAction<Void> action =
          () -> {
            work.run();
            return null;
          };
      return new Thread(() -> user.doAs(action), name);
    };
  }
}
