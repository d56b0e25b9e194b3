#include "weir/lake/paimon/contents.h"

#include "weir/lake/paimon/tiers.h"

namespace weir::lake::paimon {
namespace {

// About what an entry takes in a manifest.
constexpr size_t kEntryBytes = 512;

size_t EntriesPerManifest(const Options& options) {
  return std::max<size_t>(options.target_manifest_bytes / kEntryBytes, 1);
}

// So that whatever compares these rows later need not fail.
Status CheckRows(const Layout& layout, const DataFile& file) {
  WEIR_RETURN_IF_ERROR(layout.partitions.Decode(file.place.partition));
  if (!layout.has_primary_key()) return {};
  WEIR_RETURN_IF_ERROR(layout.keys.Decode(file.first_key));
  return layout.keys.Decode(file.last_key).status();
}

}  // namespace

Result<std::optional<Contents>> Contents::Load(const Layout& layout, const Snapshot& snapshot) {
  const ManifestFolder folder(layout.root);
  Contents contents;
  for (const ListName* list : {&snapshot.base, &snapshot.delta}) {
    WEIR_ASSIGN_OR_RETURN(auto summaries, folder.ReadList(list->name));
    if (!summaries) return std::nullopt;
    for (ManifestSummary& summary : *summaries) {
      WEIR_ASSIGN_OR_RETURN(auto entries, folder.Read(summary.name));
      if (!entries) return std::nullopt;
      for (const Entry& entry : *entries) {
        const Status checked = CheckRows(layout, *entry.file);
        if (!checked.ok()) return checked.error().In("{} of {}", summary.name, layout.root.uri());
        contents.Apply(entry);
      }
      contents.manifests_.push_back({std::move(summary), *std::move(entries)});
    }
  }
  return contents;
}

Result<Contents> Contents::Require(const Layout& layout, const Snapshot& snapshot) {
  WEIR_ASSIGN_OR_RETURN(std::optional<Contents> contents, Load(layout, snapshot));
  if (contents) return *std::move(contents);
  return Error(ErrorCode::kCorruptRecord, "a manifest of snapshot {} of {} is missing", snapshot.id, layout.root.uri());
}

const Contents::Bucket& Contents::BucketAt(const Place& place) const {
  static const Bucket empty;
  const auto found = buckets_.find(place);
  return found == buckets_.end() ? empty : found->second;
}

std::vector<ManifestSummary> Contents::manifests() const {
  std::vector<ManifestSummary> summaries;
  summaries.reserve(manifests_.size());
  for (const Manifest& manifest : manifests_) summaries.push_back(manifest.summary);
  return summaries;
}

void Contents::Apply(const Entry& entry) {
  const DataFile& file = *entry.file;
  Bucket& bucket = buckets_[file.place];
  if (entry.removes ? bucket.files.erase(entry.file) > 0 : bucket.files.insert(entry.file).second) {
    file_count_ += entry.removes ? -1 : 1;
    row_count_ += entry.removes ? -file.row_count : file.row_count;
  }
  bucket.next_sequence = std::max(bucket.next_sequence, file.last_sequence + 1);
  if (bucket.files.empty()) buckets_.erase(file.place);
}

Status Contents::Write(const Layout& layout, Names& names, std::span<const Entry> entries) {
  while (!entries.empty()) {
    const std::span<const Entry> some = entries.first(std::min(entries.size(), EntriesPerManifest(layout.options)));
    WEIR_ASSIGN_OR_RETURN(ManifestSummary summary,
                          ManifestFolder(layout.root).Write(names.Manifest(), some, layout.partitions));
    manifests_.push_back({std::move(summary), {some.begin(), some.end()}});
    entries = entries.subspan(some.size());
  }
  return {};
}

Result<std::vector<ManifestSummary>> Contents::Append(const Layout& layout, Names& names,
                                                      std::span<const Entry> entries) {
  const size_t first = manifests_.size();
  WEIR_RETURN_IF_ERROR(Write(layout, names, entries));
  for (const Entry& entry : entries) Apply(entry);
  std::vector<ManifestSummary> written;
  for (size_t i = first; i < manifests_.size(); ++i) written.push_back(manifests_[i].summary);
  return written;
}

// Full manifests are left alone, until most entries are of files that have gone.
std::optional<size_t> Contents::FirstToMerge(const Options& options) const {
  std::vector<Piece> partial;  // Those after the last full one.
  size_t entry_count = 0;
  for (const Manifest& manifest : manifests_) {
    entry_count += manifest.entries.size();
    partial.push_back({manifest.entries.size()});
    if (manifest.entries.size() >= EntriesPerManifest(options)) partial.clear();
  }
  const size_t fewest = options.fewest_manifests_to_merge;
  if (manifests_.size() >= fewest && entry_count > 2 * file_count_) return 0;
  const std::optional<Window> window = partial.size() >= fewest ? PickWindow(partial, {}) : std::nullopt;
  if (!window) return std::nullopt;
  return manifests_.size() - partial.size() + window->first;
}

Status Contents::MergeManifests(const Layout& layout, Names& names) {
  const std::optional<size_t> first = FirstToMerge(layout.options);
  if (!first) return {};
  std::vector<Entry> merged;
  std::map<FilePointer, size_t, ByIdentity> added;
  for (const Manifest& manifest : std::span(manifests_).subspan(*first)) {
    for (const Entry& entry : manifest.entries) {
      if (!entry.removes) {
        added[entry.file] = merged.size();
      } else if (const auto cancelled = added.extract(entry.file)) {
        merged[cancelled.mapped()].file = nullptr;
        continue;
      } else if (*first == 0) {
        continue;
      }
      merged.push_back(entry);
    }
  }
  std::erase_if(merged, [](const Entry& entry) { return !entry.file; });
  manifests_.resize(*first);
  return Write(layout, names, merged);
}

}  // namespace weir::lake::paimon
