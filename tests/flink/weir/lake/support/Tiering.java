package weir.lake.support;

import static org.apache.fluss.metadata.TableChange.set;
import static org.assertj.core.api.Assertions.assertThat;
import static weir.support.Refusals.errorOf;
import static weir.support.Waiting.await;
import static weir.support.Waiting.eventually;

import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletionException;
import org.apache.fluss.client.admin.OffsetSpec;
import org.apache.fluss.metadata.TableBucket;
import org.apache.fluss.rpc.protocol.Errors;
import weir.support.TableSpec;
import weir.support.TestTable;

/** Starts, stops and watches the tiering of a table, as any client can. */
public final class Tiering {
  private static final String FRESHNESS = "1s";

  private Tiering() {}

  public static TableSpec tiered(TableSpec table) {
    return table.option("datalake.enabled", true).option("datalake.freshness", FRESHNESS);
  }

  /** Whether the snapshot that union read takes has all of the log. */
  public static boolean isCaughtUp(TestTable table) {
    Map<TableBucket, Long> tiered = offsets(table);
    return table.buckets().all().stream().allMatch(
        bucket -> tiered.getOrDefault(bucket.id(), 0L) == table.buckets().offset(bucket, new OffsetSpec.LatestSpec()));
  }

  public static void awaitTiered(TestTable table) {
    eventually(() -> assertThat(isCaughtUp(table)).as("%s is tiered", table.path()).isTrue());
  }

  /** Makes each step a commit of its own. */
  public static void tierSteps(int count, Workload workload) {
    for (int i = 0; i < count; i++) {
      workload.step();
      awaitTiered(workload.table());
    }
  }

  /** Waits for the lake to have all that is written, and keeps later rows out of it. */
  public static void hold(TestTable table) {
    awaitTiered(table);
    table.alter(set("table.datalake.freshness", "1h"));
  }

  public static void release(TestTable table) {
    table.alter(set("table.datalake.freshness", FRESHNESS));
  }

  private static Map<TableBucket, Long> offsets(TestTable table) {
    try {
      return await(table.client().admin().getReadableLakeSnapshot(table.path())).getTableBucketsOffset();
    } catch (CompletionException error) {
      if (errorOf(error).equals(Optional.of(Errors.LAKE_SNAPSHOT_NOT_EXIST))) {
        return Map.of();
      }
      throw error;
    }
  }
}
