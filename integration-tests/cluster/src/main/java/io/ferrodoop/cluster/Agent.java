package io.ferrodoop.cluster;

import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;

/** Patches the JVMs of the test cluster. */
public final class Agent {
  private Agent() {}

  public static void premain(String arguments, Instrumentation jvm)
      throws ClassNotFoundException, UnmodifiableClassException {
    LoopbackBinds.install(jvm);
    jvm.addTransformer(new NoOwnerChecks());
  }
}
