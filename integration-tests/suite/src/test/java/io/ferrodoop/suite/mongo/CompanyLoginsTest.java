package io.ferrodoop.suite.mongo;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import io.ferrodoop.suite.support.Run;
import io.ferrodoop.suite.support.TcpProxy;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.apache.hadoop.security.alias.CredentialProvider;
import org.apache.hadoop.security.alias.CredentialProviderFactory;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.RawBsonDocument;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** LDAP and AWS logins. Only MongoDB Enterprise and Atlas check those, so a proxy does here. */
class CompanyLoginsTest extends Standalone {
  private static final String SECRET = "m4rker/s3cret";
  private static final String STS = "sts.eu-west-1.amazonaws.com";
  private static final BsonDocument REFUSED =
      BsonDocument.parse("{ok: 0, code: 18, errmsg: 'Authentication failed.'}");

  @TempDir Path folder;
  private final List<String> logins = new CopyOnWriteArrayList<>();

  @BeforeEach
  void fill() {
    collection.insertMany(Ids.mixed(50, 0));
  }

  private static BsonDocument step(boolean done, byte[] payload) {
    return BsonDocument.parse("{ok: 1, conversationId: 1, done: " + done + "}")
        .append("payload", new BsonBinary(payload));
  }

  private Read withStoredSecret(TcpProxy proxy, String user, String options, String secret)
      throws IOException {
    String key = CredentialProviderFactory.CREDENTIAL_PROVIDER_PATH;
    String provider = "localjceks://file" + folder.resolve(UUID.randomUUID() + ".jceks");
    Read read =
        new Read(
            uri("c").replace(server.host, user + "@" + proxy.host()) + "?" + options,
            key,
            provider);
    CredentialProvider store =
        CredentialProviderFactory.getProviders(read.job.getConfiguration()).getFirst();
    store.createCredentialEntry("mongo.input.password", secret.toCharArray());
    store.flush();
    return read;
  }

  private BsonDocument ldap(BsonDocument command) {
    if (!command.containsKey("saslStart")) {
      return null;
    }
    String sent = new String(command.getBinary("payload").getData(), UTF_8);
    logins.add(
        command.getString("$db").getValue() + " " + command.getString("mechanism").getValue());
    return sent.equals("\0carol\0" + SECRET) ? step(true, new byte[0]) : REFUSED;
  }

  @Test
  void ldapTakesItsPasswordFromTheProvider() throws Exception {
    String options = "authMechanism=PLAIN&authSource=$external";
    try (TcpProxy proxy = WireProxy.of(server, this::ldap)) {
      withStoredSecret(proxy, "carol", options, SECRET).run().gives(collection);
      assertThat(logins).containsOnly("$external PLAIN");
      assertThatThrownBy(withStoredSecret(proxy, "carol", options, "wr0ng")::run)
          .hasMessageContaining("Authentication failed")
          .hasMessageNotContaining("wr0ng");
      assertThatThrownBy(new Read("mongodb://carol@" + proxy.host() + "/a.b?" + options)::run)
          .hasMessageContaining("has a user but no password");
    }
  }

  private static byte[] hmac(byte[] key, String text) throws GeneralSecurityException {
    Mac mac = Mac.getInstance("HmacSHA256");
    mac.init(new SecretKeySpec(key, "HmacSHA256"));
    return mac.doFinal(text.getBytes(UTF_8));
  }

  private static String sha256(String text) throws GeneralSecurityException {
    return HexFormat.of()
        .formatHex(MessageDigest.getInstance("SHA-256").digest(text.getBytes(UTF_8)));
  }

