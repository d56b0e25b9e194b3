package weir.lake;

import static org.apache.fluss.metadata.TableChange.set;
import static org.assertj.core.api.Assertions.assertThat;
import static weir.lake.support.Tiering.tierSteps;
import static weir.support.Waiting.eventually;

import java.util.List;
import org.apache.fluss.client.admin.OffsetSpec;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import weir.lake.support.Format;
import weir.lake.support.LakeTest;
import weir.lake.support.Layout;
import weir.lake.support.Workload;
import weir.support.Buckets;
import weir.support.Row;

/** Reads of rows that are no longer where they were first written. */
class HistoryTest extends LakeTest {
  private static final int STEPS_BETWEEN_LOOKS = 8;
  private static final int MOST_STEPS = 80;

  HistoryTest() {
    super("log.retention.check-interval=200ms", "remote.log.task-interval-duration=200ms",
        "auto-partition.check.interval=200ms");
  }

  @ParameterizedTest
  @EnumSource(names = {"LOG", "HASHED_LOG", "PARTITIONED_LOG"})
  void rowsOutliveTheirLog(Layout layout) {
    Workload workload = workload(layout.spec().option("log.ttl", "100ms"));
    tierSteps(3, workload);
    Buckets buckets = workload.table().buckets();
    eventually(()
                   -> assertThat(buckets.offsets(new OffsetSpec.EarliestSpec()))
                       .isEqualTo(buckets.offsets(new OffsetSpec.LatestSpec())));
    // The step that this leaves in the log is past its time too, and must be kept for the lake.
    assertEveryReadIsRight(workload);
  }

  @ParameterizedTest
  @EnumSource(names = {"PARTITIONED_LOG", "PARTITIONED_KEYED"})
  void rowsOutliveTheirPartition(Layout layout) {
    Workload workload = workload(layout.spec()
            .option("auto-partition.enabled", true)
            .option("auto-partition.num-precreate", 0) // The connector's batch read never ends on an empty partition.
            .option("auto-partition.time-unit", "YEAR")
            .option("auto-partition.time-zone", "UTC"));
    tierSteps(2, workload);
    // The partition must wait for this step to be tiered.
    workload.step();
    workload.table().alter(set("table.auto-partition.num-retention", "2"));
    eventually(() -> assertThat(workload.table().partitions()).doesNotContain(Workload.PARTS.get(0)));
    assertEveryReadIsRight(workload, () -> workload.step(Workload.PARTS.subList(1, Workload.PARTS.size())));
  }

  @ParameterizedTest
  @EnumSource
  void compactionChangesNoRow(Layout layout) {
    Workload workload = workload(layout.spec().option("datalake.auto-compaction", true));
    do {
      assertThat(workload.steps()).as("steps without a compaction").isLessThan(MOST_STEPS);
      tierSteps(STEPS_BETWEEN_LOOKS, workload);
    } while (compactions(workload).isEmpty());
    assertEveryReadIsRight(workload);
  }

  private List<Row> compactions(Workload workload) {
    String condition = FORMAT == Format.PAIMON ? "commit_kind = 'COMPACT'" : "operation = 'replace'";
    return read("SELECT snapshot_id FROM `" + workload.name() + "$lake$snapshots` WHERE " + condition);
  }
}
