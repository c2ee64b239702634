package io.ferrodoop.cluster;

import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.security.ProtectionDomain;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/**
 * Turns every bind to the wildcard address into a bind to loopback: to the address of its node, if
 * the cluster has several.
 *
 * <p>Hadoop's shuffle service and application master bind all interfaces, and no setting changes
 * that. This cluster has no authentication, so it must not be reachable from other hosts.
 */
final class LoopbackBinds implements ClassFileTransformer {
  private static final String ADDRESS = "java/net/InetAddress";
  private static final String BIND =
      "(Ljava/net/ProtocolFamily;Ljava/io/FileDescriptor;L" + ADDRESS + ";I)V";
  private static final int ADDRESS_ARGUMENT = 2;

  private boolean patched;

  static void install(Instrumentation jvm)
      throws ClassNotFoundException, UnmodifiableClassException {
    Class<?> net = Class.forName("sun.nio.ch.Net");
    LoopbackBinds patch = new LoopbackBinds();
    jvm.addTransformer(patch, true);
    jvm.retransformClasses(net);
    jvm.removeTransformer(patch);
    if (!patch.patched) {
      throw new IllegalStateException("cannot keep servers on loopback with this JDK; use JDK 25");
    }
  }

  @Override
  public byte[] transform(
      ClassLoader loader, String name, Class<?> loaded, ProtectionDomain domain, byte[] bytes) {
    if (!"sun/nio/ch/Net".equals(name)) {
      return null;
    }
    ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
    new ClassReader(bytes).accept(new Net(writer), 0);
    return writer.toByteArray();
  }

  private final class Net extends ClassVisitor {
    Net(ClassVisitor next) {
      super(Opcodes.ASM9, next);
    }

    @Override
    public MethodVisitor visitMethod(
        int access, String name, String descriptor, String signature, String[] exceptions) {
      MethodVisitor method = super.visitMethod(access, name, descriptor, signature, exceptions);
      return name.equals("bind") && descriptor.equals(BIND) ? new Bind(method) : method;
    }
  }

  /** Starts the method with {@code if (address.isAnyLocalAddress()) address = loopback;}. */
  private final class Bind extends MethodVisitor {
    Bind(MethodVisitor next) {
      super(Opcodes.ASM9, next);
    }

    @Override
    public void visitCode() {
      super.visitCode();
      Label body = new Label();
      visitVarInsn(Opcodes.ALOAD, ADDRESS_ARGUMENT);
      visitMethodInsn(Opcodes.INVOKEVIRTUAL, ADDRESS, "isAnyLocalAddress", "()Z", false);
      visitJumpInsn(Opcodes.IFEQ, body);
      String node = System.getenv().getOrDefault("NM_HOST", "");
      visitLdcInsn(node.matches("127[.0-9]+") ? node : "127.0.0.1");
      visitMethodInsn(
          Opcodes.INVOKESTATIC,
          ADDRESS,
          "getByName",
          "(Ljava/lang/String;)L" + ADDRESS + ";",
          false);
      visitVarInsn(Opcodes.ASTORE, ADDRESS_ARGUMENT);
      visitLabel(body);
      visitFrame(Opcodes.F_SAME, 0, null, 0, null);
      patched = true;
    }
  }
}
