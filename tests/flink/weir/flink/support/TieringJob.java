package weir.flink.support;

import java.util.Map;
import org.apache.fluss.config.Configuration;
import org.apache.fluss.flink.tiering.LakeTieringJobBuilder;
import weir.support.Server;

/**
 * Fluss's own tiering job, on the mini-cluster. Unlike one in production it is not restarted, so no failure is hidden.
 */
public record TieringJob(Job job) implements AutoCloseable {
  /** The catalog's settings have no prefix, such as "warehouse". */
  public static TieringJob start(Server server, String format, Map<String, String> catalog) {
    var fluss = Map.of("bootstrap.servers", server.address(), "tiering.poll.table.interval", "200ms");
    var builder = LakeTieringJobBuilder.newBuilder(Flink.environment(Flink.jobSettings()), Configuration.fromMap(fluss),
        Configuration.fromMap(catalog), new Configuration(), format);
    try {
      return new TieringJob(new Job(builder.build().getJobID()));
    } catch (Exception error) {
      throw new IllegalStateException("the tiering job did not start", error);
    }
  }

  @Override
  public void close() {
    job.cancel();
  }
}
