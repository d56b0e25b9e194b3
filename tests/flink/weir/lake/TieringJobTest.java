package weir.lake;

import static org.apache.fluss.metadata.TableChange.set;
import static org.assertj.core.api.Assertions.assertThat;
import static weir.lake.support.Tiering.isCaughtUp;
import static weir.support.Waiting.await;
import static weir.support.Waiting.eventually;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.fluss.client.admin.OffsetSpec;
import org.apache.fluss.config.cluster.AlterConfig;
import org.apache.fluss.config.cluster.AlterConfigOpType;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weir.flink.support.Commands;
import weir.flink.support.TieringJob;
import weir.lake.support.Format;
import weir.lake.support.LakeTest;
import weir.lake.support.Layout;
import weir.lake.support.Tiering;
import weir.lake.support.Workload;
import weir.support.Row;
import weir.support.TableSpec;
import weir.support.TestTable;

/** Fluss's Flink job as the tierer of Weir's tables. It runs all through a test, whether or not it gets any work. */
class TieringJobTest extends LakeTest {
  /** Each is known by the library that its Parquet files name. */
  enum Tierer {
    FLINK("parquet-mr"),
    BUILTIN("parquet-cpp");

    final String library;

    Tierer(String library) {
      this.library = library;
    }

    Tierer other() {
      return this == FLINK ? BUILTIN : FLINK;
    }
  }

  private TieringJob job;
  private Path warehouse;

  TieringJobTest() {
    super("weir.lake.tierer=flink", "kv.snapshot.interval=1s", "remote.log.task-interval-duration=200ms");
  }

  @AfterEach
  void stopJob() {
    if (job != null) {
      job.close();
      job = null;
    }
  }

  @ParameterizedTest
  @CsvSource({"LOG, FLINK, false", "HASHED_LOG, BUILTIN, false", "PARTITIONED_LOG, BUILTIN, true",
      "KEYED, FLINK, false", "KEYED, BUILTIN, true", "PARTITIONED_KEYED, FLINK, true"})
  void aTablePassesBackAndForthBesideWritesWithEachRowInTheLakeOnce(Layout layout, Tierer first, boolean compaction) {
    choose(first);
    Workload workload = workload(layout.spec().option("datalake.auto-compaction", compaction));
    TestTable table = workload.table();
    startJob(table);
    assertTiersAlone(first, workload);
    for (Tierer next : List.of(first.other(), first, first.other())) {
      Set<Path> before = files();
      workload.during(() -> {
        job.job().eventually(() -> assertThat(writtenSince(before, next.other())).isNotEmpty());
        choose(next);
        job.job().eventually(() -> assertThat(writtenSince(before, next)).isNotEmpty());
      });
      assertTiersAlone(next, workload);
    }
    if (FORMAT == Format.PAIMON) {
      // A change that was tiered twice would not show in a keyed table's rows, but it would in its changelog.
      awaitRows(followLake(table, "'scan.snapshot-id' = '1'"), workload.rows());
    }
    choose(Tierer.BUILTIN);
    // The node takes the table when the job's round ends, and its first round does not wait for the freshness.
    job.job().eventually(() -> assertThat(Commands.run(client.server(), "admin", "lake")).contains("node 0"));
    if (FORMAT == Format.ICEBERG && layout.isKeyed()) {
      assertTiersAlone(Tierer.BUILTIN, workload); // Its commit takes out the files that the job has emptied.
    }
    assertEveryReadIsRight(workload);
  }

  @Test
  @Tag("iceberg")
  void aStreamMissesTheRowsAfterAFileThatTheJobHasEmptied() {
    TestTable table = client.create(Tiering.tiered(TableSpec.keyed("id INT").buckets(1)));
    startJob(table);
    emptyEveryOtherFile(table, this::awaitTiered);
    stopJob(); // It may already have been given another round.
    assertThat(followPastEmptiedFiles(table)).isSubsetOf(ODD_KEYS).hasSizeLessThan(ODD_KEYS.size());
  }

  @Test
  void theJobStartsAKeyedTableFromWeirsSnapshots() {
    Workload workload = new Workload(client.create(Layout.KEYED.spec().buckets(1).option("datalake.freshness", "1s")));
    workload.step();
    workload.step();
    long end = workload.table().buckets().offsets(new OffsetSpec.LatestSpec()).get("0");
    eventually(()
                   -> assertThat(await(client.admin().getLatestKvSnapshots(workload.table().path())).getLogOffset(0))
                       .hasValue(end));

    TestTable table = workload.table().alter(set("table.datalake.enabled", "true"));
    startJob(table);
    awaitTiered(table);
    assertThat(read("SELECT DISTINCT __offset FROM `" + workload.name() + "$lake`")).containsExactly(Row.row(-1L));
    assertTiersAlone(Tierer.FLINK, workload);
    choose(Tierer.BUILTIN);
    assertTiersAlone(Tierer.BUILTIN, workload);
  }

  /**
   * After one step, which a round that was under way may still take, only this tierer writes, and the lake is right.
   */
  private void assertTiersAlone(Tierer tierer, Workload workload) {
    workload.step();
    awaitTiered(workload.table());
    Set<Path> before = files();
    for (int i = 0; i < 2; i++) {
      workload.step();
      awaitTiered(workload.table());
    }
    assertThat(writtenSince(before, tierer)).isNotEmpty();
    assertThat(writtenSince(before, tierer.other())).isEmpty();
    assertSame(readLake(workload.table()), workload.rows());
  }

  private void awaitTiered(TestTable table) {
    job.job().eventually(() -> assertThat(isCaughtUp(table)).as("%s is tiered", table.path()).isTrue());
  }

  private void choose(Tierer tierer) {
    var change = new AlterConfig("weir.lake.tierer", tierer.name().toLowerCase(Locale.ROOT), AlterConfigOpType.SET);
    await(client.admin().alterClusterConfigs(List.of(change)));
  }

  /** With the warehouse that the server tells its clients of. */
  private void startJob(TestTable table) {
    Map<String, String> catalog = new HashMap<>(FORMAT.catalog);
    catalog.put("warehouse", table.info().getProperties().toMap().get("table.datalake." + FORMAT + ".warehouse"));
    warehouse = Path.of(catalog.get("warehouse").replaceFirst("^file:", ""));
    job = TieringJob.start(client.server(), FORMAT.toString(), catalog);
  }

  private List<Path> writtenSince(Set<Path> before, Tierer tierer) {
    return files().stream().filter(file -> !before.contains(file) && text(file).contains(tierer.library)).toList();
  }

  private Set<Path> files() {
    return parquetFiles(warehouse.toFile()).collect(Collectors.toSet());
  }

  /** Unlike Files.walk, this does not mind a temporary file that goes while it looks. */
  private static Stream<Path> parquetFiles(File place) {
    File[] inside = place.listFiles();
    if (inside == null) {
      return Stream.of(place.toPath()).filter(file -> file.toString().endsWith(".parquet"));
    }
    return Stream.of(inside).flatMap(TieringJobTest::parquetFiles);
  }

  /** Empty if the file belonged to a round that has since been discarded. */
  private static String text(Path file) {
    try {
      return Files.readString(file, StandardCharsets.ISO_8859_1);
    } catch (NoSuchFileException gone) {
      return "";
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }
}
