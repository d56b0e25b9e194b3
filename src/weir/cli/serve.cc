// `weir serve`: runs one node until it is told to stop.
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include <absl/cleanup/cleanup.h>
#include <absl/strings/ascii.h>

#include "weir/base/file.h"
#include "weir/base/json_logging.h"
#include "weir/base/version.h"
#include "weir/cli/commands.h"
#include "weir/cli/demo.h"
#include "weir/remote/open_store.h"
#include "weir/server/flight/flight_server.h"
#include "weir/server/server.h"
#include "weir/server/settings_file.h"

namespace weir::cli {
namespace {

constexpr uint16_t kDefaultHttpPort = 9180;
constexpr uint16_t kDefaultFlightPort = 9181;

struct ServeOptions {
  std::optional<std::string> data_folder;
  std::optional<int32_t> port;
  std::optional<int32_t> http_port;
  std::optional<int32_t> flight_port;
  std::optional<std::string> etcd;
  std::optional<int32_t> node_id;
  std::optional<std::string> config_file;
  std::vector<std::string> settings;
  bool demo = false;
};

// Flags win over -D, and that over the file.
Result<ServerConfig> ReadConfig(const ServeOptions& options) {
  Properties settings;
  if (options.config_file) {
    WEIR_ASSIGN_OR_RETURN(const Buffer text, LocalFileSystem().ReadFile(*options.config_file));
    Result<Properties> parsed = ParseSettingsFile(text.view());
    if (!parsed.ok()) return parsed.error().In("{}", *options.config_file);
    settings = *std::move(parsed);
  }
  for (const std::string& setting : options.settings) {
    const size_t equals = setting.find_first_of("=: ");
    if (equals == std::string::npos || setting[equals] != '=') {  // What follows may be a secret.
      return Error(ErrorCode::kInvalidConfig, "-D {}: write it as key=value", setting.substr(0, equals));
    }
    settings[setting.substr(0, equals)] = setting.substr(equals + 1);
  }
  if (options.data_folder) settings["data.dir"] = *options.data_folder;
  if (options.etcd) settings["weir.etcd.endpoints"] = *options.etcd;
  if (options.node_id) settings["tablet-server.id"] = std::to_string(*options.node_id);
  WEIR_ASSIGN_OR_RETURN(ServerConfig config, ServerConfig::Parse(settings));
  if (options.port) config.network.main().bind.port = *options.port;
  return config;
}

// A node that was moved off the default port for Fluss is likely to share its machine, so it does not insist on its
// other defaults either.
template <typename Listen>
auto ListenBeside(const Address& fluss, std::string_view flag, std::optional<int32_t> given, uint16_t default_port,
                  Listen listen) -> decltype(listen(fluss)) {
  auto listener = listen({fluss.host, static_cast<uint16_t>(given.value_or(fluss.port == 0 ? 0 : default_port))});
  if (listener.ok()) return listener;
  if (given || fluss.port == ListenerOptions().bind.port) return listener.error().In("choose another {}", flag);
  LogWarning("{}; taking a free port, since {} names none", listener.error().message(), flag);
  return listen({fluss.host, 0});
}

// For the ready line, whose `fluss` is the main listener whatever its name.
std::string NamedListeners(const NetworkOptions& network, const Server& server) {
  std::string text;
  for (size_t i = 0; i < network.listeners.size(); ++i) {
    const std::string name = absl::AsciiStrToLower(network.listeners[i].name);
    if (name != "fluss" && network.listeners.size() > 1) text += fmt::format(" {}={}", name, server.address(i));
  }
  return text;
}

// Threads inherit the mask, so this comes before any is started.
sigset_t BlockStopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

// `outcome` is why the node stopped by itself, if it did.
Status Serve(const ServeOptions& options, Status& outcome) {
  Result<ServerConfig> config = ReadConfig(options);
  if (!config.ok()) return UsageError(config.error().message());
  SetLogLevel(config->log_level);
  if (config->logs_json) UseJsonLogging();
  for (const std::string& warning : config->warnings) LogWarning("{}", warning);

  const sigset_t stop_signals = BlockStopSignals();
  std::signal(SIGXFSZ, SIG_IGN);  // A file that may not grow then fails the write, as a full disk does.
  const auto stop = [&outcome](const Error& failure) {
    outcome = failure;
    kill(getpid(), SIGTERM);
  };
  const absl::Cleanup end_stores = EndStores;
  WEIR_ASSIGN_OR_RETURN(const auto server, Server::Start(*config, LocalFileSystem(), SystemClock(), stop));
  const Address& bind = config->network.main().bind;
  WEIR_ASSIGN_OR_RETURN(const auto http,
                        ListenBeside(bind, "--http-port", options.http_port, kDefaultHttpPort, [&](const Address& at) {
                          return HttpServer::Listen(at.host, at.port, config->network.http_tls, config->http);
                        }));
  WEIR_ASSIGN_OR_RETURN(
      const auto flight,
      ListenBeside(bind, "--flight-port", options.flight_port, kDefaultFlightPort, [&](const Address& at) {
        return FlightServer::Start(at, server->sql(), server->sign_in(), config->network.flight_tls);
      }));
  http->Start(server->HttpRoutes());
  LogInfo("Weir {} serves {} on {}", kVersion, config->data_folder, server->address());
  std::unique_ptr<Demo> demo;
  if (options.demo) {
    WEIR_ASSIGN_OR_RETURN(demo, StartDemo(server->own_address(), server->address()));
  }
  const Address http_address{bind.host, http->port()};
  const Address flight_address{bind.host, flight->port()};
  const std::string ready = fmt::format("weir ready fluss={} http={} flight={}{}\n", server->address(), http_address,
                                        flight_address, NamedListeners(config->network, *server));
  std::fputs(ready.c_str(), stdout);
  std::fflush(stdout);

  int received = 0;
  sigwait(&stop_signals, &received);
  LogInfo("stopping");
  // A second signal now ends the process at once, which loses nothing that was acknowledged.
  pthread_sigmask(SIG_UNBLOCK, &stop_signals, nullptr);
  return {};
}

}  // namespace

void AddServe(Command program) {
  const Command serve = program.Subcommand("serve", "Run a node");
  auto& options = serve.Keep<ServeOptions>();
  serve.Add("--data-dir", options.data_folder, "Where to keep everything (default: ./weir-data)").Named("DIR");
  serve.Add("--port", options.port, "The port for Fluss clients (default: 9123; 0 picks a free one)")
      .Named("N")
      .Between(0, UINT16_MAX);
  serve
      .Add("--http-port", options.http_port,
           "The port for HTTP, with the Iceberg REST catalog (default: 9180; 0 picks a free one)")
      .Named("N")
      .Between(0, UINT16_MAX);
  serve.Add("--flight-port", options.flight_port, "The port for Arrow Flight SQL (default: 9181; 0 picks a free one)")
      .Named("N")
      .Between(0, UINT16_MAX);
  serve.Add("--etcd", options.etcd, "Join the cluster whose metadata is in this etcd").Named("HOST:PORT[,...]");
  serve.Add("--node-id", options.node_id, "This node's id in its cluster").Named("N").Between(0, INT32_MAX);
  serve.Add("--config", options.config_file, "A file of settings, such as a Fluss server.yaml").Named("FILE");
  serve.Add("-D", options.settings, "A setting; may be repeated").Named("KEY=VALUE");
  serve.Add("--demo", options.demo, "Add two tables, fed with made-up orders");
  serve.Runs([&options]() -> Status {
    Status outcome;
    if (const Status served = Serve(options, outcome); !served.ok()) outcome = served;
    if (outcome.ok() || !IsLoggingJson()) return outcome;
    LogError("{}", outcome.error().message());  // Returned, it would be printed as plain text.
    std::exit(EXIT_FAILURE);
  });
}

}  // namespace weir::cli
