// tiering/tierer.h: brings a bucket's archive up to date: closed segments and snapshots go in, and what has expired
// comes out. Calls block. Thread-safe, for one thread a bucket.
#pragma once

#include "weir/tiering/archive_edit.h"
#include "weir/tiering/leases.h"
#include "weir/tiering/live_bucket.h"
#include "weir/tiering/retention.h"

namespace weir {

class Tierer {
 public:
  struct Parts {
    Archive& archive;
    MetaStore& meta;
    const Clock& clock;
    std::string staging_folder;  // On the disk of the tables, so that files can be linked into it.
    ArchiveEdit::Allowance allowance;
  };
  // A bucket that this node leads.
  struct Job {
    TableBucket id;
    const TableInfo& table;
    LiveBucket& bucket;
    bool has_other_replicas = false;
    SnapshotPolicy policy;
    std::stop_token stop;
    Offset held_from{INT64_MAX};  // What the lake still lacks.
  };

  explicit Tierer(Parts parts) : parts_(std::move(parts)) {}

  // Leases are read once in a round.
  void BeginRound();
  // Each step is committed by itself, and the next call takes up whatever failed. kCorruptRecord may be local damage.
  Status Tend(const Job& job, const TabletSummary& local);
  // Removes all that is archived of the tables and partitions that `dropped` picks.
  Status RemoveDropped(const std::function<bool(const TableBucket&)>& dropped);

 private:
  Result<std::unique_ptr<ArchiveEdit>> Begin(const Job& job);
  Status AddLog(const Job& job, ArchiveEdit& edit, const TabletSummary& local, Offset wanted_end, size_t most_pieces);

  Status TierSegments(const Job& job, const TabletSummary& local);
  bool IsSnapshotDue(const Job& job, const TabletSummary& local) const;
  Status TakeSnapshot(const Job& job, const TabletSummary& local, const std::string& folder);
  Status Expire(const Job& job);
  Status CollectGarbage(const Job& job);
  Result<std::shared_ptr<const LeasedSnapshots>> Leased();

  const Parts parts_;
  Archive& archive_ = parts_.archive;

  std::mutex mutex_;
  std::shared_ptr<const LeasedSnapshots> leased_;
  std::map<TableBucket, int64_t> collected_;  // The generation at which each bucket last had no garbage.
};

}  // namespace weir
