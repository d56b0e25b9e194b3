#include "weir/lake/iceberg/retention.h"

#include <ranges>

#include "weir/lake/file_names.h"

namespace weir::lake::iceberg {
namespace {

constexpr int kLandmarksInAge = 8;

// Pins what each branch or tag keeps by count, or by an age of its own.
void PinByRefs(const Json& document, const std::vector<Snapshot>& snapshots, const Options& options, WallTime now,
               std::set<int64_t>& pinned) {
  const auto pin = [&](std::optional<int64_t> next, int64_t count, std::optional<int64_t> age_millis) {
    for (const Snapshot& snapshot : std::views::reverse(snapshots)) {
      if (snapshot.id != next) continue;
      if (count-- <= 0 && (now - snapshot.time).count() >= age_millis.value_or(INT64_MIN)) return;
      pinned.insert(snapshot.id);
      next = snapshot.parent;
    }
  };
  const Json& refs = ItemsAt(document, "refs");
  if (!refs.contains(kMainBranch)) pin(CurrentSnapshotOf(document), options.min_snapshots, std::nullopt);
  for (const Json& ref : refs) {
    const bool is_tag = ref.at("type") == "tag";
    const int64_t count = is_tag ? 1 : NumberAt(ref, "min-snapshots-to-keep").value_or(options.min_snapshots);
    pin(ref.at("snapshot-id").get<int64_t>(), std::max<int64_t>(count, 1), NumberAt(ref, "max-snapshot-age-ms"));
  }
}

}  // namespace

Expiry PlanExpiry(const Json& document, const Options& options, const Owner& owner, std::set<int64_t> pinned,
                  WallTime now) {
  std::vector<Snapshot> snapshots = SnapshotsOf(document);
  PinByRefs(document, snapshots, options, now, pinned);
  Expiry plan;
  const int64_t count = std::ssize(snapshots);
  for (int64_t i = 0; i < count; ++i) {
    const Snapshot& snapshot = snapshots[i];
    // What a gap's snapshots inherited is safe for as long as the one before the gap is listed.
    const bool stays =
        pinned.contains(snapshot.id) || (i + 1 < count && IsGapInUse(snapshot, snapshots[i + 1], options, now));
    if (!stays && now - snapshot.time >= options.snapshot_age) {
      plan.expired.push_back(snapshot);
    } else if (!stays && i < count - kUnthinnedSnapshots && !plan.kept.empty() &&
               snapshot.time - plan.kept.back().time < options.snapshot_age / kLandmarksInAge &&
               FileNames::VersionOf(owner, snapshot.manifest_list)) {
      plan.thinned.push_back(snapshot);
    } else {
      plan.kept.push_back(snapshot);
    }
  }
  if (plan.thinned.size() < kThinnedAtOnce) {
    std::ranges::move(std::exchange(plan.thinned, {}), std::back_inserter(plan.kept));
    std::ranges::sort(plan.kept, {}, &Snapshot::sequence);
  }
  return plan;
}

bool IsGapInUse(const Snapshot& before, const Snapshot& after, const Options& options, WallTime now) {
  return after.sequence > before.sequence + 1 && now - after.time < options.snapshot_age;
}

}  // namespace weir::lake::iceberg
