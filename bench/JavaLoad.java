import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntUnaryOperator;
import org.apache.fluss.client.Connection;
import org.apache.fluss.client.ConnectionFactory;
import org.apache.fluss.client.lookup.Lookuper;
import org.apache.fluss.client.table.Table;
import org.apache.fluss.client.table.scanner.ScanRecord;
import org.apache.fluss.client.table.scanner.log.LogScanner;
import org.apache.fluss.client.table.writer.AppendWriter;
import org.apache.fluss.client.table.writer.TableWriter;
import org.apache.fluss.client.table.writer.UpsertWriter;
import org.apache.fluss.config.Configuration;
import org.apache.fluss.metadata.Schema;
import org.apache.fluss.metadata.TableDescriptor;
import org.apache.fluss.metadata.TablePath;
import org.apache.fluss.row.BinaryString;
import org.apache.fluss.row.GenericRow;
import org.apache.fluss.row.InternalRow;
import org.apache.fluss.types.DataType;
import org.apache.fluss.types.DataTypes;

/**
 * The official client with its default settings, as java_load.py drives it. Takes BOOTSTRAP, and prints {@code done}
 * after each line of input: {@code create} makes new tables, {@code WORKLOAD ROWS} runs one, and {@code check} looks up
 * a sample of the keys. A failed call or a wrong row ends it.
 */
public final class JavaLoad {
  private static final int BUCKETS = 4;
  private static final int LOOKUPS_IN_FLIGHT = 640;
  private static final int KEYS_CHECKED = 2000;
  private static final int KEYS_FOR_EACH_HOT_ONE = 10;
  /** A prime, so that stepping by it visits every key once, out of order. */
  private static final long STRIDE = 2_147_483_647;
  /** After the key and the version. */
  private static final int INTS = 6, LONGS = 4, DOUBLES = 2, WORDS = 5;
  private static final int TRACE = 2 + INTS + LONGS + DOUBLES + WORDS;
  private static final BinaryString[] VOCABULARY = new BinaryString[64];

  private final Connection connection;
  private final AtomicReference<Throwable> failure = new AtomicReference<>();
  private int tablesMade;
  private Table log;
  private Table keyed;
  /** By key, how often it has been written. */
  private int[] versions;

  private JavaLoad(Connection connection) {
    this.connection = connection;
  }

  public static void main(String[] arguments) {
    for (int i = 0; i < VOCABULARY.length; i++) {
      VOCABULARY[i] = BinaryString.fromString("one of a few texts, " + i);
    }
    try {
      Configuration settings = new Configuration();
      settings.setString("bootstrap.servers", arguments[0]);
      JavaLoad load = new JavaLoad(ConnectionFactory.createConnection(settings));
      BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
      for (String line = input.readLine(); line != null; line = input.readLine()) {
        String[] words = line.split(" ");
        load.obey(words[0], words.length > 1 ? Integer.parseInt(words[1]) : 0);
        System.out.println("done");
      }
      System.exit(0);
    } catch (Throwable error) {
      error.printStackTrace();
      System.exit(1);
    }
  }

  private void obey(String command, int rows) throws Exception {
    SplittableRandom random = new SplittableRandom(1);
    switch (command) {
      case "create" -> {
        log = create(columns());
        keyed = create(columns().primaryKey("id"));
      }
      case "append" -> append(rows);
      case "scan" -> scan(rows);
      case "insert" -> {
        versions = new int[rows];
        upsert(rows, i -> (int) (i * STRIDE % rows));
      }
      case "update" -> upsert(rows, i -> (int) ((rows - i) * STRIDE % versions.length));
      case "upsert" ->
        upsert(rows, i -> (int) Math.pow(1 + versions.length / KEYS_FOR_EACH_HOT_ONE, random.nextDouble()) - 1);
      case "lookup" -> lookUp(rows, i -> random.nextInt(versions.length));
      case "check" -> lookUp(KEYS_CHECKED, i -> i % versions.length);
      default -> throw new IllegalArgumentException("there is no command " + command);
    }
  }

  private static Schema.Builder columns() {
    Schema.Builder schema = Schema.newBuilder().column("id", DataTypes.BIGINT()).column("version", DataTypes.INT());
    addColumns(schema, "int", INTS, DataTypes.INT());
    addColumns(schema, "long", LONGS, DataTypes.BIGINT());
    addColumns(schema, "double", DOUBLES, DataTypes.DOUBLE());
    addColumns(schema, "word", WORDS, DataTypes.STRING());
    return schema.column("trace", DataTypes.STRING());
  }

