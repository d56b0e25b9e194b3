// lake/iceberg/retention.h: which snapshots a table lets go. No I/O.
//
// Every commit rewrites the list of snapshots, and an hour of them at one a second is megabytes. So beyond the newest
// few hundred, Weir's own are thinned out to a few for the retention's age. One that is thinned out only leaves the
// list: its files stay, for whoever is still reading it, until the snapshot after the gap is of that age.
#pragma once

#include <set>
#include <vector>

#include "weir/lake/iceberg/document.h"
#include "weir/lake/iceberg/options.h"
#include "weir/lake/ownership.h"

namespace weir::lake::iceberg {

inline constexpr int64_t kUnthinnedSnapshots = 200;
inline constexpr size_t kThinnedAtOnce = 20;

// All by sequence number.
struct Expiry {
  std::vector<Snapshot> kept;
  std::vector<Snapshot> expired;
  std::vector<Snapshot> thinned;
};

// It keeps `pinned`, and what the table's branches and tags keep. Call it within ReadingJson().
Expiry PlanExpiry(const Json& document, const Options& options, const Owner& owner, std::set<int64_t> pinned,
                  WallTime now);

// Whether snapshots between two that are listed next to each other may be in use.
bool IsGapInUse(const Snapshot& before, const Snapshot& after, const Options& options, WallTime now);

}  // namespace weir::lake::iceberg
