package io.ferrodoop.spark;

import java.util.stream.LongStream;
import org.apache.spark.sql.connector.metric.CustomMetric;
import org.apache.spark.sql.connector.metric.CustomSumMetric;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;

/** What a scan shows in Spark's UI. Spark makes these by their class names. */
public final class Metrics {
  static final String MALFORMED = "malformed";
  static final String NATIVE_PEAK = "nativePeak";

  private Metrics() {}

  record Value(String name, long value) implements CustomTaskMetric {}

  /** The documents that a lenient mode has dropped, or has given a null. */
  public static final class Malformed extends CustomSumMetric {
    /** For Spark. */
    public Malformed() {}

    @Override
    public String name() {
      return MALFORMED;
    }

    @Override
    public String description() {
      return "malformed documents";
    }
  }

  /** The most native memory that any executor has had in use. */
  public static final class NativePeak implements CustomMetric {
    /** For Spark. */
    public NativePeak() {}

    @Override
    public String name() {
      return NATIVE_PEAK;
    }

    @Override
    public String description() {
      return "peak native bytes of an executor";
    }

    @Override
    public String aggregateTaskMetrics(long[] peaks) {
      return Long.toString(LongStream.of(peaks).max().orElse(0));
    }
  }
}
