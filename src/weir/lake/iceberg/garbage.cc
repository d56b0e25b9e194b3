#include "weir/lake/iceberg/garbage.h"

#include <map>

#include "weir/lake/iceberg/manifests.h"

namespace weir::lake::iceberg {
namespace {

using Paths = std::set<std::string, std::less<>>;

// Another engine may spell the same folder in another way, and names are unique.
std::string NameOf(std::string_view path) { return std::string(path.substr(path.rfind('/') + 1)); }

// The kept snapshots that between them have every kept file of an expired one, newest first. A file lives through an
// unbroken line of snapshots, so of the line that ends with the current one only the first is needed, if all that
// expire are older.
std::vector<const Snapshot*> GuardsOf(const Expiry& expiry, std::optional<int64_t> current) {
  std::vector<const Snapshot*> guards;
  std::optional<int64_t> next = current;
  const Snapshot* later = nullptr;  // In that line, and not yet known to be needed.
  for (auto snapshot = expiry.kept.rbegin(); snapshot != expiry.kept.rend(); ++snapshot) {
    if (snapshot->id == next && snapshot->sequence > expiry.expired.back().sequence) {
      if (later != nullptr && later->is_cherry_pick) guards.push_back(later);
      later = &*snapshot;
      next = snapshot->parent;
    } else {
      guards.push_back(&*snapshot);
    }
  }
  if (later != nullptr) guards.insert(guards.begin(), later);
  return guards;
}

}  // namespace

Status RemoveExpiredFiles(Storage& storage, const Layout& layout, const Location& folder, const Expiry& expiry,
                          std::optional<int64_t> current) {
  if (expiry.expired.empty()) return {};
  std::vector<std::string> unused;

  struct Use {
    Manifest manifest;
    size_t by_expired = 0;
    bool is_kept = false;
  };
  std::map<std::string, Use> uses;
  for (const Snapshot& snapshot : expiry.expired) {
    WEIR_ASSIGN_OR_RETURN(std::vector<Manifest> manifests, ReadManifestList(storage, snapshot.manifest_list));
    for (const Manifest& manifest : manifests) ++uses.try_emplace(manifest.path, manifest).first->second.by_expired;
    unused.push_back(snapshot.manifest_list);
  }
  for (const Snapshot* snapshot : GuardsOf(expiry, current)) {
    WEIR_ASSIGN_OR_RETURN(std::vector<Manifest> manifests, ReadManifestList(storage, snapshot->manifest_list));
    for (const Manifest& manifest : manifests) uses.try_emplace(manifest.path, manifest).first->second.is_kept = true;
  }

  Paths files;
  for (const auto& [path, use] : uses) {
    if (use.is_kept) continue;
    unused.push_back(path);
    WEIR_ASSIGN_OR_RETURN(std::vector<Entry> entries, ReadManifest(storage, layout, use.manifest));
    for (Entry& entry : entries) files.insert(std::move(entry.file.path));
  }
  for (const auto& [path, use] : uses) {
    // A snapshot lists a file once, so a manifest that every expired one has holds none of those files.
    if (files.empty() || !use.is_kept || use.by_expired == expiry.expired.size()) continue;
    WEIR_ASSIGN_OR_RETURN(const std::vector<Entry> entries, ReadManifest(storage, layout, use.manifest));
    for (const Entry& entry : entries) files.erase(entry.file.path);
  }
  unused.insert(unused.end(), files.begin(), files.end());

  for (const std::string& path : unused) {
    const Result<Location> file = storage.Locate(path);
    if (file.ok() && file->uri().starts_with(folder.uri() + '/')) WEIR_RETURN_IF_ERROR(file->Remove());
  }
  return {};
}

Status RemoveUnusedFiles(Storage& storage, const Layout& layout, const Location& folder, const Owner& owner,
                         std::span<const Snapshot> snapshots, int64_t last_sequence, WallTime now) {
  // A listed snapshot uses every file that its own draft wrote. What it inherited is in its parent, if that is listed.
  Paths stems;
  std::set<int64_t> ids;
  for (const Snapshot& snapshot : snapshots) {
    stems.emplace(Draft::StemOf(snapshot.manifest_list));
    ids.insert(snapshot.id);
  }
  const auto is_in_used_gap = [&](int64_t sequence) {
    const auto after = std::ranges::lower_bound(snapshots, sequence, {}, &Snapshot::sequence);
    return after != snapshots.begin() && after != snapshots.end() && after->sequence != sequence &&
           IsGapInUse(*(after - 1), *after, layout.options, now);
  };

  std::map<std::string, std::string_view> unused;  // Each name, with its subfolder.
  for (const std::string_view subfolder : {kDataFolder, kMetadataFolder}) {
    WEIR_ASSIGN_OR_RETURN(const std::vector<ObjectInfo> files, (folder / subfolder).List());
    for (const ObjectInfo& file : files) {
      const std::optional<int64_t> sequence = FileNames::VersionOf(owner, file.name);
      if (sequence && *sequence <= last_sequence && !stems.contains(Draft::StemOf(file.name)) &&
          !is_in_used_gap(*sequence)) {
        unused[file.name] = subfolder;
      }
    }
  }

  Paths seen;
  for (const Snapshot& snapshot : snapshots) {
    if (unused.empty()) break;
    if (!snapshot.is_cherry_pick && (!snapshot.parent || ids.contains(*snapshot.parent))) continue;
    WEIR_ASSIGN_OR_RETURN(const std::vector<Manifest> manifests, ReadManifestList(storage, snapshot.manifest_list));
    for (const Manifest& manifest : manifests) {
      if (!seen.insert(manifest.path).second) continue;
      unused.erase(NameOf(manifest.path));
      WEIR_ASSIGN_OR_RETURN(const std::vector<Entry> entries, ReadManifest(storage, layout, manifest));
      for (const Entry& entry : entries) unused.erase(NameOf(entry.file.path));
    }
  }
  for (const auto& [name, subfolder] : unused) WEIR_RETURN_IF_ERROR((folder / subfolder / name).Remove());
  return {};
}

}  // namespace weir::lake::iceberg
