#include "weir/lake/iceberg/contents.h"

#include <ranges>
#include <set>

#include "weir/lake/iceberg/document.h"
#include "weir/lake/iceberg/tiers.h"

namespace weir::lake::iceberg {
namespace {

// Data files and their rows, delete files, the rows of each kind of them, and bytes.
constexpr std::string_view kAddedKeys[] = {"added-data-files",       "added-records",          "added-delete-files",
                                           "added-position-deletes", "added-equality-deletes", "added-files-size"};
constexpr std::string_view kRemovedKeys[] = {"deleted-data-files",       "deleted-records",
                                             "removed-delete-files",     "removed-position-deletes",
                                             "removed-equality-deletes", "removed-files-size"};
constexpr std::string_view kTotalKeys[] = {"total-data-files",       "total-records",          "total-delete-files",
                                           "total-position-deletes", "total-equality-deletes", "total-files-size"};

// A manifest is held whole while it is rewritten, with a kilobyte of statistics for each column of each entry.
size_t MostEntriesOf(const Layout& layout) { return std::clamp<size_t>(10'000 / layout.field_ids.size(), 64, 1000); }

void PickToMerge(std::vector<const Manifest*> manifests, size_t most_entries, std::set<const Manifest*>& picked) {
  std::ranges::stable_sort(manifests, std::greater(), &Manifest::live_count);
  std::vector<Piece> pieces;
  pieces.reserve(manifests.size());
  for (const Manifest* manifest : manifests) {
    pieces.push_back({manifest->live_count, static_cast<uint64_t>(manifest->live_count)});
  }
  const Run run = PickRun(pieces, most_entries);
  picked.insert(manifests.begin() + run.begin, manifests.begin() + run.end);
}

}  // namespace

std::vector<const File*> Bucket::FilesOf(Content content) const {
  std::vector<const File*> found;
  for (const auto& [path, listed] : files) {
    if (listed.file.content == content) found.push_back(&listed.file);
  }
  return found;
}

Result<Contents> Contents::Read(Storage& storage, const Layout& layout, const std::string& manifest_list) {
  WEIR_ASSIGN_OR_RETURN(std::vector<Manifest> manifests, ReadManifestList(storage, manifest_list));
  Contents contents;
  for (Manifest& item : manifests) {
    if (item.live_count == 0) continue;
    if (ItemsAt(item.record, "partition_spec_id") != layout.spec_id) {
      return Error(ErrorCode::kInvalidTable, "{} has files that another engine wrote with other partitions or buckets",
                   item.path);
    }
    const auto& manifest = contents.manifests_.emplace_back(std::make_shared<Manifest>(std::move(item)));
    WEIR_ASSIGN_OR_RETURN(std::vector<Entry> entries, ReadManifest(storage, layout, *manifest));
    for (Entry& entry : entries) {
      const Content content = entry.file.content;
      if (static_cast<size_t>(content) >= contents.totals_.size() || entry.file.row_count < 0 ||
          manifest->has_deletes == (content == Content::kData) || entry.tuple.size() != layout.partition.size()) {
        return Error(ErrorCode::kCorruptRecord, "{} has a malformed entry for {}", manifest->path, entry.file.path);
      }
      Add(entry.file, 1, contents.totals_);
      contents.buckets_[entry.tuple].files[entry.file.path] = {entry.file, manifest};
    }
  }
  return contents;
}

Result<Contents::Written> Contents::Apply(const Draft& draft, Edits edits) {
  Counts added;
  Counts removed;
  std::vector<Entry> entries[2];  // Of data files, and of delete files.
  std::set<const Manifest*> stale;
  for (auto& [tuple, edit] : edits) {
    Bucket& bucket = buckets_[tuple];
    for (const File* file : edit.removed) {
      Add(*file, 1, removed);
      Add(*file, -1, totals_);
      const auto listed = bucket.files.find(file->path);
      stale.insert(listed->second.manifest.get());
      bucket.files.erase(listed);
    }
    for (Entry& entry : edit.added) {
      Add(entry.file, 1, added);
      Add(entry.file, 1, totals_);
      bucket.files[entry.file.path].file = entry.file;
      entries[entry.file.content != Content::kData].push_back(std::move(entry));
    }
    bucket.index = std::move(edit.index);
    bucket.is_compact = false;
  }

  Manifests next;
  std::erase_if(manifests_, [](const auto& manifest) { return manifest->live_count == 0; });
  for (const bool has_deletes : {false, true}) {
    std::vector<const Manifest*> intact;
    for (const auto& manifest : manifests_) {
      if (manifest->has_deletes == has_deletes && !stale.contains(manifest.get())) intact.push_back(manifest.get());
    }
    PickToMerge(std::move(intact), MostEntriesOf(draft.layout), stale);
    Manifests old;
    for (const auto& manifest : manifests_) {
      if (manifest->has_deletes == has_deletes && stale.contains(manifest.get())) old.push_back(manifest);
    }
    WEIR_RETURN_IF_ERROR(Rewrite(draft, std::move(entries[has_deletes]), old, next));
  }
  std::ranges::copy_if(manifests_, std::back_inserter(next),
                       [&](const auto& kept) { return !stale.contains(kept.get()); });
  manifests_ = std::move(next);

  std::vector<Json> records;
  records.reserve(manifests_.size());
  for (const auto& manifest : manifests_) records.push_back(manifest->record);
  Written written;
  WEIR_ASSIGN_OR_RETURN(written.manifest_list, WriteManifestList(draft, records));
  Summarize(added, kAddedKeys, /*with_zeros=*/false, written.summary);
  Summarize(removed, kRemovedKeys, /*with_zeros=*/false, written.summary);
  Summarize(totals_, kTotalKeys, /*with_zeros=*/true, written.summary);
  return written;
}

void Contents::Add(const File& file, int sign, Counts& counts) {
  Count& count = counts[static_cast<size_t>(file.content)];
  count.files += sign;
  count.rows += sign * file.row_count;
  count.size_bytes += sign * static_cast<int64_t>(file.size_bytes);
}

void Contents::Summarize(const Counts& counts, std::span<const std::string_view> keys, bool with_zeros, Json& summary) {
  const auto& [data, positions, equalities] = counts;
  const int64_t values[] = {
      data.files,     data.rows,       positions.files + equalities.files,
      positions.rows, equalities.rows, data.size_bytes + positions.size_bytes + equalities.size_bytes};
  for (size_t i = 0; i < std::size(values); ++i) {
    if (with_zeros || values[i] != 0) summary[keys[i]] = std::to_string(values[i]);
  }
}

Status Contents::Rewrite(const Draft& draft, std::vector<Entry> added, const Manifests& old, Manifests& written) {
  std::vector<Entry> pending;
  const auto take = [&](Entry& entry) {
    pending.push_back(std::move(entry));
    return pending.size() < MostEntriesOf(draft.layout) ? Status() : Flush(draft, pending, written);
  };
  // The oldest fill the first manifests, which later commits are then the least likely to touch.
  for (const auto& manifest : std::views::reverse(old)) {
    WEIR_ASSIGN_OR_RETURN(std::vector<Entry> entries, ReadManifest(draft.storage, draft.layout, *manifest));
    for (Entry& entry : entries) {
      const bool is_live = buckets_[entry.tuple].files.contains(entry.file.path);
      entry.status = is_live ? EntryStatus::kExisting : EntryStatus::kDeleted;
      if (!is_live) entry.snapshot_id = draft.snapshot_id;
      WEIR_RETURN_IF_ERROR(take(entry));
    }
  }
  for (Entry& entry : added) WEIR_RETURN_IF_ERROR(take(entry));
  return pending.empty() ? Status() : Flush(draft, pending, written);
}

Status Contents::Flush(const Draft& draft, std::vector<Entry>& entries, Manifests& written) {
  const auto manifest = std::make_shared<Manifest>();
  for (const Entry& entry : entries) {
    if (entry.status != EntryStatus::kDeleted) buckets_[entry.tuple].files[entry.file.path].manifest = manifest;
  }
  WEIR_ASSIGN_OR_RETURN(*manifest, WriteManifest(draft, std::exchange(entries, {})));
  written.insert(written.begin(), manifest);
  return {};
}

}  // namespace weir::lake::iceberg
