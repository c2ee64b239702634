package io.ferrodoop.suite.mongo;

import io.ferrodoop.suite.support.TcpProxy;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.function.Function;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;
import org.bson.codecs.BsonDocumentCodec;

/** Makes a mongod stand in for another kind of server, by changing or answering its commands. */
final class WireProxy {
  private static final int OP_MSG = 2013;

  /** A message's header, its flags, and the kind of its first section. */
  private static final int BEFORE_COMMAND = 21;

  private WireProxy() {}

  /** The handler may change a command and return null, or else return the reply. */
  static TcpProxy of(Deployment.Server mongod, Function<BsonDocument, BsonDocument> handler)
      throws IOException {
    return new TcpProxy(
        mongod.port,
        (client, server, reply) -> {
          while (true) {
            int length = Integer.reverseBytes(new DataInputStream(client).readInt());
            byte[] bytes = new byte[length];
            ByteBuffer message =
                littleEndian(bytes).putInt(length).put(client.readNBytes(length - 4));
            if (message.getInt(12) != OP_MSG
                || message.getInt(BEFORE_COMMAND) != length - BEFORE_COMMAND) {
              server.write(bytes);
              continue;
            }
            BsonDocument command =
                new RawBsonDocument(bytes, BEFORE_COMMAND, length - BEFORE_COMMAND)
                    .decode(new BsonDocumentCodec());
            BsonDocument answer = handler.apply(command);
            if (answer == null) {
              server.write(message(message.getInt(4), 0, message.getInt(16), command));
            } else {
              reply.write(message(0, message.getInt(4), 0, answer));
            }
          }
        });
  }

  private static ByteBuffer littleEndian(byte[] bytes) {
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  static byte[] bytes(BsonDocument document) {
    var encoded = new RawBsonDocument(document, new BsonDocumentCodec()).getByteBuffer();
    return Arrays.copyOf(encoded.array(), encoded.remaining());
  }

  private static byte[] message(int id, int answers, int flags, BsonDocument document) {
    byte[] body = bytes(document);
    byte[] message = new byte[BEFORE_COMMAND + body.length];
    ByteBuffer header = littleEndian(message).putInt(message.length).putInt(id).putInt(answers);
    header.putInt(OP_MSG).putInt(flags).put((byte) 0).put(body);
    return message;
  }
}
