package io.ferrodoop.cluster;

import java.util.Arrays;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.crypto.key.KeyShell;
import org.apache.hadoop.fs.FsShell;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.tools.CryptoAdmin;
import org.apache.hadoop.hdfs.tools.DFSAdmin;
import org.apache.hadoop.hdfs.tools.ECAdmin;
import org.apache.hadoop.security.alias.CredentialShell;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/**
 * Runs several of Hadoop's commands in one JVM, until one fails. Each argument is a command with
 * spaces between its words, such as {@code crypto -listZones}.
 */
public final class Shell {
  private Shell() {}

  public static void main(String[] lines) throws Exception {
    for (String line : lines) {
      String[] words = line.split(" ", -1);
      Configuration conf = new HdfsConfiguration();
      Tool tool =
          switch (words[0]) {
            case "credential" -> new CredentialShell();
            case "crypto" -> new CryptoAdmin(conf);
            case "dfsadmin" -> new DFSAdmin(conf);
            case "ec" -> new ECAdmin(conf);
            case "fs" -> new FsShell(conf);
            case "key" -> new KeyShell();
            default -> throw new IllegalArgumentException("unknown command: " + line);
          };
      int status = ToolRunner.run(conf, tool, Arrays.copyOfRange(words, 1, words.length));
      if (status != 0) {
        System.exit(status);
      }
    }
  }
}
