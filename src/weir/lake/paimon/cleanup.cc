#include "weir/lake/paimon/cleanup.h"

namespace weir::lake::paimon {
namespace {

// From the table's root.
using Paths = std::set<std::string>;

Status AddPaths(const Layout& layout, const DataFile& file, Paths& paths) {
  WEIR_ASSIGN_OR_RETURN(const std::string folder, layout.PathOf(file.place, ""));
  paths.insert(folder + file.name);
  for (const std::string& name : file.extra_files) paths.insert(folder + name);
  return {};
}

// All that a batch read of the snapshot needs.
Result<Paths> PathsUsed(const Layout& layout, const Snapshot& snapshot, const Contents& contents) {
  Paths paths = {ManifestFolder::PathOf(snapshot.base.name), ManifestFolder::PathOf(snapshot.delta.name)};
  for (const ManifestSummary& manifest : contents.manifests()) paths.insert(ManifestFolder::PathOf(manifest.name));
  for (const auto& [place, bucket] : contents.buckets()) {
    for (const FilePointer& file : bucket.files) WEIR_RETURN_IF_ERROR(AddPaths(layout, *file, paths));
  }
  return paths;
}

// Adds the paths that are used by the first snapshot from `id` on that can still be read, and returns its id. It stops
// short of `end`.
Result<int64_t> AddOldestWhole(const Layout& layout, int64_t id, int64_t end, Paths& used) {
  for (; id < end; ++id) {
    WEIR_ASSIGN_OR_RETURN(const Snapshot snapshot, SnapshotFolder(layout.root, layout.owner).Require(id));
    WEIR_ASSIGN_OR_RETURN(const std::optional<Contents> contents, Contents::Load(layout, snapshot));
    if (!contents) continue;
    WEIR_ASSIGN_OR_RETURN(Paths paths, PathsUsed(layout, snapshot, *contents));
    used.merge(paths);
    break;
  }
  return id;
}

// The files of the table's tags, and of its branches' tags and snapshots.
Result<std::vector<Location>> ListPins(const Location& root) {
  std::vector<Location> pins;
  for (const std::string_view folder : {"tag", "branch"}) {
    WEIR_ASSIGN_OR_RETURN(const std::vector<ObjectInfo> files, (root / folder).ListAll());
    for (const ObjectInfo& file : files) {
      const std::string path = fmt::format("/{}/{}", folder, file.name);
      const std::string_view parent = std::string_view(path).substr(0, path.rfind('/'));
      const std::string_view name = std::string_view(path).substr(parent.size() + 1);
      if ((parent.ends_with("/tag") && name.starts_with("tag-")) ||
          (parent.ends_with("/snapshot") && name.starts_with(SnapshotFolder::kPrefix))) {
        pins.push_back(root / folder / file.name);
      }
    }
  }
  return pins;
}

// A snapshot with its lists. One that is gone reads as empty.
struct Listed {
  Snapshot snapshot;
  std::vector<ManifestSummary> base;
  std::vector<ManifestSummary> delta;
  bool whole = true;

  static Result<Listed> Read(const Layout& layout, Snapshot snapshot) {
    Listed listed{std::move(snapshot)};
    for (const auto& [name, into] :
         {std::tie(listed.snapshot.base.name, listed.base), std::tie(listed.snapshot.delta.name, listed.delta)}) {
      WEIR_ASSIGN_OR_RETURN(auto summaries, ManifestFolder(layout.root).ReadList(name));
      listed.whole = listed.whole && summaries;
      if (summaries) into = *std::move(summaries);
    }
    return listed;
  }
};

// What expiring snapshots leave unused, in the order in which it is to go: nothing goes before what it leads to.
struct Garbage {
  Paths data;
  Paths manifests;
  Paths lists;

  // A file that a commit removes and adds again has only changed its level.
  Status AddRemovedBy(const Layout& layout, const Listed& listed) {
    if (std::ranges::all_of(listed.delta, [](const auto& manifest) { return manifest.removed_count == 0; })) return {};
    Paths added;
    for (const ManifestSummary& manifest : listed.delta) {
      WEIR_ASSIGN_OR_RETURN(const auto entries, ManifestFolder(layout.root).Read(manifest.name));
      for (const auto& [removes, file] : entries.value_or(std::vector<Entry>())) {
        WEIR_RETURN_IF_ERROR(AddPaths(layout, *file, removes ? data : added));
      }
    }
    for (const std::string& path : added) data.erase(path);
    return {};
  }

