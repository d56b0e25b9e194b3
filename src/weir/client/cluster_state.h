// client/cluster_state.h: what an Admin tells of a cluster's nodes, health, rebalance and settings.
// The enumerations are numbered as in the protocol.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "weir/base/ids.h"
#include "weir/rpc/address.h"

namespace weir::client {

enum class ServerTag : int32_t { kPermanentOffline, kTemporaryOffline };

struct MemberInfo {
  NodeId id;
  Address address;
  std::optional<std::string> rack;
  bool alive = false;
  bool is_coordinator = false;
  std::optional<ServerTag> tag;
  int64_t replicas = 0;
  int64_t leaders = 0;
};

// Yellow: a replica is out of sync. Red: a bucket has no leader.
enum class HealthStatus : int32_t { kGreen, kYellow, kRed, kUnknown };

struct ClusterHealth {
  HealthStatus status = HealthStatus::kUnknown;
  int32_t buckets = 0;
  int32_t led_buckets = 0;
  int32_t replicas = 0;
  int32_t in_sync_replicas = 0;
};

enum class RebalanceGoal : int32_t { kReplicas, kLeaders, kRacks };
enum class RebalanceStatus : int32_t { kNotStarted, kRunning, kFailed, kCompleted, kCancelled, kTimedOut };

struct BucketMove {
  TableBucket bucket;
  std::vector<NodeId> from;
  std::vector<NodeId> to;
  RebalanceStatus status = RebalanceStatus::kNotStarted;
};

struct RebalanceProgress {
  std::string id;
  RebalanceStatus status = RebalanceStatus::kNotStarted;
  std::vector<BucketMove> moves;
};

// Of one node, since it started.
struct TieringInfo {
  NodeId node;
  std::string store;  // Empty if it has none.
  int64_t rounds = 0;
  int64_t failed_rounds = 0;
  // Of the buckets that it leads: the closed segments that the last round left untiered.
  int64_t buckets_behind = 0;
  int64_t offsets_behind = 0;
  std::string failure;  // Of the last round, or empty.
};

// A table whose lake is on.
struct LakeInfo {
  std::string database;
  std::string table;
  std::string format;
  std::string tierer;                 // "node N", "flink", or empty if nobody has taken it yet.
  std::optional<int64_t> snapshot;    // The one that readers are given.
  int64_t tiered_ms = 0;              // When its last rows were registered, since 1970.
  std::string failure;                // Of the last round, or empty.
  std::vector<std::string> warnings;  // How Fluss's Flink connector misreads it.
};

struct SettingInfo {
  std::string name;
  std::string value;
  bool of_cluster = false;  // If not, it is what the node was started with.
};

}  // namespace weir::client
