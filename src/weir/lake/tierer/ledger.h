// lake/tierer/ledger.h: who tiers a table, and which of its lake snapshots readers are given.
#pragma once

#include <optional>
#include <string>

#include "weir/lake/format.h"
#include "weir/lake/tierer/offsets.h"
#include "weir/meta/meta_store.h"

namespace weir::lake {

// The only one that may register a table's snapshots.
struct Holder {
  enum class Kind { kNobody, kNode, kJob };  // A job is Fluss's Flink tiering job.

  Kind kind = Kind::kNobody;
  NodeId node;
  int64_t incarnation = 0;
  // A job's lease ends then. With nobody, a job may have the table from then on.
  WallTime until;

  static Holder OfNode(NodeId node, int64_t incarnation) { return {Kind::kNode, node, incarnation}; }
  static Holder OfJob(WallTime until) { return {.kind = Kind::kJob, .until = until}; }
  static Holder Nobody(WallTime until = {}) { return {.until = until}; }

  bool IsLiveJob(WallTime now) const { return kind == Kind::kJob && now < until; }
  bool operator==(const Holder&) const = default;
};

struct Ledger {
  Holder holder;
  int64_t epoch = 0;  // Rises whenever the table is taken.

  std::optional<TieredSnapshot> snapshot;
  LakeOffsets offsets;
  int64_t generation = 0;  // Rises with each new offsets file.
  WallTime registered;     // When that was.

  std::string failure;  // Why the last round or the last upkeep failed, or empty.
  Revision revision;    // Of the record; it is not stored.

  // The log from here on is not yet in the lake.
  Offset EndOf(const TableBucket& id) const;

  void Register(TieredSnapshot newer, LakeOffsets its_offsets, WallTime now);
  // So that the table is tiered anew, from what its log and rows hold.
  void Forget();

  std::string Encode() const;
  static Result<Ledger> Decode(TableId table, std::string_view value);
};

}  // namespace weir::lake
