// server/metrics/scrape.h: what one scrape has to go by, and the groups of metrics that are made of it.
#pragma once

#include <mutex>

#include "weir/server/metrics/exposition.h"
#include "weir/server/metrics/loop_reports.h"
#include "weir/server/metrics/monitor.h"

namespace weir {

struct Scrape {
  const Monitor::Parts& node;
  const Catalog& catalog;
  const std::vector<LoopReport>& loops;
};

// The process, its loops, memory, disk, connections, RocksDB and SQL.
void ExposeResources(const Scrape& scrape, Exposition& out);
// Nodes, buckets, the ISR and the followers.
void ExposeCluster(const Scrape& scrape, Exposition& out);
// The replicas of this node that should be in their ISRs, and are not.
size_t CountOutOfSync(const Catalog& catalog, NodeId node);

// Traffic, remote storage and the lake, in all and by table. Thread-safe.
class TableMetrics {
 public:
  void Expose(const Scrape& scrape, Exposition& out);

 private:
  std::mutex mutex_;
  // The tables that had rows to go to the lake at the last scrape, and the first in a row at which they did.
  std::map<TableId, WallTime> lagging_since_;
};

}  // namespace weir
