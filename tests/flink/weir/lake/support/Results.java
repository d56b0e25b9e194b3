package weir.lake.support;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.flink.types.RowKind;
import weir.flink.support.Query;
import weir.support.Bytes;
import weir.support.Row;

/** What a query has returned, in the plain values that tests write. */
public final class Results {
  private Results() {}

  /** Waits for the query to end. */
  public static List<Row> all(Query query) {
    query.rest();
    return soFar(query);
  }

  /** The rows that its changes leave. Each retraction must be of a row that is there. */
  public static List<Row> soFar(Query query) {
    List<Row> rows = new ArrayList<>();
    for (org.apache.flink.types.Row change : query.soFar()) {
      Row row = (Row) plain(change);
      if (change.getKind() == RowKind.INSERT || change.getKind() == RowKind.UPDATE_AFTER) {
        rows.add(row);
      } else if (!rows.remove(row)) {
        throw new IllegalStateException(change + " retracts a row that the query has not returned");
      }
    }
    return rows;
  }

  private static Object plain(Object value) {
    if (value instanceof org.apache.flink.types.Row row) {
      return new Row(IntStream.range(0, row.getArity()).mapToObj(i -> plain(row.getField(i))).toList());
    }
    if (value instanceof Object[] array) {
      return Arrays.stream(array).map(Results::plain).toList();
    }
    if (value instanceof Map<?, ?> map) {
      Map<Object, Object> entries = new HashMap<>();
      map.forEach((key, entry) -> entries.put(plain(key), plain(entry)));
      return entries;
    }
    return value instanceof byte[] bytes ? new Bytes(bytes) : value;
  }
}
