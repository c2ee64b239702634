package io.ferrodoop.suite.support;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;

/** Passes connections on to a server on loopback, and lets a test see or change the requests. */
public final class TcpProxy implements AutoCloseable {
  /** Serves one connection's requests. The server's replies reach the client by themselves. */
  public interface Requests {
    void pass(InputStream client, OutputStream server, OutputStream reply) throws Exception;
  }

  private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());

  public TcpProxy(int serverPort, Requests requests) throws IOException {
    inBackground(() -> {
      while (true) {
        Socket client = listener.accept();
        inBackground(() -> serve(client, serverPort, requests));
      }
    });
  }

  private static Void serve(Socket client, int port, Requests requests) throws Exception {
    try (client;
        Socket server = new Socket(InetAddress.getLoopbackAddress(), port)) {
      client.setTcpNoDelay(true);
      server.setTcpNoDelay(true);
      inBackground(() -> {
        try (client) {
          return server.getInputStream().transferTo(client.getOutputStream());
        }
      });
      requests.pass(client.getInputStream(), server.getOutputStream(), client.getOutputStream());
    }
    return null;
  }

  /** A failure closes the connection, and the test learns of it from its client. */
  private static void inBackground(Callable<?> work) {
    Thread.ofPlatform().daemon().start(new FutureTask<>(work));
  }

  public String host() {
    return "127.0.0.1:" + listener.getLocalPort();
  }

  @Override
  public void close() throws IOException {
    listener.close();
  }
}
