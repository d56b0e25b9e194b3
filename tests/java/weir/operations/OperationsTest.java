package weir.operations;

import static org.apache.fluss.cluster.rebalance.ServerTag.PERMANENT_OFFLINE;
import static org.apache.fluss.cluster.rebalance.ServerTag.TEMPORARY_OFFLINE;
import static org.apache.fluss.config.cluster.AlterConfigOpType.APPEND;
import static org.apache.fluss.config.cluster.AlterConfigOpType.DELETE;
import static org.apache.fluss.config.cluster.AlterConfigOpType.SET;
import static org.apache.fluss.config.cluster.ConfigEntry.ConfigSource.DYNAMIC_SERVER_CONFIG;
import static org.apache.fluss.rpc.protocol.Errors.NO_REBALANCE_IN_PROGRESS_EXCEPTION;
import static org.apache.fluss.rpc.protocol.Errors.REBALANCE_FAILURE_EXCEPTION;
import static org.apache.fluss.rpc.protocol.Errors.SERVER_NOT_EXIST_EXCEPTION;
import static org.apache.fluss.rpc.protocol.Errors.SEVER_TAG_ALREADY_EXIST_EXCEPTION;
import static org.apache.fluss.rpc.protocol.Errors.SEVER_TAG_NOT_EXIST_EXCEPTION;
import static org.assertj.core.api.Assertions.assertThat;
import static weir.support.Refusals.assertRefused;
import static weir.support.Row.row;
import static weir.support.TableSpec.keyed;
import static weir.support.TableSpec.table;
import static weir.support.Waiting.await;
import static weir.support.Waiting.eventually;

import java.util.List;
import java.util.stream.IntStream;
import org.apache.fluss.cluster.rebalance.GoalType;
import org.apache.fluss.cluster.rebalance.RebalanceProgress;
import org.apache.fluss.cluster.rebalance.RebalanceStatus;
import org.apache.fluss.config.cluster.AlterConfig;
import org.apache.fluss.config.cluster.ConfigEntry;
import org.apache.fluss.metadata.DataLakeFormat;
import org.apache.fluss.rpc.protocol.Errors;
import org.junit.jupiter.api.Test;
import weir.support.ClientTest;
import weir.support.Row;
import weir.support.TestTable;

/** For a cluster of the nodes 0, 1 and 2, which each test has to itself while it runs. */
class OperationsTest extends ClientTest {
  /** The 0.9.1 client has no name for it, and takes it for an unknown error. */
  private static final Errors BAD_CONFIG = Errors.forCode(64);
  private static final List<GoalType> GOALS =
      List.of(GoalType.RACK_AWARE, GoalType.REPLICA_DISTRIBUTION, GoalType.LEADER_DISTRIBUTION);

  @Test
  void aServerHasOneTagAtMost() {
    assertRefused(SERVER_NOT_EXIST_EXCEPTION, admin.addServerTag(List.of(0, 9), PERMANENT_OFFLINE));
    await(admin.addServerTag(List.of(0), TEMPORARY_OFFLINE));
    await(admin.addServerTag(List.of(0), TEMPORARY_OFFLINE));
    assertRefused(SEVER_TAG_ALREADY_EXIST_EXCEPTION, admin.addServerTag(List.of(0), PERMANENT_OFFLINE));
    assertRefused(SEVER_TAG_NOT_EXIST_EXCEPTION, admin.removeServerTag(List.of(0), PERMANENT_OFFLINE));
    await(admin.removeServerTag(List.of(0, 1), TEMPORARY_OFFLINE));
  }

  @Test
  void aRebalanceEmptiesATaggedServer() {
    TestTable table = client.create(keyed("id INT", "n INT").buckets(6).option("replication.factor", 2));
    List<Row> rows = IntStream.range(0, 100).mapToObj(id -> row(id, -id)).toList();
    table.upsert(rows);
    await(admin.addServerTag(List.of(0, 1), PERMANENT_OFFLINE));
    assertRefused(REBALANCE_FAILURE_EXCEPTION, admin.rebalance(GOALS));
    await(admin.removeServerTag(List.of(1), PERMANENT_OFFLINE));

    String id = await(admin.rebalance(GOALS));
    eventually(() -> assertThat(progress(id).status()).isEqualTo(RebalanceStatus.COMPLETED));
    assertRefused(NO_REBALANCE_IN_PROGRESS_EXCEPTION, admin.listRebalanceProgress("other"));
    assertRefused(NO_REBALANCE_IN_PROGRESS_EXCEPTION, admin.cancelRebalance("other"));
    await(admin.cancelRebalance(id));
    await(admin.removeServerTag(List.of(0), PERMANENT_OFFLINE));

    RebalanceProgress latest = progress(null);
    assertThat(latest.rebalanceId()).isEqualTo(id);
    assertThat(latest.progress()).isEqualTo(1.0);
    assertThat(latest.progressForBucketMap().values())
        .allSatisfy(move -> assertThat(move.plan().getNewReplicas()).containsExactlyInAnyOrder(1, 2))
        .filteredOn(move -> move.plan().getOriginReplicas().contains(0))
        .hasSize(3);
    assertThat(table.lookupAll(IntStream.range(0, 100).mapToObj(key -> row(key)).toList())).isEqualTo(rows);
  }

  @Test
  void settingsChangeTogetherOrNotAtAll() {
    AlterConfig format = new AlterConfig("datalake.format", "paimon", SET);
    assertRefused(BAD_CONFIG, admin.alterClusterConfigs(List.of(format, new AlterConfig("data.dir", "/", SET))));
    assertRefused(BAD_CONFIG, admin.alterClusterConfigs(List.of(new AlterConfig(format.key(), "x", APPEND))));
    assertThat(dynamicSettings()).isEmpty();

    AlterConfig metastore = new AlterConfig("datalake.paimon.metastore", "filesystem", SET);
    await(admin.alterClusterConfigs(List.of(format, metastore)));
    assertThat(dynamicSettings())
        .containsExactly(new ConfigEntry(format.key(), "paimon", DYNAMIC_SERVER_CONFIG),
            new ConfigEntry(metastore.key(), "filesystem", DYNAMIC_SERVER_CONFIG));
    assertThat(client.create(table("id INT")).info().getTableConfig().getDataLakeFormat())
        .contains(DataLakeFormat.PAIMON);
    await(admin.alterClusterConfigs(
        List.of(new AlterConfig(format.key(), null, DELETE), new AlterConfig(metastore.key(), null, DELETE))));
    assertThat(dynamicSettings()).isEmpty();
  }

  private RebalanceProgress progress(String id) {
    return await(admin.listRebalanceProgress(id)).orElseThrow();
  }

  private List<ConfigEntry> dynamicSettings() {
    return await(admin.describeClusterConfigs()).stream().filter(one -> one.source() == DYNAMIC_SERVER_CONFIG).toList();
  }
}
