package io.ferrodoop.cluster;

import java.net.URI;
import org.apache.hadoop.fs.RawLocalFileSystem;

/** The local disk as {@code store:///}, for testing the committers of stores other than S3. */
public final class LocalStore extends RawLocalFileSystem {
  @Override
  public URI getUri() {
    return URI.create("store:///");
  }

  @Override
  public String getScheme() {
    return "store";
  }
}
