import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.fluss.flink.tiering.LakeTieringJobBuilder;

/**
 * Fluss's tiering job, with a Flink cluster of its own in this JVM, on loopback. It takes the job's settings as
 * KEY=VALUE, and runs until it is killed. Fluss's own entry point cannot be told where such a cluster should listen.
 */
public final class TieringJob {
  public static void main(String[] arguments) {
    try {
      Map<String, String> settings = new HashMap<>();
      for (String argument : arguments) {
        String[] keyAndValue = argument.split("=", 2);
        settings.put(keyAndValue[0], keyAndValue[1]);
      }
      String format = settings.get("datalake.format");
      LakeTieringJobBuilder
          .newBuilder(flink(), under("fluss.", settings), under("datalake." + format + ".", settings),
              new org.apache.fluss.config.Configuration(), format)
          .build()
          .getJobExecutionResult()
          .get();
    } catch (Throwable error) {
      error.printStackTrace();
    }
    System.exit(1);
  }

  /** It has a slot for each core. A failure is not restarted, and so ends the JVM. */
  private static StreamExecutionEnvironment flink() {
    Configuration settings = Configuration.fromMap(
        Map.of("rest.bind-port", "0", "restart-strategy.type", "none", "heartbeat.timeout", "10min"));
    for (String key : List.of("rest.address", "rest.bind-address", "jobmanager.bind-host", "taskmanager.bind-host")) {
      settings.setString(key, "127.0.0.1");
    }
    return StreamExecutionEnvironment.createLocalEnvironment(Runtime.getRuntime().availableProcessors(), settings);
  }

  private static org.apache.fluss.config.Configuration under(String prefix, Map<String, String> settings) {
    var chosen = new org.apache.fluss.config.Configuration();
    settings.forEach((key, value) -> {
      if (key.startsWith(prefix)) {
        chosen.setString(key.substring(prefix.length()), value);
      }
    });
    return chosen;
  }
}
