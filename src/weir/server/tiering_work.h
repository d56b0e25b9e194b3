// server/tiering_work.h: the rounds in which a node tiers the buckets that it leads, and trims all that it holds.
#pragma once

#include <condition_variable>
#include <thread>

#include "weir/tiering/sharing.h"
#include "weir/tiering/tierer.h"

namespace weir {

class Coordinator;
class DiskGuard;
class RemoteStorage;
class Shards;

struct TieringStatus {
  int64_t rounds = 0;
  int64_t failed_rounds = 0;
  // Of the buckets that this node leads: the closed segments that the last round found, and left untiered.
  int64_t buckets_behind = 0;
  int64_t offsets_behind = 0;
  Status last_round;
};

// Thread-safe.
class TieringWork {
 public:
  struct Parts {
    RemoteStorage& remote;  // With an archive.
    Coordinator& coordinator;
    Shards& shards;
    const DiskGuard& disk;
    std::string staging_folder;
    Milliseconds retention_interval;
    HeldFrom held_from;
  };

  explicit TieringWork(Parts parts);

  TieringStatus status() const;
  // The interval of snapshots may be another.
  void CatalogChanged();
  void RequestStop() { thread_.request_stop(); }
  // While the shards still run. A call to a store that is silent holds it up until that times out.
  void Join() { thread_.join(); }

 private:
  void Run(const std::stop_token& stop);
  SnapshotPolicy Policy() const;
  Milliseconds Interval() const;
  Status CheckShared();
  Status DoRound(const std::stop_token& stop, TieringStatus& tally);
  Status Serve(const TableBucket& id, bool may_tier, const std::stop_token& stop, int64_t& offsets_behind);

  const Parts parts_;
  Archive& archive_;
  Tierer tierer_;
  SharingProof sharing_;

  mutable std::mutex mutex_;
  TieringStatus status_;
  std::condition_variable_any changed_;
  std::jthread thread_;
};

}  // namespace weir
