// lake/tierer/table_tierer.h: the rounds in which a node moves one table's log into its lake.
//
// A round reads each bucket from its registered offset, and ends with three steps: it writes an offsets file, commits
// to the lake with that file's path, and registers the snapshot. The second is the commit point. Whoever opens the lake
// table first registers any snapshot that got no further, and a lake commit succeeds only on top of the state that was
// opened. So each row gets there once, however many tierers believe that they hold the table; the ledger's epoch only
// spares them the wasted work, and keeps them from Fluss's job.
#pragma once

#include <stop_token>

#include "weir/lake/tierer/registry.h"
#include "weir/lake/tierer/source.h"

namespace weir::lake {

// Calls block. For one thread at a time.
class TableTierer {
 public:
  struct Parts {
    TableId id;
    Holder self;
    Registry& registry;
    const OffsetFiles& offset_files;
    Catalog& catalog;
    const Clock& clock;
    std::function<Result<std::unique_ptr<Source>>(const TableInfo& table)> open_source;
  };
  struct Turn {
    std::shared_ptr<const TableInfo> table;
    bool expires = false;  // Whether old snapshots are to be removed.
    std::stop_token stop;
    std::function<Status()> check_ready = [] { return Status(); };  // That the lake may be written.
    // Whether to commit what has been read, and leave the rest for the next round.
    std::function<bool()> is_over = [] { return false; };
  };
  enum class Outcome {
    kCaughtUp,
    kBehind,  // The turn was over first.
    kLeased,  // A job has the table.
  };

  explicit TableTierer(Parts parts) : parts_(std::move(parts)) {}

  // Takes the table if need be. After a failure the next round starts afresh from the ledger and the lake. A round does
  // not fail for its upkeep (compaction, expiry and sweeps): that is noted in the ledger, and sits out rounds for a
  // while.
  Result<Outcome> Round(const Turn& turn);
  // Lets a job have the table, if this node holds it.
  Status Release();

 private:
  struct Step;
  class Pieces;
  // All empty unless its last try failed.
  struct Upkeep {
    Status status;
    Milliseconds pause{};
    MonotonicTime due = MonotonicTime::min();
  };

  Result<Outcome> TryRound(const Turn& turn);
  Result<bool> Take();
  Status Follow(const std::shared_ptr<const TableInfo>& table);
  Status Recover();
  Result<std::vector<Step>> Plan(const std::vector<BucketEnd>& buckets);
  Result<Outcome> Tier(const Turn& turn);
  Result<Offset> Copy(const Step& step, Commit& commit, const Turn& turn);
  Status Publish(Commit& commit, const LakeOffsets& offsets);
  Status Register(const TieredSnapshot& snapshot, const LakeOffsets& offsets);
  bool MaintainIfDue(const Turn& turn);
  Status Maintain(const Turn& turn);
  Status CheckHeld(const Ledger& ledger) const;
  void Report(const Status& outcome);

  const Parts parts_;
  Registry::Entry ledger_;  // As this tierer last wrote it; null unless it holds the table.
  std::shared_ptr<const TableInfo> table_;
  std::unique_ptr<Table> lake_;
  std::unique_ptr<Source> source_;
  TableBucket first_in_turn_;           // Where a round that was cut short stopped.
  std::optional<MonotonicTime> swept_;  // When orphans were last removed, if they have been since the opening.
  bool has_committed_ = false;          // Since then.
  Upkeep upkeep_;
};

}  // namespace weir::lake
