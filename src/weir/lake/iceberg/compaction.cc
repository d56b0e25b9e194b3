#include "weir/lake/iceberg/compaction.h"

#include "weir/lake/iceberg/bucket_writer.h"
#include "weir/lake/iceberg/row_index.h"
#include "weir/lake/iceberg/tiers.h"

namespace weir::lake::iceberg {
namespace {

using Files = std::vector<const File*>;

// When there is a delete for one row in three, the files that have lost one in four are rewritten. That leaves a margin
// of new deletes to pay for the next time.
constexpr int64_t kWastefulOneIn = 3;
constexpr int64_t kRewrittenOneIn = 4;
// Fewer deletes wait until files are due to be merged anyway.
constexpr int64_t kManyDeletes = 10'000;

int64_t RowsOf(const Files& files) {
  int64_t rows = 0;
  for (const File* file : files) rows += file->row_count;
  return rows;
}

// Merged files of a log table follow one another, so that each still has an unbroken range of offsets.
Files PickToMerge(Files files, bool by_offset, const Options& options, size_t shortest) {
  std::ranges::sort(files, {}, [=](const File* file) { return by_offset ? file->first_offset : -file->row_count; });
  std::vector<Piece> pieces;
  for (const File* file : files) pieces.push_back({file->row_count, file->size_bytes});
  const Run run = PickRun(pieces, options.target_file_bytes, shortest);
  return {files.begin() + run.begin, files.begin() + run.end};
}

void AddMuchDeleted(const Files& data, const Positions& deleted, const Options& options, Files& picked) {
  uint64_t size_bytes = 0;
  for (const File* file : data) {
    const auto found = deleted.find(file->path);
    const int64_t count = found == deleted.end() ? 0 : found->second.cardinality();
    if (count * kRewrittenOneIn < file->row_count || std::ranges::count(picked, file) > 0) continue;
    if (size_bytes >= 2 * options.target_file_bytes || picked.size() >= 2 * kLongestRun) return;
    if (count < file->row_count) size_bytes += file->size_bytes;
    picked.push_back(file);
  }
}

Status RewriteData(const Draft& draft, const Tuple& tuple, Files files, const Positions& deleted, BucketEdit& edit) {
  std::ranges::sort(files, {}, &File::first_offset);
  DataWriter writer(draft, tuple, edit);
  for (const File* file : files) {
    const auto gone = deleted.find(file->path);
    if (gone == deleted.end() || std::cmp_less(gone->second.cardinality(), file->row_count)) {
      WEIR_RETURN_IF_ERROR(LiveRows::Visit(draft.storage, *file, draft.layout.columns, deleted,
                                           [&](const Batch& rows, auto) { return writer.Write(rows); }));
    }
    if (edit.index) edit.index->Forget(file->path);
    edit.removed.push_back(file);
  }
  return writer.Finish();
}

}  // namespace

Result<std::optional<BucketEdit>> CompactBucket(const Draft& draft, const Tuple& tuple, Bucket& bucket) {
  const Options& options = draft.layout.options;
  const Files data = bucket.FilesOf(Content::kData);
  const Files deletes = bucket.FilesOf(Content::kPositionDeletes);
  Files old_data = PickToMerge(data, !draft.layout.table->has_primary_key(), options, kShortestRun);
  // Delete files go along with data files if they can, which saves them a commit.
  Files old_deletes = PickToMerge(deletes, false, options, old_data.empty() ? kShortestRun : 2);
  bool is_wasteful = !deletes.empty() && RowsOf(deletes) * kWastefulOneIn >= RowsOf(data);
  if (old_data.empty() && old_deletes.empty() && (!is_wasteful || RowsOf(deletes) < kManyDeletes)) return std::nullopt;
  if (old_deletes.size() == kLongestRun) {
    // Each rewrite of data would read the whole backlog of them.
    old_data.clear();
    is_wasteful = false;
  }

  BucketEdit edit{.index = std::move(bucket.index)};
  WEIR_ASSIGN_OR_RETURN(Positions deleted, FindPositionDeletes(draft.storage, bucket, is_wasteful ? data : old_data));
  if (is_wasteful) {
    AddMuchDeleted(data, deleted, options, old_data);
    old_deletes = deletes;
  }
  WEIR_RETURN_IF_ERROR(RewriteData(draft, tuple, old_data, deleted, edit));

  // Other delete files go on naming the data files that are gone, to no effect, until they are merged in their turn.
  if (!is_wasteful) {
    WEIR_ASSIGN_OR_RETURN(deleted, ReadPositionDeletes(draft.storage, bucket, old_deletes));
  }
  for (const File* file : old_data) deleted.erase(file->path);
  // The lowest number that reaches its targets spares the readers of newer data files from opening it.
  int64_t sequence = 0;
  for (const auto& [path, positions] : deleted) sequence = std::max(sequence, bucket.files.at(path).file.sequence);
  WEIR_RETURN_IF_ERROR(WritePositionDeletes(draft, tuple, deleted, sequence, edit));
  edit.removed.insert(edit.removed.end(), old_deletes.begin(), old_deletes.end());
  return edit;
}

}  // namespace weir::lake::iceberg
