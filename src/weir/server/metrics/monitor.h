// server/metrics/monitor.h: how a node is doing, for Prometheus, for probes and for the console. Thread-safe.
//
// Only requests and rows are counted as they pass. All else is read from the node's parts when somebody asks, and that
// opens no bucket. docs/monitoring.md lists the metrics.
#pragma once

#include <memory>

#include "weir/base/clock.h"
#include "weir/http/server.h"
#include "weir/rpc/router.h"
#include "weir/tablet/traffic.h"

namespace weir {

namespace lake {
class Registry;
}
namespace sql {
class Engine;
}

class Authorizer;
class Coordinator;
class DiskGuard;
class FileSystem;
class Listeners;
class MeteredRocksEngine;
class Shards;
class TieringWork;
struct ServerConfig;

// Since the node started.
struct Throughput : TrafficByTable {
  uint64_t requests = 0;
  uint64_t errors = 0;  // Of whole requests and of single buckets.
  uint64_t received_bytes = 0;
  uint64_t sent_bytes = 0;
};

class Monitor {
 public:
  struct Parts {
    const ServerConfig& config;
    FileSystem& files;
    const Clock& clock;
    const Coordinator& coordinator;
    const Listeners& listeners;
    const Authorizer& authorizer;
    Shards& shards;
    const DiskGuard& disk;
    const MeteredRocksEngine& rocks;
    const lake::Registry& ledgers;
    const TieringWork* tiering;  // Null if the node does not tier.
    const sql::Engine& sql;
  };

  static std::unique_ptr<Monitor> Make(const Parts& parts);
  virtual ~Monitor() = default;

  // Once, before the node serves: the same handlers, counted and timed.
  virtual Router Meter(Router router) = 0;
  // /metrics, /healthz and /readyz.
  virtual void AddRoutes(HttpServer::Routes& routes) = 0;
  // Blocks until each event loop has had a turn.
  virtual Result<Throughput> ReadThroughput() const = 0;
};

}  // namespace weir
