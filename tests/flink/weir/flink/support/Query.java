package weir.flink.support;

import static org.assertj.core.api.Assertions.assertThat;
import static weir.support.Waiting.await;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import org.apache.flink.types.Row;
import weir.support.Waiting;

/** The result of a statement. Flink's iterator blocks with no deadline, so a thread of its own reads it. */
public final class Query {
  static final Executor THREADS = Executors.newCachedThreadPool();

  private final List<Row> arrived = new CopyOnWriteArrayList<>();
  private final CompletableFuture<Void> reader;
  private int taken;

  Query(Iterator<Row> rows) {
    reader = CompletableFuture.runAsync(() -> rows.forEachRemaining(arrived::add), THREADS);
  }

  /** Whether a row is there to be taken. Throws if the job has failed. */
  public boolean ready() {
    return waiting().size() > 0;
  }

  /** Waits for the next rows. */
  public List<String> take(int count) {
    Waiting.eventually(() -> assertThat(waiting()).hasSizeGreaterThanOrEqualTo(count));
    List<String> rows = waiting().subList(0, count);
    taken += count;
    return rows;
  }

  /** The next rows must be these. */
  public void expect(String... rows) {
    assertThat(take(rows.length)).containsExactly(rows);
  }

  /** For rows of several buckets, which have no order. */
  public void expectInAnyOrder(String... rows) {
    assertThat(take(rows.length)).containsExactlyInAnyOrder(rows);
  }

  /** Waits for the statement to end. */
  public List<String> rest() {
    await(reader);
    return waiting();
  }

  /** Every row so far, taken or not, as Flink gave it. Throws if the job has failed. */
  public List<Row> soFar() {
    reader.getNow(null);
    return new ArrayList<>(arrived);
  }

  private List<String> waiting() {
    return soFar().stream().skip(taken).map(Row::toString).toList();
  }
}
