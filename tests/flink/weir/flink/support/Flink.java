package weir.flink.support;

import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.test.util.MiniClusterPipelineExecutorServiceLoader;

/** The one mini-cluster, on loopback. It starts on first use and ends with the JVM. */
final class Flink {
  private static final String LOOPBACK = "127.0.0.1";
  private static final int SLOTS = 32;
  private static final Map<String, String> ADDRESSES = Map.of("rest.address", LOOPBACK, "rest.bind-address", LOOPBACK,
      "rest.bind-port", "0", "jobmanager.bind-host", LOOPBACK, "taskmanager.bind-host", LOOPBACK);
  private static final Map<String, String> MEMORY = Map.of("taskmanager.memory.managed.size", "1g",
      "taskmanager.memory.network.min", "128m", "taskmanager.memory.network.max", "128m");
  /** Neither a busy machine nor one test's stuck task may take the task manager from the others. */
  private static final Map<String, String> PATIENCE =
      Map.of("heartbeat.timeout", "10min", "task.cancellation.timeout", "0s");
  private static final Map<String, String> JOB_SETTINGS =
      Map.of("parallelism.default", "1", "restart-strategy.type", "none", "table.local-time-zone", "UTC");

  static final MiniCluster CLUSTER = start();

  static {
    // The planner's classes initialise each other in cycles, so one thread goes through them before tests can race.
    session(RuntimeExecutionMode.STREAMING).explainSql("SELECT n, COUNT(*) FROM (VALUES 1, 2) AS t (n) GROUP BY n");
  }

  private Flink() {}

  /** A new session, whose jobs run on the cluster. */
  static TableEnvironment session(RuntimeExecutionMode mode) {
    Configuration settings = jobSettings().set(ExecutionOptions.RUNTIME_MODE, mode);
    return StreamTableEnvironment.create(
        environment(settings), EnvironmentSettings.newInstance().withConfiguration(settings).build());
  }

  /** What every job starts from. */
  static Configuration jobSettings() {
    Configuration settings = Configuration.fromMap(JOB_SETTINGS);
    MiniClusterPipelineExecutorServiceLoader.updateConfigurationForMiniCluster(settings, List.of(), List.of());
    return settings;
  }

  static StreamExecutionEnvironment environment(Configuration jobSettings) {
    return new StreamExecutionEnvironment(new MiniClusterPipelineExecutorServiceLoader(CLUSTER), jobSettings, null);
  }

  private static MiniCluster start() {
    Configuration settings = new Configuration();
    List.of(ADDRESSES, MEMORY, PATIENCE).forEach(some -> some.forEach(settings::setString));
    MiniCluster cluster = new MiniCluster(
        new MiniClusterConfiguration.Builder().setConfiguration(settings).setNumSlotsPerTaskManager(SLOTS).build());
    try {
      cluster.start();
    } catch (Exception error) {
      throw new IllegalStateException("the mini-cluster did not start", error);
    }
    return cluster;
  }
}
