package weir.lake.support;

import static org.assertj.core.api.Assertions.assertThat;
import static weir.support.Waiting.await;

import java.time.Duration;
import java.time.Year;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import weir.support.Dice;
import weir.support.KeyedWriter.Write;
import weir.support.Row;
import weir.support.TestTable;

/**
 * Writes to a table of a {@link Layout} in steps, and remembers what the table held after each. A step appends rows
 * with new ids, or inserts, updates and deletes some of a fixed set of ids. No two rows that are written are equal.
 */
public final class Workload {
  /** The values of "part", oldest first. They are years, so that they can expire. */
  public static final List<String> PARTS =
      IntStream.of(3, 1, 0).mapToObj(age -> Year.now(ZoneOffset.UTC).minusYears(age).toString()).toList();

  private static final int ROWS_IN_STEP = 30;
  private static final List<Integer> KEYS = IntStream.range(0, 90).boxed().toList();
  private static final Duration FIRST_PAUSE = Duration.ofMillis(250);

  private final Dice dice = new Dice();
  /** By id. The last one may not be acknowledged yet. */
  private final List<Map<Integer, Row>> states = new CopyOnWriteArrayList<>(List.of(Map.of()));
  private volatile int steps;
  private TestTable table;

  public Workload(TestTable table) {
    this.table = table;
    if (table.info().isPartitioned()) {
      PARTS.stream().filter(part -> !table.partitions().contains(part)).forEach(table::createPartition);
    }
  }

  public TestTable table() {
    return table;
  }

  public String name() {
    return table.path().getTableName();
  }

  /** How many steps are acknowledged. */
  public int steps() {
    return steps;
  }

  public Collection<Row> rows() {
    return states.get(steps).values().stream().map(this::widened).toList();
  }

  /** Later steps fill it. */
  public void addColumn(String name) {
    table = table.addColumn(name, "STRING");
  }

  public void step() {
    step(PARTS);
  }

  /** Leaves the other parts alone. */
  public void step(List<String> parts) {
    boolean keyed = table.info().hasPrimaryKey();
    Map<Integer, Row> state = new HashMap<>(states.get(steps));
    List<Write> writes = new ArrayList<>();
    for (int id : keyed ? dice.shuffled(KEYS).subList(0, ROWS_IN_STEP) : newIds()) {
      Row row = newRow(id);
      if (parts.contains(row.get(1))) {
        boolean isDelete = state.containsKey(id) && dice.oneIn(3);
        writes.add(new Write(isDelete, row));
        state.compute(id, (key, old) -> isDelete ? null : row);
      }
    }
    states.add(state);
    if (keyed) {
      table.writer().apply(writes);
    } else {
      table.append(writes.stream().map(Write::row).toList());
    }
    steps = states.size() - 1;
  }

  /**
   * Takes steps on another thread for as long as the action runs. The pauses grow, or on a busy machine the lake would
   * gain files faster than Flink opens them.
   */
  public void during(Runnable action) {
    AtomicBoolean done = new AtomicBoolean();
    CompletableFuture<Void> writer = CompletableFuture.runAsync(() -> {
      for (long pause = FIRST_PAUSE.toNanos(); !done.get(); pause += pause / 16) {
        step();
        LockSupport.parkNanos(pause);
      }
    }, task -> new Thread(task).start());
    try {
      action.run();
    } finally {
      done.set(true);
      await(writer);
    }
  }

  /**
   * For a read that ran beside the writes, in which each bucket may stop at a different step. Each id must be there at
   * most once, and be or be missing as it was at some time since the given step.
   */
  public void assertEachRowIsOfSomeStepSince(int step, List<Row> found) {
    List<Map<Integer, Row>> possible = states.stream().skip(step).toList();
    assertThat(found).extracting(row -> row.get(0)).doesNotHaveDuplicates();
    Map<Integer, Row> byId = new HashMap<>();
    found.forEach(row -> byId.put((Integer) row.get(0), row));
    Set<Integer> ids = new HashSet<>(byId.keySet());
    ids.addAll(possible.get(0).keySet());
    for (int id : ids) {
      assertThat(possible.stream().map(state -> state.get(id)).toList()).as("id %d", id).contains(byId.get(id));
    }
  }

  private List<Integer> newIds() {
    return IntStream.range(steps * ROWS_IN_STEP, (steps + 1) * ROWS_IN_STEP).boxed().toList();
  }

  private Row newRow(int id) {
    List<Object> values = new ArrayList<>(List.of(id, PARTS.get(id % PARTS.size())));
    table.type().getFieldNames().stream().skip(2).forEach(column -> values.add(column + " of step " + steps));
    return new Row(values);
  }

  private Row widened(Row row) {
    List<Object> values = new ArrayList<>(row.values());
    while (values.size() < table.type().getFieldCount()) {
      values.add(null);
    }
    return new Row(values);
  }
}
