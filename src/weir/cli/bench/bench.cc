// cli/bench/bench.cc: `weir bench`.
#include <cstdio>

#include "weir/base/settings.h"
#include "weir/cli/bench/workloads.h"
#include "weir/cli/commands.h"
#include "weir/cli/remote.h"
#include "weir/cli/table_layout.h"
#include "weir/server/resources.h"

namespace weir::cli {
namespace {

constexpr int kLargestScale = 100;

struct BenchOptions {
  std::vector<std::string> workloads;
  ServerArgument server;
  std::vector<std::string> server_pids;
  std::string format = "table";
  std::vector<std::string> table_options;
  bench::Layout layout;
  bench::LoadOptions load;
};

Result<bench::Meter> WatchServer(const BenchOptions& options) {
  std::vector<int32_t> pids;
  for (const std::string& text : options.server_pids) {
    const auto pid = ParseInteger(text, 1, INT32_MAX);
    if (!pid.ok()) return UsageError(pid.error().In("--server-pid").message());
    pids.push_back(static_cast<int32_t>(*pid));
  }
  return bench::Meter::Watch(std::move(pids));
}

Status RunWorkloads(const BenchOptions& options, bench::Run run) {
  const auto format = options.format == "json" ? bench::ToJsonLine : bench::ToText;
  for (const std::string& name : options.workloads) {
    for (const bench::Workload& workload : bench::Workloads()) {
      if (name != workload.name && name != "all") continue;
      const auto measurement = workload.measure(run);
      if (!measurement.ok()) return measurement.error().In("{}", workload.name);
      if (std::fputs(format(workload.name, *measurement).c_str(), stdout) < 0 || std::fflush(stdout) != 0) {
        return Error(ErrorCode::kStorage, "cannot write to standard output");
      }
    }
  }
  return {};
}

Status Bench(const BenchOptions& options) {
  if (const bool fits = options.load.scale > 0 && options.load.scale <= kLargestScale; !fits) {
    return UsageError(fmt::format("--scale must be above 0 and at most {}", kLargestScale));
  }
  WEIR_ASSIGN_OR_RETURN(const bench::Meter meter, WatchServer(options));
  WEIR_ASSIGN_OR_RETURN(const client::Connection connection, Connect(options.server));
  bench::Layout layout = options.layout;
  WEIR_ASSIGN_OR_RETURN(const Properties table_options, ParseProperties(options.table_options));
  for (const auto& [name, value] : table_options) layout.table_options[TableOptionName(name)] = value;
  RaiseOpenFileLimit();
  bench::Cluster cluster(connection, std::move(layout));
  WEIR_RETURN_IF_ERROR(cluster.CreateDatabase());
  if (options.format != "json") {
    fmt::print(stderr, "Working in the database {}, which is dropped at the end.\n", cluster.database());
  }
  const Status ran = RunWorkloads(options, {cluster, meter, options.load});
  const Status dropped = cluster.DropDatabase();
  return ran.ok() ? dropped : ran;
}

}  // namespace

void AddBench(Command program) {
  const Command command = program.Subcommand("bench", "Put load on any Fluss-protocol server, and check its results");
  std::vector<std::string> names;
  std::string listing = "Workloads, at a scale of 1:\n";
  for (const bench::Workload& workload : bench::Workloads()) {
    names.emplace_back(workload.name);
    listing += fmt::format("  {:<18}{}\n", workload.name, workload.about);
  }
  names.emplace_back("all");
  command.Footer(listing);

  auto& options = command.Keep<BenchOptions>();
  command.Add("WORKLOAD", options.workloads, "What to run, in order").Required().OneOf(names);
  AddServerOption(command, options.server);
  command.Add("--server-pid", options.server_pids, "A process of the server, to measure its CPU; repeatable")
      .Named("PID")
      .CommaSeparated();
  command.Add("--scale", options.load.scale, "Multiplies the size of each workload").Named("FACTOR");
  command.Add("--buckets", options.layout.buckets, "Buckets in each table").Named("N").Between(1, 1024);
  command.Add("--option", options.table_options, "An option for each table; may be repeated").Named("KEY=VALUE");
  command.Add("--connections", options.layout.connections, "To each server, for writes and lookups")
      .Named("N")
      .Between(1, 10'000);
  command
      .Add("--in-flight", options.load.in_flight,
           "Unanswered writes of a writer to a bucket, or batched lookups on a connection")
      .Named("N")
      .Between(1, 100);
  command.Add("--rate", options.load.appends_a_second, "Appends a second, for latency").Named("N").Between(1, 100'000);
  command.Add("--fetch-wait", options.load.fetch_wait_ms, "How long a fetch may wait for rows, for latency")
      .Named("MS")
      .Between(0, 30'000);
  command.Add("--format", options.format, "How to print the results").OneOf({"table", "json"});
  command.Runs([&options] { return Bench(options); });
}

}  // namespace weir::cli
