package weir.flink;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import weir.flink.support.Commands;
import weir.flink.support.FlinkTest;

/** A table is the same to Flink whether Flink or `weir sql` made it. */
class SameTableTest extends FlinkTest {
  private void runInWeir(String statement) {
    Commands.run(client.server(), "sql", "--database", client.database(), "--execute", statement);
  }

  private List<Object> takeTable() {
    var stored = client.open(client.path("t")).info().toTableDescriptor();
    // Flink 1.20 lists the options in no order.
    var shown = Stream.of(streaming.rows("SHOW CREATE TABLE t").get(0).split(",?\n")).sorted().toList();
    List<Object> seen = List.of(
        stored.getSchema(), stored.getTableDistribution(), stored.getProperties(), shown, streaming.rows("DESCRIBE t"));
    streaming.run("DROP TABLE t");
    return seen;
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"(id INT, name STRING NOT NULL) WITH ('bucket.key' = 'id', 'bucket.num' = '2')",
          "(a BOOLEAN, b TINYINT, c SMALLINT, d INTEGER, e BIGINT, f FLOAT, g DOUBLE, h DECIMAL, i NUMERIC(9, 2))",
          "(a CHAR(3), b STRING, c BINARY(2), d BYTES, e DATE, f TIME, g TIMESTAMP, h TIMESTAMP_LTZ(3))",
          "(a ARRAY<INT NOT NULL>, b MAP<STRING, ARRAY<DATE>>, c ROW<x INT, `y z` ROW<s STRING>>)",
          "(shop STRING, id BIGINT COMMENT 'from the till', region STRING, PRIMARY KEY (shop, id, region) NOT ENFORCED)"
              + " COMMENT 'orders' PARTITIONED BY (region)"
              + " WITH ('bucket.num' = '3', 'bucket.key' = 'shop', 'table.log.ttl' = '2d', 'owner' = 'ada')",
          "(name STRING PRIMARY KEY NOT ENFORCED, n BIGINT) WITH ('auto-increment.fields' = 'n')",
          "(id INT PRIMARY KEY NOT ENFORCED, total BIGINT, tags STRING) WITH ('table.merge-engine' = 'aggregation',"
              + " 'fields.total.agg' = 'sum', 'fields.tags.agg' = 'listagg', 'fields.tags.listagg.delimiter' = ';')"})
  void bothStoreTheSameDefinition(String definition) {
    streaming.run("CREATE TABLE t " + definition);
    List<Object> byFlink = takeTable();
    runInWeir("CREATE TABLE t " + definition);
    assertThat(takeTable()).isEqualTo(byFlink);
  }

  @Test
  void flinkEvaluatesTheComputedColumnAndTheWatermark() {
    runInWeir("""
        CREATE TABLE t (price INT, doubled AS price * 2, sold TIMESTAMP(3),
          WATERMARK FOR sold AS sold - INTERVAL '5' SECOND);
        INSERT INTO t VALUES (4, '2026-01-01 12:00:00'), (5, '2026-01-01 12:05:00')""");
    var windows =
        streaming.query("SELECT SUM(doubled) FROM TABLE(TUMBLE(TABLE t, DESCRIPTOR(sold), INTERVAL '1' MINUTE))"
            + " GROUP BY window_start, window_end");
    windows.expect("+I[8]");
  }
}