  private static void addColumns(Schema.Builder schema, String name, int count, DataType type) {
    for (int i = 0; i < count; i++) {
      schema.column(name + i, type);
    }
  }

  private Table create(Schema.Builder schema) throws Exception {
    TablePath path = TablePath.of("fluss", "java_" + ++tablesMade);
    TableDescriptor descriptor = TableDescriptor.builder().schema(schema.build()).distributedBy(BUCKETS).build();
    connection.getAdmin().createTable(path, descriptor, false).get();
    return connection.getTable(path);
  }

  /** Twenty columns and about 200 bytes, all of which follow from the key and the version. */
  private static GenericRow row(long id, int version) {
    SplittableRandom random = new SplittableRandom(id << 32 | version);
    GenericRow row = new GenericRow(TRACE + 1);
    int column = 0;
    row.setField(column++, id);
    row.setField(column++, version);
    for (int i = 0; i < INTS; i++) {
      row.setField(column++, random.nextInt(8 << 2 * i));
    }
    for (int i = 0; i < LONGS; i++) {
      row.setField(column++, id * 40 + random.nextInt(40 << 6 * i));
    }
    for (int i = 0; i < DOUBLES; i++) {
      row.setField(column++, random.nextInt(10_000) / 100.0);
    }
    for (int i = 0; i < WORDS; i++) {
      row.setField(column++, VOCABULARY[random.nextInt(VOCABULARY.length)]);
    }
    row.setField(
        column, BinaryString.fromString(Long.toHexString(random.nextLong()) + Long.toHexString(random.nextLong())));
    return row;
  }

  private static void check(InternalRow found, long id, int version) {
    if (found == null || found.getLong(0) != id || found.getInt(1) != version
        || !found.getString(TRACE).equals(row(id, version).getString(TRACE))) {
      throw new IllegalStateException("version " + version + " of row " + id + " came back wrong or not at all");
    }
  }

  private void append(int rows) {
    AppendWriter writer = log.newAppend().createWriter();
    for (int id = 0; id < rows; id++) {
      watch(writer.append(row(id, 0)));
    }
    flush(writer);
  }

  private void scan(int rows) throws Exception {
    boolean[] seen = new boolean[rows];
    try (LogScanner scanner = log.newScan().createLogScanner()) {
      for (int bucket = 0; bucket < BUCKETS; bucket++) {
        scanner.subscribeFromBeginning(bucket);
      }
      for (int read = 0; read < rows;) {
        for (ScanRecord record : scanner.poll(Duration.ofSeconds(1))) {
          int id = (int) record.getRow().getLong(0);
          if (seen[id]) {
            throw new IllegalStateException("row " + id + " came twice");
          }
          seen[id] = true;
          if (read++ % 100 == 0) {
            check(record.getRow(), id, 0);
          }
        }
      }
    }
  }

  private void upsert(int rows, IntUnaryOperator keyOfWrite) {
    UpsertWriter writer = keyed.newUpsert().createWriter();
    for (int i = 0; i < rows; i++) {
      int key = keyOfWrite.applyAsInt(i);
      watch(writer.upsert(row(key, ++versions[key])));
    }
    flush(writer);
  }

  private void lookUp(int count, IntUnaryOperator keyOfLookup) throws Exception {
    Lookuper lookuper = keyed.newLookup().createLookuper();
    Queue<CompletableFuture<?>> unanswered = new ArrayDeque<>();
    for (int i = 0; i < count; i++) {
      if (unanswered.size() == LOOKUPS_IN_FLIGHT) {
        unanswered.remove().get();
      }
      int key = keyOfLookup.applyAsInt(i);
      unanswered.add(lookuper.lookup(GenericRow.of((long) key))
              .thenAccept(found -> check(found.getSingletonRow(), key, versions[key])));
    }
    while (!unanswered.isEmpty()) {
      unanswered.remove().get();
    }
  }

  private void watch(CompletableFuture<?> write) {
    write.exceptionally(error -> {
      failure.set(error);
      return null;
    });
  }

  private void flush(TableWriter writer) {
    writer.flush();
    if (failure.get() != null) {
      throw new IllegalStateException("a write failed", failure.get());
    }
  }
}
