package weir.lake;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static weir.lake.support.Tiering.awaitTiered;
import static weir.lake.support.Tiering.hold;
import static weir.lake.support.Tiering.tierSteps;
import static weir.lake.support.Tiering.tiered;
import static weir.support.Row.row;
import static weir.support.TableSpec.keyed;
import static weir.support.TableSpec.table;

import java.time.LocalTime;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import weir.lake.support.LakeTest;
import weir.lake.support.Layout;
import weir.lake.support.Tiering;
import weir.lake.support.Workload;
import weir.support.Row;
import weir.support.TableSpec;
import weir.support.TestTable;

/** The faults of the connector's union read that docs/flink.md warns of. The lake itself is right in each. */
class MisreadTest extends LakeTest {
  @Test
  @Tag("iceberg")
  void aBatchReadOfAKeyedTableFailsIfABucketHasTwoFilesOrAChangeThatIsNotTiered() {
    Workload workload = workload(Layout.KEYED.spec());
    tierSteps(2, workload);
    hold(workload.table());
    assertSame(readLake(workload.table()), workload.rows());
    assertThatThrownBy(() -> readUnion(workload.table())).hasStackTraceContaining("\"comparator\" is null");
    workload.step();
    assertThatThrownBy(() -> readUnion(workload.table())).hasStackTraceContaining("sorted view");
  }

  @Test
  @Tag("iceberg")
  void aTimeComesBackWrong() {
    Row noon = row(LocalTime.of(12, 0, 1));
    TestTable table = tieredWith(table("t TIME"), noon);
    assertThat(read("SELECT t = TIME '12:00:01' FROM " + table.path().getTableName())).containsExactly(row(false));
  }

  @Test
  @Tag("iceberg")
  void aRowInsideAnArrayFailsTheQuery() {
    TestTable table = tieredWith(table("items ARRAY<ROW<n INT>>"), row(List.of(row(1))));
    assertThatThrownBy(() -> readUnion(table)).hasStackTraceContaining("IcebergArrayAsFlussArray.getRow");
  }

  @Test
  @Tag("paimon")
  void aPartitionKeyThatIsNotAStringGivesEachTieredRowTwice() {
    TestTable table = tieredWith(table("shop INT", "item STRING").partitionedBy("shop"), row(7, "kettle"));
    assertThat(readUnion(table)).containsExactly(row(7, "kettle"), row(7, "kettle"));
  }

  @Test
  @Tag("paimon")
  void aStreamMissesTheRowsAfterASplitWhoseRowsAreAllDeleted() {
    TableSpec spec = keyed("id INT").buckets(1).customProperty("paimon.source.split.target-size", "1b");
    TestTable table = client.create(tiered(spec));
    emptyEveryOtherFile(table, Tiering::awaitTiered);
    assertThat(followPastEmptiedFiles(table)).isSubsetOf(ODD_KEYS).hasSizeLessThan(ODD_KEYS.size());
  }

  private TestTable tieredWith(TableSpec spec, Row row) {
    TestTable table = client.create(tiered(spec));
    table.append(row);
    awaitTiered(table);
    assertThat(readLake(table)).containsExactly(row);
    return table;
  }
}
