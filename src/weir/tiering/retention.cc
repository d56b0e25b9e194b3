#include "weir/tiering/retention.h"

namespace weir {

std::vector<int64_t> Retention::SpentSnapshots(std::span<const SnapshotMark> snapshots) const {
  std::vector<int64_t> spent;
  for (size_t i = 0; i + 1 < snapshots.size(); ++i) {
    const Milliseconds replaced_for = now - snapshots[i + 1].taken;
    const bool is_surplus = i + policy.kept < snapshots.size() || (log_ttl && replaced_for > *log_ttl);
    if (is_surplus && replaced_for >= policy.grace) spent.push_back(snapshots[i].id);
  }
  return spent;
}

bool Retention::HasExpired(const LogMark& end, std::span<const SnapshotMark> snapshots) const {
  if (!log_ttl || now - FromEpochMillis(end.time_ms) <= *log_ttl) return false;
  if (end.offset > held_from) return false;
  if (!is_keyed) return true;
  // A reader may have been told, until the first was taken, that there is no snapshot.
  return policy.replace_changelogs && !snapshots.empty() && now - snapshots.front().taken >= policy.grace &&
         end.offset <= snapshots.front().offset;
}

}  // namespace weir
