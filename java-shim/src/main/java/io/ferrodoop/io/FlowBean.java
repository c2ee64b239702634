package io.ferrodoop.io;

import io.ferrodoop.internal.RecordType;

/**
 * Upstream bytes, downstream bytes and their total. Beans order by total and then by upstream, each
 * largest first. Setting up or down sets the total, and throws if that overflows.
 */
public final class FlowBean extends SchemaWritable<FlowBean> {
  private static final Schema<FlowBean> SCHEMA =
      new Schema<>(FlowBean.class, RecordType.builtIn("flow"));
  private static final int UP = 0;

  /** Makes a bean of zeros. */
  public FlowBean() {
    super(SCHEMA);
  }

  /** Makes a bean whose total is the sum of these two counts. */
  public FlowBean(long up, long down) {
    this();
    set(up, down);
  }

  /** Sets both counts, and makes the total their sum. */
  public void set(long up, long down) {
    adopt(recordType().withNumbers(bytes(), UP, up, down));
  }

  /** Returns the bytes that were sent upstream. */
  public long getUpFlow() {
    return getLong("up");
  }

  /** Sets the upstream bytes, and makes the total up plus down. */
  public void setUpFlow(long up) {
    setLong("up", up);
  }

  /** Returns the bytes that were received. */
  public long getDownFlow() {
    return getLong("down");
  }

  /** Sets the downstream bytes, and makes the total up plus down. */
  public void setDownFlow(long down) {
    setLong("down", down);
  }

  /** Returns up plus down, unless {@link #setFlowSum} has set another total. */
  public long getFlowSum() {
    return getLong("total");
  }

  /** Sets the total alone. It holds until up or down is set again. */
  public void setFlowSum(long total) {
    setLong("total", total);
  }
}
