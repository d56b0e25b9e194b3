package weir.lake.support;

import java.util.Locale;
import java.util.Map;

/** A lake format. A JVM has the jars of one, as a Flink cluster would. */
public enum Format {
  PAIMON(Map.of("metastore", "filesystem"), "'continuous.discovery-interval' = '200ms'"),
  ICEBERG(Map.of("type", "hadoop"),
      "'streaming' = 'true', 'monitor-interval' = '200ms', 'starting-strategy' = 'TABLE_SCAN_THEN_INCREMENTAL'");

  public static final Format UNDER_TEST = valueOf(System.getProperty("weir.lake.format").toUpperCase(Locale.ROOT));

  /** The settings of a catalog in a folder, but for the folder. */
  public final Map<String, String> catalog;
  /** The options with which the format's own connector follows a table's commits. */
  public final String following;

  Format(Map<String, String> catalog, String following) {
    this.catalog = catalog;
    this.following = following;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