  Status AddChangelogOf(const Layout& layout, const Snapshot& snapshot) {
    if (!snapshot.changelog) return {};
    const ManifestFolder folder(layout.root);
    WEIR_ASSIGN_OR_RETURN(const auto summaries, folder.ReadList(snapshot.changelog->name));
    lists.insert(ManifestFolder::PathOf(snapshot.changelog->name));
    for (const ManifestSummary& manifest : summaries.value_or(std::vector<ManifestSummary>())) {
      manifests.insert(ManifestFolder::PathOf(manifest.name));
      WEIR_ASSIGN_OR_RETURN(const auto entries, folder.Read(manifest.name));
      for (const Entry& entry : entries.value_or(std::vector<Entry>())) {
        WEIR_RETURN_IF_ERROR(AddPaths(layout, *entry.file, data));
      }
    }
    return {};
  }

  // Once a manifest has left the lists it never comes back.
  Status AddStep(const Layout& layout, const Listed& expiring, const Listed& next) {
    lists.insert(ManifestFolder::PathOf(expiring.snapshot.base.name));
    lists.insert(ManifestFolder::PathOf(expiring.snapshot.delta.name));
    for (const auto* list : {&expiring.base, &expiring.delta}) {
      for (const ManifestSummary& manifest : *list) manifests.insert(ManifestFolder::PathOf(manifest.name));
    }
    for (const auto* list : {&next.base, &next.delta}) {
      for (const ManifestSummary& manifest : *list) manifests.erase(ManifestFolder::PathOf(manifest.name));
    }
    WEIR_RETURN_IF_ERROR(AddChangelogOf(layout, expiring.snapshot));
    return AddRemovedBy(layout, next);
  }
};

bool IsPastRetention(const Options& options, const Snapshot& snapshot, const Snapshot& head, WallTime now) {
  return head.id - snapshot.id >= options.most_snapshots ||
         ToEpochMillis(now) - snapshot.time_millis > options.snapshot_lifetime.count();
}

}  // namespace

Status Cleaner::ReadPins(const Layout& layout) {
  WEIR_ASSIGN_OR_RETURN(const std::vector<Location> files, ListPins(layout.root));
  std::map<std::string, Paths> known = std::exchange(pins_, {});
  for (const Location& file : files) {
    WEIR_ASSIGN_OR_RETURN(const std::optional<Snapshot> pin, ReadSnapshot(file));
    if (!pin) continue;
    pins_.insert(known.extract(pin->delta.name));
    if (pins_.contains(pin->delta.name)) continue;
    WEIR_ASSIGN_OR_RETURN(const std::optional<Contents> contents, Contents::Load(layout, *pin));
    if (!contents) continue;  // It was made of a snapshot that was expiring, and nobody can read it.
    WEIR_ASSIGN_OR_RETURN(pins_[pin->delta.name], PathsUsed(layout, *pin, *contents));
  }
  return {};
}

Status Cleaner::RemoveUnlessPinned(const Layout& layout, const std::string& path) const {
  const bool pinned = std::ranges::any_of(pins_, [&path](const auto& pin) { return pin.second.contains(path); });
  return pinned ? Status() : (layout.root / path).Remove();
}

void Cleaner::Note(const Snapshot& snapshot) {
  if (!earliest_) earliest_ = snapshot;
}

Status Cleaner::Expire(const Layout& layout, const Snapshot& head, int64_t lowest_kept, WallTime now) {
  const Options& options = layout.options;
  const int64_t first = earliest_->id;
  lowest_kept = std::min(lowest_kept, head.id - options.fewest_snapshots + 1);
  if (first >= lowest_kept || !IsPastRetention(options, *earliest_, head, now)) return {};
  WEIR_ASSIGN_OR_RETURN(const std::optional<int64_t> unread, ReadConsumersPosition(layout.root));
  lowest_kept = std::min(lowest_kept, unread.value_or(INT64_MAX));
  if (first >= lowest_kept) return {};

  const SnapshotFolder snapshots(layout.root, layout.owner);
  WEIR_RETURN_IF_ERROR(snapshots.CheckStillThere(head));
  Garbage garbage;
  WEIR_ASSIGN_OR_RETURN(Listed kept, Listed::Read(layout, *earliest_));
  // One that is not whole was being removed when an expiry was cut short.
  while (kept.snapshot.id < lowest_kept && (!kept.whole || (kept.snapshot.id - first < options.most_to_expire &&
                                                            IsPastRetention(options, kept.snapshot, head, now)))) {
    WEIR_ASSIGN_OR_RETURN(Snapshot snapshot, snapshots.Require(kept.snapshot.id + 1));
    WEIR_ASSIGN_OR_RETURN(Listed next, Listed::Read(layout, std::move(snapshot)));
    WEIR_RETURN_IF_ERROR(garbage.AddStep(layout, kept, next));
    kept = std::move(next);
  }
  // Without its lists there is no telling which manifests later snapshots use.
  if (!kept.whole) return {};

  WEIR_RETURN_IF_ERROR(ReadPins(layout));
  WEIR_RETURN_IF_ERROR(snapshots.HintEarliest(kept.snapshot.id));
  for (const Paths* paths : {&garbage.data, &garbage.manifests, &garbage.lists}) {
    for (const std::string& path : *paths) WEIR_RETURN_IF_ERROR(RemoveUnlessPinned(layout, path));
  }
  for (int64_t id = first; id < kept.snapshot.id; ++id) WEIR_RETURN_IF_ERROR(snapshots.Remove(id));
  earliest_ = std::move(kept.snapshot);
  // A writer that was paused may have left it at a snapshot that has now gone.
  return snapshots.MendLatestHint(head.id);
}

// A file that is named for a snapshot which still exists is in use if it is from the attempt that made that snapshot.
// An older one is in use if the oldest snapshot uses it, for no later one can take it up again.
Status Cleaner::RemoveOrphans(const Layout& layout, const Snapshot& head, const Contents& contents) {
  WEIR_ASSIGN_OR_RETURN(const std::vector<ObjectInfo> files, layout.root.ListAll());
  std::map<int64_t, std::map<std::string_view, std::vector<const ObjectInfo*>>> attempts;
  for (const ObjectInfo& file : files) {
    const std::optional<int64_t> id = FileNames::VersionOf(layout.owner, file.name);
    const std::string_view attempt = Names::AttemptOf(file.name);
    if (id && *id <= head.id && !attempt.empty()) attempts[*id][attempt].push_back(&file);
  }

  const SnapshotFolder snapshots(layout.root, layout.owner);
  WEIR_ASSIGN_OR_RETURN(const SnapshotFolder::Listing listing, snapshots.List());
  WEIR_ASSIGN_OR_RETURN(Paths used, PathsUsed(layout, head, contents));
  WEIR_ASSIGN_OR_RETURN(const int64_t earliest, AddOldestWhole(layout, listing.earliest, head.id, used));
  // Below the hint there may be a refused writer's snapshot, in the place of one whose files are still in use.
  WEIR_ASSIGN_OR_RETURN(const std::optional<int64_t> hinted, snapshots.ReadEarliestHint());
  if (hinted > earliest) WEIR_RETURN_IF_ERROR(AddOldestWhole(layout, *hinted, head.id, used));
  WEIR_RETURN_IF_ERROR(ReadPins(layout));
  WEIR_RETURN_IF_ERROR(snapshots.CheckStillThere(head));

  for (auto& [id, by_attempt] : attempts) {
    if (id >= earliest) {
      if (by_attempt.size() == 1 && id <= swept_through_) continue;
      WEIR_ASSIGN_OR_RETURN(const Snapshot snapshot, snapshots.Require(id));
      by_attempt.erase(Names::AttemptOf(snapshot.delta.name));
    }
    for (const auto& [attempt, its_files] : by_attempt) {
      for (const ObjectInfo* file : its_files) {
        if (!used.contains(file->name)) WEIR_RETURN_IF_ERROR(RemoveUnlessPinned(layout, file->name));
      }
    }
  }
  for (const int64_t id : listing.strays) {
    WEIR_ASSIGN_OR_RETURN(const std::optional<Snapshot> stray, snapshots.Read(id));
    if (stray && FileNames::VersionOf(layout.owner, stray->delta.name)) WEIR_RETURN_IF_ERROR(snapshots.Remove(id));
  }
  swept_through_ = head.id;
  return {};
}

}  // namespace weir::lake::paimon
