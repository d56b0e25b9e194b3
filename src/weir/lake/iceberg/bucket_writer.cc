#include "weir/lake/iceberg/bucket_writer.h"

#include <numeric>
#include <set>

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "weir/lake/iceberg/row_index.h"
#include "weir/lake/iceberg/statistics.h"

namespace weir::lake::iceberg {
namespace {

constexpr int64_t kMostRowsInFile = INT32_MAX;

std::vector<Metrics> MetricsOf(const Layout& layout) {
  const Options& options = layout.options;
  std::vector<Metrics> metrics;
  for (const auto& column : layout.columns->fields()) {
    const auto own = options.column_metrics.find(column->name());
    metrics.push_back(own == options.column_metrics.end() ? options.metrics : own->second);
  }
  metrics[layout.offset_column] = {};  // Files are put in order by it.
  return metrics;
}

Status Append(const Draft& draft, BucketId bucket, ChangeReader& reader, DataWriter& writer) {
  while (true) {
    WEIR_ASSIGN_OR_RETURN(const std::optional<Changes> changes, reader.Next());
    if (!changes) return {};
    WEIR_ASSIGN_OR_RETURN(const Batch rows, draft.layout.ToFileRows(*changes, bucket));
    WEIR_RETURN_IF_ERROR(writer.Write(rows));
  }
}

// Each key's last change deletes the row that it had, even one from earlier in this commit, and may add another.
Status Upsert(const Layout& layout, BucketId bucket, const Changes& changes, RowIndex& index, DataWriter& writer,
              Positions& deleted) {
  WEIR_ASSIGN_OR_RETURN(const Batch rows, layout.ToFileRows(changes, bucket));
  WEIR_ASSIGN_OR_RETURN(const Keys keys, Keys::Of(*rows, layout.key_columns));
  const std::vector<int64_t> last = keys.LastOfEach(keys.Order());
  WEIR_RETURN_IF_ERROR(index.Displace(keys, last, deleted));
  std::vector<int64_t> kept;
  std::vector<int64_t> removed;
  for (const int64_t row : last) {
    const ChangeType type = changes.types[row];
    (type == ChangeType::kDelete || type == ChangeType::kUpdateBefore ? removed : kept).push_back(row);
  }
  WEIR_RETURN_IF_ERROR(index.Remove(keys, removed));
  if (kept.empty()) return {};
  WEIR_ASSIGN_OR_RETURN(const Batch added, TakeRows(rows, kept));
  return writer.Write(added);
}

// Takes out each data file whose every row is deleted, and its part of `deleted`. Fluss's connector takes such a file
// for the end of its bucket, and would miss the rows of those after it.
Status DropEmptiedFiles(Storage& storage, const Bucket& bucket, BucketEdit& edit, Positions& deleted) {
  const auto drops = [&](const File& file) {
    if (file.content != Content::kData || edit.index->HasRowsIn(file.path)) return false;
    edit.index->Forget(file.path);
    deleted.erase(file.path);
    return true;
  };
  const std::set<const File*> removed(edit.removed.begin(), edit.removed.end());
  for (const auto& [path, listed] : bucket.files) {
    if (drops(listed.file) && !removed.contains(&listed.file)) edit.removed.push_back(&listed.file);
  }
  for (Entry& entry : std::exchange(edit.added, {})) {
    if (!drops(entry.file)) {
      edit.added.push_back(std::move(entry));
      continue;
    }
    WEIR_ASSIGN_OR_RETURN(const Location unused, storage.Locate(entry.file.path));
    WEIR_RETURN_IF_ERROR(unused.Remove());
  }
  return {};
}

}  // namespace

Status DataWriter::Write(const Batch& rows) {
  const Layout& layout = draft_.layout;
  if (!file_) {
    const Location location = draft_.NewDataFile();
    const ParquetOptions options{.codec = layout.options.codec,
                                 .row_group_bytes = std::min(layout.options.row_group_bytes, draft_.buffer_bytes / 2)};
    WEIR_ASSIGN_OR_RETURN(file_, ParquetWriter::Create(location, layout.columns, options));
    path_ = location.uri();
  }
  if (edit_.index) {
    WEIR_ASSIGN_OR_RETURN(const Keys keys, Keys::Of(*rows, layout.key_columns));
    std::vector<uint32_t> positions(rows->num_rows());
    std::iota(positions.begin(), positions.end(), file_->row_count());
    WEIR_RETURN_IF_ERROR(edit_.index->Place(keys, path_, positions));
  }
  WEIR_RETURN_IF_ERROR(file_->Write(rows));
  const bool is_full = file_->size_bytes() >= layout.options.target_file_bytes || file_->row_count() >= kMostRowsInFile;
  return is_full ? Finish() : Status();
}

Status DataWriter::Finish() {
  if (!file_) return {};
  WEIR_ASSIGN_OR_RETURN(const FileSummary summary, std::exchange(file_, nullptr)->Finish());
  const Layout& layout = draft_.layout;
  edit_.added.push_back(Entry::Added(draft_, tuple_,
                                     {path_, Content::kData, summary.row_count, summary.size_bytes, draft_.sequence},
                                     StatisticsOf(summary, *layout.columns, layout.field_ids, MetricsOf(layout))));
  return {};
}

Result<BucketEdit> WriteChanges(const Draft& draft, KeyStore& keys, const Tuple& tuple, Bucket& bucket,
                                const BucketPlace& place, ChangeReader& changes) {
  const Layout& layout = draft.layout;
  BucketEdit edit{.index = std::move(bucket.index)};
  DataWriter writer(draft, tuple, edit);
  if (!layout.table->has_primary_key()) {
    WEIR_RETURN_IF_ERROR(Append(draft, place.bucket, changes, writer));
    WEIR_RETURN_IF_ERROR(writer.Finish());
    return edit;
  }

  if (place.replaces) {
    for (const auto& [path, listed] : bucket.files) edit.removed.push_back(&listed.file);
    WEIR_ASSIGN_OR_RETURN(edit.index, RowIndex::Build(draft.storage, layout, keys, Bucket()));
  }
  Positions deleted;
  while (true) {
    // It is held as it came, in the file's types, and in the order of its keys, beside a row group.
    WEIR_ASSIGN_OR_RETURN(const std::optional<Changes> gathered, Gather(changes, draft.buffer_bytes / 4));
    if (!gathered) break;
    if (!edit.index) {
      WEIR_ASSIGN_OR_RETURN(edit.index, RowIndex::Build(draft.storage, layout, keys, bucket));
    }
    WEIR_RETURN_IF_ERROR(Upsert(layout, place.bucket, *gathered, *edit.index, writer, deleted));
  }
  WEIR_RETURN_IF_ERROR(writer.Finish());
  if (edit.index) WEIR_RETURN_IF_ERROR(DropEmptiedFiles(draft.storage, bucket, edit, deleted));
  WEIR_RETURN_IF_ERROR(WritePositionDeletes(draft, tuple, deleted, draft.sequence, edit));
  return edit;
}

Status ConvertEqualityDeletes(const Draft& draft, KeyStore& keys, const Tuple& tuple, const Bucket& bucket,
                              BucketEdit& edit) {
  const std::vector<const File*> files = bucket.FilesOf(Content::kEqualityDeletes);
  const bool is_done = files.empty() || std::ranges::count(edit.removed, files.front()) > 0;
  if (is_done) return {};
  Positions deleted;
  WEIR_RETURN_IF_ERROR(AddEqualityDeletes(draft.storage, draft.layout, keys, bucket, deleted));
  if (!edit.index) {
    WEIR_ASSIGN_OR_RETURN(edit.index, RowIndex::Build(draft.storage, draft.layout, keys, bucket));
  }
  WEIR_RETURN_IF_ERROR(DropEmptiedFiles(draft.storage, bucket, edit, deleted));
  edit.removed.insert(edit.removed.end(), files.begin(), files.end());
  return WritePositionDeletes(draft, tuple, deleted, draft.sequence, edit);
}

}  // namespace weir::lake::iceberg
