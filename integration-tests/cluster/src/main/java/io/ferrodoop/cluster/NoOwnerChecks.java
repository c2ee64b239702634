package io.ferrodoop.cluster;

import java.lang.instrument.ClassFileTransformer;
import java.security.ProtectionDomain;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/**
 * Makes {@code SecureIOUtils} see security as off. With Kerberos it checks the owners of local
 * files through libhadoop, which Maven does not have, and here one account owns them all.
 */
final class NoOwnerChecks implements ClassFileTransformer {
  @Override
  public byte[] transform(
      ClassLoader loader, String name, Class<?> loaded, ProtectionDomain domain, byte[] bytes) {
    if (!"org/apache/hadoop/io/SecureIOUtils".equals(name)) {
      return null;
    }
    ClassWriter writer = new ClassWriter(0);
    ClassVisitor patch =
        new ClassVisitor(Opcodes.ASM9, writer) {
          @Override
          public MethodVisitor visitMethod(
              int access, String method, String descriptor, String signature, String[] thrown) {
            return new Calls(super.visitMethod(access, method, descriptor, signature, thrown));
          }
        };
    new ClassReader(bytes).accept(patch, 0);
    return writer.toByteArray();
  }

  private static final class Calls extends MethodVisitor {
    Calls(MethodVisitor next) {
      super(Opcodes.ASM9, next);
    }

    @Override
    public void visitMethodInsn(
        int opcode, String owner, String name, String descriptor, boolean isInterface) {
      if (name.equals("isSecurityEnabled")) {
        visitInsn(Opcodes.ICONST_0);
      } else {
        super.visitMethodInsn(opcode, owner, name, descriptor, isInterface);
      }
    }
  }
}
