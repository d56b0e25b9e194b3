package weir.lake.support;

import static org.assertj.core.api.Assertions.assertThat;
import static weir.support.Waiting.eventually;

import java.util.Collection;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import weir.flink.support.FlinkTest;
import weir.flink.support.Launcher;
import weir.flink.support.Query;
import weir.flink.support.Sql;
import weir.support.Row;
import weir.support.TableSpec;
import weir.support.TestTable;

/** Gives each test a server of its own, whose tables have the format under test, and the four ways to read one. */
public abstract class LakeTest extends FlinkTest {
  protected static final List<Row> ODD_KEYS = List.of(Row.row(1), Row.row(3), Row.row(5), Row.row(7), Row.row(9));
  protected static final Format FORMAT = Format.UNDER_TEST;

  protected final Sql batch = batchSession();

  /** Each setting is KEY=VALUE. */
  protected LakeTest(String... settings) {
    super(Launcher.start(
        Stream.concat(Stream.of("datalake.format=" + FORMAT), Stream.of(settings)).toArray(String[] ::new)));
  }

  protected final Workload workload(TableSpec spec) {
    return new Workload(client.create(Tiering.tiered(spec)));
  }

  /** The connector can merge a changelog only into rows that come sorted, which Iceberg's do not. */
  protected static boolean hasBatchUnion(TestTable table) {
    return FORMAT == Format.PAIMON || !table.info().hasPrimaryKey();
  }

  protected final List<Row> read(String query) {
    return Results.all(batch.query(query));
  }

  protected final List<Row> readUnion(TestTable table) {
    return read(select(table, ""));
  }

  protected final List<Row> readLake(TestTable table) {
    return read(select(table, "$lake"));
  }

  protected final Query followUnion(TestTable table) {
    return streaming.query(select(table, ""));
  }

  /** Each option is 'KEY' = 'VALUE', for the format's own connector. */
  protected final Query followLake(TestTable table, String... options) {
    String all = Stream.concat(Stream.of(FORMAT.following), Stream.of(options)).collect(Collectors.joining(", "));
    return streaming.query(select(table, "$lake") + " /*+ OPTIONS(" + all + ") */");
  }

  /** Reads the lake, then takes a step that stays in the log, and reads the two together in each mode that can. */
  protected final void assertEveryReadIsRight(Workload workload, Runnable step) {
    TestTable table = workload.table();
    Tiering.hold(table);
    assertSame(readLake(table), workload.rows());
    step.run();
    if (hasBatchUnion(table)) {
      assertSame(readUnion(table), workload.rows());
    }
    awaitRows(followUnion(table), workload.rows());
    assertThat(Tiering.isCaughtUp(table)).as("the last step was tiered, so no read was a union").isFalse();
    Tiering.release(table);
  }

  protected final void assertEveryReadIsRight(Workload workload) {
    assertEveryReadIsRight(workload, workload::step);
  }

  /**
   * Tiers the keys 1 to 10 of an empty table, and then the deletion of the even ones, in a commit each: the connector
   * reads the files in no order.
   */
  protected static void emptyEveryOtherFile(TestTable table, Consumer<TestTable> awaitTiered) {
    for (int key = 1; key <= 10; key++) {
      table.upsert(Row.row(key));
      awaitTiered.accept(table);
    }
    for (int key = 2; key <= 10; key += 2) {
      table.delete(Row.row(key));
      awaitTiered.accept(table);
    }
  }

  /** The other keys that a streaming union read has returned by the time that it returns key 0, from the log. */
  protected final List<Row> followPastEmptiedFiles(TestTable table) {
    Tiering.hold(table);
    table.upsert(Row.row(0));
    assertSame(readLake(table), ODD_KEYS);
    Query stream = followUnion(table);
    eventually(() -> assertThat(Results.soFar(stream)).contains(Row.row(0)));
    return Results.soFar(stream).stream().filter(row -> !row.equals(Row.row(0))).toList();
  }

  protected static void assertSame(List<Row> found, Collection<Row> expected) {
    assertThat(found).containsExactlyInAnyOrderElementsOf(expected);
  }

  protected static void awaitRows(Query query, Collection<Row> expected) {
    eventually(() -> assertThat(Results.soFar(query)).hasSameSizeAs(expected).containsAll(expected));
  }

  /** The columns are named, since the lake's table has three more. */
  private static String select(TestTable table, String suffix) {
    String columns =
        table.type().getFieldNames().stream().map(name -> "`" + name + "`").collect(Collectors.joining(", "));
    return "SELECT %s FROM `%s%s`".formatted(columns, table.path().getTableName(), suffix);
  }
}