  /** The Signature Version 4 that STS would expect for the server's GetCallerIdentity request. */
  private static String signature(BsonDocument sent, byte[] nonce) throws GeneralSecurityException {
    String body = "Action=GetCallerIdentity&Version=2011-06-15";
    String time = sent.getString("d").getValue();
    Map<String, String> headers = new TreeMap<>();
    headers.put("content-length", "" + body.length());
    headers.put("content-type", "application/x-www-form-urlencoded");
    headers.put("host", STS);
    headers.put("x-amz-date", time);
    headers.put("x-mongodb-gs2-cb-flag", "n");
    headers.put("x-mongodb-server-nonce", Base64.getEncoder().encodeToString(nonce));
    if (sent.containsKey("t")) {
      headers.put("x-amz-security-token", sent.getString("t").getValue());
    }
    StringBuilder request = new StringBuilder("POST\n/\n\n");
    headers.forEach((name, value) -> request.append(name + ":" + value + "\n"));
    request.append("\n" + String.join(";", headers.keySet()) + "\n" + sha256(body));
    List<String> scope = List.of(time.substring(0, 8), "eu-west-1", "sts", "aws4_request");
    byte[] key = ("AWS4" + SECRET).getBytes(UTF_8);
    for (String part : scope) {
      key = hmac(key, part);
    }
    String signed =
        String.join(
            "\n", "AWS4-HMAC-SHA256", time, String.join("/", scope), sha256(request.toString()));
    return HexFormat.of().formatHex(hmac(key, signed));
  }

  private final List<byte[]> nonces = new CopyOnWriteArrayList<>();

  private BsonDocument aws(BsonDocument command) {
    if (!command.getFirstKey().startsWith("sasl")) {
      return null;
    }
    BsonDocument sent = new RawBsonDocument(command.getBinary("payload").getData());
    if (command.containsKey("saslStart")) {
      byte[] nonce = Arrays.copyOf(sent.getBinary("r").getData(), 64);
      nonces.add(nonce);
      BsonDocument challenge = new BsonDocument("s", new BsonBinary(nonce));
      return step(false, WireProxy.bytes(challenge.append("h", new BsonString(STS))));
    }
    String header = sent.getString("a").getValue();
    try {
      for (byte[] nonce : nonces) {
        if (header.endsWith("Signature=" + signature(sent, nonce))) {
          logins.add(header.replaceAll(".*Credential=(\\w+)/.*", "$1"));
          return step(true, new byte[0]);
        }
      }
    } catch (GeneralSecurityException e) {
      throw new AssertionError(e);
    }
    return REFUSED;
  }

  @Test
  void awsTakesItsSecretKeyFromTheProvider() throws Exception {
    String options = "authMechanism=MONGODB-AWS";
    try (TcpProxy proxy = WireProxy.of(server, this::aws)) {
      withStoredSecret(proxy, "STORED", options, SECRET).run().gives(collection);
      assertThat(logins).containsOnly("STORED");
      assertThatThrownBy(withStoredSecret(proxy, "STORED", options, "wr0ng")::run)
          .hasMessageContaining("Authentication failed");
    }
  }

  @Test
  void awsTakesTheRoleOfTheInstanceFromItsMetadataService() throws Exception {
    HttpServer metadata =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    String role =
        """
        {"Code": "Success", "AccessKeyId": "ROLE", "SecretAccessKey": "%s", "Token": "session",
         "Expiration": "2099-01-01T00:00:00Z"}\
        """
            .formatted(SECRET);
    metadata.createContext(
        "/",
        exchange -> {
          String answer = exchange.getRequestURI().getPath().endsWith("/node") ? role : "node";
          exchange.getResponseHeaders().add("x-aws-ec2-metadata-token-ttl-seconds", "600");
          exchange.sendResponseHeaders(200, answer.length());
          exchange.getResponseBody().write(answer.getBytes(UTF_8));
          exchange.close();
        });
    metadata.start();
    try (TcpProxy proxy = WireProxy.of(server, this::aws)) {
      // With no other variables, the SDK can find no credentials of this machine's.
      Run.of(
              "env",
              "-i",
              "HOME=" + folder,
              "AWS_EC2_METADATA_SERVICE_ENDPOINT=http://127.0.0.1:"
                  + metadata.getAddress().getPort(),
              "dist/ferrodoop",
              "plan",
              uri("c").replace(server.host, proxy.host()) + "?authMechanism=MONGODB-AWS")
          .succeeds();
      assertThat(logins).containsOnly("ROLE");
    } finally {
      metadata.stop(0);
    }
  }

  @Test
  void kerberosIsRefusedInWords() throws Exception {
    Run.of("dist/ferrodoop", "plan", uri("c") + "?authMechanism=GSSAPI")
        .fails(2, "Kerberos (GSSAPI) logins to MongoDB are not supported");
  }
}
