package io.ferrodoop.sort;

import io.ferrodoop.internal.PrefixGroups;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.apache.hadoop.conf.Configurable;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Partitioner;

/**
 * Sends phones to reducers by their first three digits: 130-139, 150-159, 180-189, and the rest.
 * The setting {@code ferrodoop.flow.prefixes} names other groups. With fewer reducers than groups,
 * group {@code g} goes to reducer {@code g % reducers}.
 *
 * @param <V> any value
 */
public final class PrefixPartitioner<V> extends Partitioner<Text, V> implements Configurable {
  private Configuration conf = new Configuration(false);
  private PrefixGroups groups;

  /** Returns the reducer of the phone's group. A leading {@code +} is ignored. */
  @Override
  public int getPartition(Text phone, V value, int reducers) {
    try {
      if (groups == null) {
        groups = new PrefixGroups(conf);
      }
      return groups.of(phone, reducers);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void setConf(Configuration conf) {
    this.conf = conf;
    groups = null;
  }

  @Override
  public Configuration getConf() {
    return conf;
  }
}
