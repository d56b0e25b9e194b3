package weir.flink.support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import weir.support.Server;

/** Weir's own commands, for what no Fluss client can do or see. */
public final class Commands {
  private Commands() {}

  /** Returns what `weir ARGUMENTS` prints. It must succeed. */
  public static String run(Server server, String... arguments) {
    var command = new ProcessBuilder(System.getProperty("weir.program")).redirectErrorStream(true);
    command.command().addAll(List.of(arguments));
    command.environment().put("WEIR_SERVER", server.address());
    try {
      Process weir = command.start();
      String said = new String(weir.getInputStream().readAllBytes(), UTF_8);
      assertThat(weir.onExit().join().exitValue()).as(said).isZero();
      return said;
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }
}
