package weir.lake;

import static org.assertj.core.api.Assertions.assertThat;
import static weir.lake.support.Tiering.hold;
import static weir.lake.support.Tiering.tierSteps;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import weir.flink.support.Query;
import weir.lake.support.Format;
import weir.lake.support.LakeTest;
import weir.lake.support.Layout;
import weir.lake.support.Tiering;
import weir.lake.support.Workload;
import weir.support.Row;
import weir.support.TableSpec;
import weir.support.TestTable;
import weir.support.Waiting;

class UnionReadTest extends LakeTest {
  @ParameterizedTest
  @EnumSource
  void theLakeHasWhatIsTieredAndTheUnionHasTheRestToo(Layout layout) {
    Workload workload = workload(layout.spec());
    tierSteps(3, workload);
    assertEveryReadIsRight(workload);
  }

  @ParameterizedTest
  @EnumSource
  void batchReadsBesideWritesAndCommitsMissNoRowAndRepeatNone(Layout layout) {
    Workload workload = workload(layout.spec());
    TestTable table = workload.table();
    tierSteps(2, workload);
    int tiered = workload.steps();
    workload.during(() -> {
      workload.assertEachRowIsOfSomeStepSince(tiered, readLake(table));
      for (int i = 0; i < 2 && hasBatchUnion(table); i++) {
        int written = workload.steps();
        workload.assertEachRowIsOfSomeStepSince(written, readUnionBesideWrites(table));
      }
    });
  }

  @ParameterizedTest
  @EnumSource
  void streamsThatStartBesideWritesAndCommitsGetEachChangeOnce(Layout layout) {
    Workload workload = workload(layout.spec());
    TestTable table = workload.table();
    tierSteps(2, workload);
    List<Query> streams = new ArrayList<>();
    workload.during(() -> {
      streams.add(followUnion(table));
      // Iceberg's connector follows only the commits that do nothing but append.
      if (FORMAT == Format.PAIMON || !layout.isKeyed()) {
        streams.add(followLake(table));
      }
      Waiting.eventually(() -> assertThat(streams).allMatch(Query::ready));
    });
    tierSteps(2, workload);
    streams.forEach(stream -> awaitRows(stream, workload.rows()));
  }

  @ParameterizedTest
  @EnumSource(names = {"HASHED_LOG", "PARTITIONED_LOG", "KEYED", "PARTITIONED_KEYED"})
  void filesThatAreSkippedByTheirStatisticsOrBucketHoldNoRowThatMatches(Layout layout) {
    Workload workload = workload(layout.spec());
    tierSteps(3, workload);
    hold(workload.table());
    String part = Workload.PARTS.get(1);
    String lake = "`" + workload.name() + "$lake`";
    assertFinds(workload, lake, "id BETWEEN 29 AND 60", row -> id(row) >= 29 && id(row) <= 60);
    assertFinds(workload, lake, "id IN (4, 31, 32, 47, 89)", row -> List.of(4, 31, 32, 47, 89).contains(id(row)));
    assertFinds(workload, lake, "note = 'note of step 1'", row -> row.get(2).equals("note of step 1"));
    if (hasBatchUnion(workload.table())) {
      workload.step();
      assertFinds(
          workload, workload.name(), "part = '" + part + "' AND id > 9", row -> row.get(1).equals(part) && id(row) > 9);
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"LOG", "PARTITIONED_KEYED"})
  void rowsFromBeforeAColumnWasAddedHaveNullInIt(Layout layout) {
    Workload workload = workload(layout.spec());
    tierSteps(2, workload);
    workload.addColumn("added");
    assertEveryReadIsRight(workload);
    assertEveryReadIsRight(workload);
  }

  @Test
  void aNewTableCanBeReadBeforeItsFirstRow() {
    Workload workload = workload(Layout.LOG.spec());
    assertThat(readLake(workload.table())).isEmpty();
    List<Query> streams = List.of(followUnion(workload.table()), followLake(workload.table()));
    tierSteps(2, workload);
    streams.forEach(stream -> awaitRows(stream, workload.rows()));
  }

  @Test
  void aStreamGoesOnPastAFileWhoseRowsAreAllDeleted() {
    TestTable table = client.create(Tiering.tiered(TableSpec.keyed("id INT").buckets(1)));
    emptyEveryOtherFile(table, Tiering::awaitTiered);
    assertSame(followPastEmptiedFiles(table), ODD_KEYS);
  }

  @Test
  void theLakeHasEachRowsBucketOffsetAndCommitTime() {
    Workload workload = workload(Layout.LOG.spec());
    tierSteps(3, workload);
    List<Row> expected = new ArrayList<>();
    workload.table().log().byBucket().forEach(
        (bucket, entries)
            -> entries.forEach(entry
                -> expected.add(Row.row(entry.change().row().get(0), Integer.valueOf(bucket), entry.offset(),
                    Instant.ofEpochMilli(entry.timestamp())))));
    assertSame(read("SELECT id, __bucket, __offset, __timestamp FROM `" + workload.name() + "$lake`"), expected);
  }

  /** The connector stays subscribed to a bucket that it has finished, and fails if more comes before the others end. */
  private List<Row> readUnionBesideWrites(TestTable table) {
    for (int attempt = 1;; attempt++) {
      try {
        return readUnion(table);
      } catch (CompletionException error) {
        assertThat(error).hasRootCauseMessage("Have records for a split that was not registered");
        assertThat(attempt).as("attempts").isLessThan(5);
      }
    }
  }

  /** The columns are read out of order. */
  private void assertFinds(Workload workload, String table, String condition, Predicate<Row> matches) {
    List<Row> expected = workload.rows().stream().filter(matches).map(row -> row.project(2, 0)).toList();
    assertThat(expected).isNotEmpty();
    assertSame(read("SELECT note, id FROM " + table + " WHERE " + condition), expected);
  }

  private static int id(Row row) {
    return (Integer) row.get(0);
  }
}
