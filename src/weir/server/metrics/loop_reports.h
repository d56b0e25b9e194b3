// server/metrics/loop_reports.h: what only an event loop may read, copied out by that loop.
#pragma once

#include <vector>

#include "weir/replication/leader_state.h"
#include "weir/server/metrics/requests.h"
#include "weir/tablet/tablet.h"
#include "weir/tablet/traffic.h"

namespace weir {

class Catalog;
class Shards;

// A bucket of which this node has a replica.
struct HeldBucket {
  TableBucket id;
  bool is_led = false;
  bool is_open = false;
  bool is_fenced = false;
  std::optional<TabletSummary> summary;  // Nothing if it has not been open since the node started.
};

struct LoopReport {
  std::chrono::nanoseconds delay{};  // From the asking to the answer's start.
  std::chrono::nanoseconds cpu_time{};
  int64_t unflushed_bytes = 0;
  int64_t kept_bytes = 0;
  RequestCounts requests;
  TrafficByTable traffic;
  std::vector<HeldBucket> buckets;
  std::vector<FollowerLag> lags;
};

// These block, and fail with kRequestTimeOut if a loop is stuck.
Status CheckLoops(Shards& shards);
// With no buckets and no lags.
Result<std::vector<LoopReport>> AskForCounts(Shards& shards);
Result<std::vector<LoopReport>> AskForEverything(Shards& shards, const Catalog& catalog);

}  // namespace weir
