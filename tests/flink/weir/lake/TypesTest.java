package weir.lake;

import static org.assertj.core.api.Assertions.assertThat;
import static weir.lake.support.Tiering.hold;
import static weir.lake.support.Tiering.tiered;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.fluss.types.DataType;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import weir.lake.support.Format;
import weir.lake.support.LakeTest;
import weir.lake.support.Tiering;
import weir.support.Dice;
import weir.support.Row;
import weir.support.TableSpec;
import weir.support.TestTable;
import weir.support.Types;

class TypesTest extends LakeTest {
  private static final int ROWS = 40;
  /** Iceberg has no nanoseconds. */
  private static final List<String> HELD =
      Types.concat(Types.SCALARS, Types.NESTED, List.of("ARRAY<TIMESTAMP(6)>", "ROW<a ARRAY<STRING>, b ROW<c DATE>>"))
          .stream()
          .filter(type -> FORMAT == Format.PAIMON || !type.contains("(9)") || type.startsWith("BINARY"))
          .toList();

  private final Dice dice = new Dice();

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void theLakeHasEveryTypeAsItWasWritten(boolean keyed) {
    TestTable table = create(keyed, HELD);
    List<Row> rows = write(table, 0);
    Tiering.awaitTiered(table);
    assertSameByColumn(table, readLake(table), rows.stream().map(TypesTest::asStored).toList());
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void theUnionHasEveryTypeThatTheConnectorCanRead(boolean keyed) {
    TestTable table = create(keyed, HELD.stream().filter(TypesTest::isReadByUnion).toList());
    List<Row> rows = new ArrayList<>(write(table, 0));
    hold(table);
    rows.addAll(write(table, ROWS));
    if (hasBatchUnion(table)) {
      assertSameByColumn(table, readUnion(table), rows);
    }
    awaitRows(followUnion(table), rows);
  }

  static Stream<String> keyTypes() {
    Stream<String> both = Stream.of("BIGINT", "STRING", "BYTES", "DECIMAL(38, 10)", "DATE", "TIMESTAMP(6)");
    return FORMAT == Format.PAIMON ? Stream.concat(both, Stream.of("TINYINT", "DECIMAL(5, 2)", "TIMESTAMP_LTZ(3)"))
                                   : both;
  }

  /** The connector merges a bucket's files with its changelog, so both must agree on each key's bucket and order. */
  @ParameterizedTest
  @MethodSource("keyTypes")
  void aKeyThatIsUpdatedInTheLakeAndInTheLogGivesOneRow(String type) {
    TestTable table = client.create(tiered(TableSpec.keyed("k " + type, "version INT").buckets(3)));
    DataType keyType = table.type().getTypeAt(0);
    List<Row> rows = new ArrayList<>(
        dice.several(ROWS, () -> dice.key(keyType)).stream().distinct().map(key -> Row.row(key, 0)).toList());
    table.upsert(rows);
    Tiering.awaitTiered(table);
    update(table, rows, 2);
    hold(table);
    update(table, rows, 3);
    if (hasBatchUnion(table)) {
      assertSame(readUnion(table), rows);
    } else {
      awaitRows(followUnion(table), rows);
    }
  }

  /**
   * Flink's TIME has no fractions, and the connector refuses a table whose TIME does. From Iceberg, it gives any TIME
   * wrong, and fails on a ROW inside an array or a map.
   */
  private static boolean isReadByUnion(String type) {
    return !type.matches(FORMAT == Format.PAIMON ? ".*TIME\\([1-9].*" : ".*TIME\\(.*|(ARRAY|MAP)<.*ROW<.*");
  }

  /** Iceberg has no integer of under 32 bits. */
  private static Row asStored(Row row) {
    return new Row(row.values()
            .stream()
            .map(value
                -> FORMAT == Format.ICEBERG && (value instanceof Byte || value instanceof Short)
                    ? (Object) ((Number) value).intValue()
                    : value)
            .toList());
  }

  private TestTable create(boolean keyed, List<String> types) {
    TableSpec spec = keyed ? TableSpec.keyed("id INT") : TableSpec.table("id INT");
    return client.create(tiered(spec.columnsOf(types).buckets(2)));
  }

  private List<Row> write(TestTable table, int firstId) {
    List<Row> rows =
        IntStream.range(firstId, firstId + ROWS).mapToObj(id -> dice.row(table.type()).with(0, id)).toList();
    write(table, rows.toArray(Row[] ::new));
    return rows;
  }

  /** Gives every nth row that version. */
  private static void update(TestTable table, List<Row> rows, int nth) {
    List<Row> updates = new ArrayList<>();
    for (int i = 0; i < rows.size(); i += nth) {
      rows.set(i, rows.get(i).with(1, nth));
      updates.add(rows.get(i));
    }
    table.upsert(updates);
  }

  /** A failure names each type that is wrong. */
  private static void assertSameByColumn(TestTable table, List<Row> found, List<Row> expected) {
    assertThat(IntStream.range(0, table.type().getFieldCount()))
        .allSatisfy(column
            -> assertThat(found.stream().map(row -> row.project(0, column)))
                .as("%s", table.type().getTypeAt(column))
                .containsExactlyInAnyOrderElementsOf(expected.stream().map(row -> row.project(0, column)).toList()));
  }
}
