package weir.lake.support;

import weir.support.TableSpec;

/** The kinds of table that the formats lay out differently. All have the columns of {@link Workload}. */
public enum Layout {
  LOG,
  HASHED_LOG,
  PARTITIONED_LOG,
  KEYED,
  PARTITIONED_KEYED;

  private static final int BUCKETS = 3;

  public boolean isKeyed() {
    return this == KEYED || this == PARTITIONED_KEYED;
  }

  public TableSpec spec() {
    TableSpec table = TableSpec.table("id INT", "part STRING", "note STRING");
    return switch (this) {
      case LOG -> table.buckets(BUCKETS);
      case HASHED_LOG -> table.buckets(BUCKETS, "id");
      case PARTITIONED_LOG -> table.buckets(BUCKETS).partitionedBy("part");
      case KEYED -> table.buckets(BUCKETS).primaryKey("id");
      case PARTITIONED_KEYED -> table.buckets(BUCKETS, "id").primaryKey("id", "part").partitionedBy("part");
    };
  }
}
