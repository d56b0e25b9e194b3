// tiering/retention.h: what an archive may let go of. Rules with no I/O or clock.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "weir/tiering/manifest.h"

namespace weir {

struct SnapshotPolicy {
  Milliseconds interval = std::chrono::minutes(10);  // 0 takes none.
  size_t kept = 2;
  // What a reader was last told of stays this long, since not every reader takes a lease.
  Milliseconds grace = std::chrono::minutes(10);
  // False if some readers cannot get at the snapshots, and so depend on whole changelogs.
  bool replace_changelogs = true;
};

struct Retention {
  SnapshotPolicy policy;
  bool is_keyed = false;
  std::optional<Milliseconds> log_ttl;
  WallTime now;
  Offset held_from{INT64_MAX};  // What the lake still lacks.

  // Those that only a lease could keep. The newest is never among them.
  std::vector<int64_t> SpentSnapshots(std::span<const SnapshotMark> snapshots) const;
  // Whether a piece that ends at `end` may go, while those snapshots stay. Each needs the changelog that follows it.
  bool HasExpired(const LogMark& end, std::span<const SnapshotMark> snapshots) const;
};

}  // namespace weir
