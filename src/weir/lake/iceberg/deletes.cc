#include "weir/lake/iceberg/deletes.h"

#include <numeric>

#include <arrow/array/array_binary.h>
#include <arrow/array/array_primitive.h>
#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/record_batch.h>

#include "weir/lake/files/arrow_result.h"
#include "weir/lake/iceberg/row_index.h"
#include "weir/lake/iceberg/statistics.h"

namespace weir::lake::iceberg {
namespace {

constexpr int32_t kDeleteFieldIds[] = {2147483546, 2147483545};
constexpr int64_t kDeleteBatchRows = 4096;

const std::shared_ptr<arrow::Schema>& DeleteSchema() {
  static const auto schema =
      arrow::schema({WithFieldId(arrow::field("file_path", arrow::utf8(), false), kDeleteFieldIds[0]),
                     WithFieldId(arrow::field("pos", arrow::int64(), false), kDeleteFieldIds[1])});
  return schema;
}

// A bucket's rows agree in the rest of the primary key.
bool IsByPrimaryKey(const Layout& layout, const File& file) {
  std::vector<int32_t> ids = file.equality_ids;
  for (const int32_t position : layout.table->partition_key) std::erase(ids, layout.field_ids[layout.places[position]]);
  return !ids.empty() && std::ranges::is_permutation(ids, layout.key_columns, {}, {},
                                                     [&](int32_t column) { return layout.field_ids[column]; });
}

}  // namespace

Result<Positions> ReadPositionDeletes(Storage& storage, const Bucket& bucket, std::span<const File* const> files) {
  Positions positions;
  for (const File* file : files) {
    const auto read = [&](const Batch& rows, std::span<const uint32_t>) -> Status {
      const auto& paths = static_cast<const arrow::StringArray&>(*rows->column(0));
      const auto& numbers = static_cast<const arrow::Int64Array&>(*rows->column(1));
      const File* target = nullptr;
      roaring::Roaring* deleted = nullptr;
      for (int64_t row = 0; row < rows->num_rows(); ++row) {
        if (row == 0 || paths.GetView(row) != paths.GetView(row - 1)) {
          const auto listed = bucket.files.find(paths.GetView(row));
          const bool applies = listed != bucket.files.end() && listed->second.file.sequence <= file->sequence;
          target = applies ? &listed->second.file : nullptr;
          deleted = nullptr;
        }
        if (target == nullptr || numbers.Value(row) < 0 || numbers.Value(row) >= target->row_count) continue;
        if (deleted == nullptr) deleted = &positions[target->path];
        deleted->add(numbers.Value(row));
      }
      return {};
    };
    WEIR_RETURN_IF_ERROR(LiveRows::Visit(storage, *file, DeleteSchema(), {}, read));
  }
  return positions;
}

Result<Positions> FindPositionDeletes(Storage& storage, const Bucket& bucket, std::span<const File* const> targets) {
  int64_t oldest = INT64_MAX;
  for (const File* target : targets) oldest = std::min(oldest, target->sequence);
  std::vector<const File*> files = bucket.FilesOf(Content::kPositionDeletes);
  std::erase_if(files, [oldest](const File* file) { return file->sequence < oldest; });
  return ReadPositionDeletes(storage, bucket, files);
}

Status AddEqualityDeletes(Storage& storage, const Layout& layout, KeyStore& keys, const Bucket& bucket,
                          Positions& positions) {
  std::vector<const File*> files = bucket.FilesOf(Content::kEqualityDeletes);
  if (files.empty()) return {};
  std::ranges::sort(files, {}, &File::sequence);
  WEIR_ASSIGN_OR_RETURN(const std::unique_ptr<KeyMap> last_deleted, keys.NewMap());
  for (const File* file : files) {
    if (!IsByPrimaryKey(layout, *file)) {
      return Error(ErrorCode::kInvalidTable, "{} deletes by other columns than the primary key", file->path);
    }
    WEIR_RETURN_IF_ERROR(VisitKeys(storage, layout, *file, {}, [&](const Keys& found, std::span<const uint32_t>) {
      std::vector<KeyMap::Change> changes(found.size());
      for (int64_t row = 0; row < found.size(); ++row) changes[row] = {found[row], file->sequence};
      return last_deleted->Apply(changes);
    }));
  }
  for (const File* file : bucket.FilesOf(Content::kData)) {
    if (file->sequence >= files.back()->sequence) continue;
    const auto match = [&](const Keys& found, std::span<const uint32_t> places) -> Status {
      std::vector<std::string_view> wanted(found.size());
      for (int64_t row = 0; row < found.size(); ++row) wanted[row] = found[row];
      WEIR_ASSIGN_OR_RETURN(const std::vector<std::optional<uint64_t>> sequences, last_deleted->Find(wanted));
      for (int64_t row = 0; row < found.size(); ++row) {
        if (std::cmp_greater(sequences[row].value_or(0), file->sequence)) positions[file->path].add(places[row]);
      }
      return {};
    };
    WEIR_RETURN_IF_ERROR(VisitKeys(storage, layout, *file, {}, match));
  }
  return {};
}

Status WritePositionDeletes(const Draft& draft, const Tuple& tuple, const Positions& positions, int64_t sequence,
                            BucketEdit& edit) {
  if (positions.empty()) return {};
  const Location location = draft.NewDeleteFile();
  const ParquetOptions options{.codec = draft.layout.options.codec, .row_group_bytes = draft.buffer_bytes / 2};
  WEIR_ASSIGN_OR_RETURN(const auto writer, ParquetWriter::Create(location, DeleteSchema(), options));
  arrow::StringBuilder paths;
  arrow::Int64Builder numbers;
  const auto flush = [&]() -> Status {
    const int64_t row_count = numbers.length();
    arrow::ArrayVector columns(2);
    WEIR_RETURN_IF_ERROR(FromArrow(paths.Finish(&columns.front()) & numbers.Finish(&columns.back())));
    return writer->Write(arrow::RecordBatch::Make(DeleteSchema(), row_count, std::move(columns)));
  };
  for (const auto& [path, deleted] : positions) {
    for (const uint32_t position : deleted) {
      if (numbers.length() == kDeleteBatchRows) WEIR_RETURN_IF_ERROR(flush());
      WEIR_RETURN_IF_ERROR(FromArrow(paths.Append(path) & numbers.Append(position)));
    }
  }
  WEIR_RETURN_IF_ERROR(flush());
  WEIR_ASSIGN_OR_RETURN(const FileSummary summary, writer->Finish());

  // With whole paths as bounds, a reader need not open this for the files outside them.
  constexpr Metrics kWhole[] = {{true, SIZE_MAX}, {true, SIZE_MAX}};
  const File file{location.uri(), Content::kPositionDeletes, summary.row_count, summary.size_bytes, sequence};
  edit.added.push_back(
      Entry::Added(draft, tuple, file, StatisticsOf(summary, *DeleteSchema(), kDeleteFieldIds, kWhole)));
  return {};
}

Result<LiveRows> LiveRows::Open(Storage& storage, const File& file, std::shared_ptr<arrow::Schema> columns,
                                const Positions& deleted) {
  if (file.row_count > UINT32_MAX) return Error(ErrorCode::kInvalidTable, "{} has more than 2^32 rows", file.path);
  WEIR_ASSIGN_OR_RETURN(const Location location, storage.Locate(file.path));
  WEIR_ASSIGN_OR_RETURN(std::unique_ptr<BatchReader> rows, ReadParquet(location, file.size_bytes, std::move(columns)));
  const auto found = deleted.find(file.path);
  return LiveRows(std::move(rows), found == deleted.end() ? nullptr : &found->second);
}

Status LiveRows::Visit(Storage& storage, const File& file, std::shared_ptr<arrow::Schema> columns,
                       const Positions& deleted,
                       absl::FunctionRef<Status(const Batch&, std::span<const uint32_t>)> visit) {
  WEIR_ASSIGN_OR_RETURN(LiveRows reader, Open(storage, file, std::move(columns), deleted));
  while (true) {
    WEIR_ASSIGN_OR_RETURN(const Batch rows, reader.Next());
    if (!rows) return {};
    WEIR_RETURN_IF_ERROR(visit(rows, reader.positions()));
  }
}

Result<Batch> LiveRows::Next() {
  while (true) {
    WEIR_ASSIGN_OR_RETURN(Batch rows, rows_->Next());
    if (!rows) return rows;
    const uint32_t first = std::exchange(next_position_, next_position_ + rows->num_rows());
    positions_.resize(rows->num_rows());
    std::iota(positions_.begin(), positions_.end(), first);
    if (deleted_ == nullptr || std::erase_if(positions_, [&](uint32_t at) { return deleted_->contains(at); }) == 0) {
      return rows;
    }
    if (positions_.empty()) continue;
    std::vector<int64_t> places(positions_.size());
    std::ranges::transform(positions_, places.begin(), [first](uint32_t at) { return at - first; });
    return TakeRows(rows, places);
  }
}

}  // namespace weir::lake::iceberg
