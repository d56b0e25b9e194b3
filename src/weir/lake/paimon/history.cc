// OpenHistory(), of table.h.
#include <deque>

#include <arrow/array/array_primitive.h>
#include <arrow/record_batch.h>

#include "weir/lake/files/parquet.h"
#include "weir/lake/paimon/contents.h"
#include "weir/lake/paimon/table.h"
#include "weir/record/arrow_bridge.h"

namespace weir::lake::paimon {
namespace {

// Rows that lie together in a file, and that no other row of their bucket comes between.
struct Stretch {
  FilePointer file;
  int64_t first_row = 0;
  int64_t row_count = 0;
  LogRange range;
};

class History final : public HistoryReader {
 public:
  History(std::shared_ptr<const Layout> layout, std::shared_ptr<const TableInfo> table, const Contents& contents)
      : layout_(std::move(layout)),
        table_(std::move(table)),
        schema_(ToArrowSchema(table_->schema().columns)),
        has_offsets_(layout_->schema.has_system_columns()) {
    for (const auto& [place, bucket] : contents.buckets()) {
      partitions_[place.partition].insert(partitions_[place.partition].end(), bucket.files.begin(), bucket.files.end());
    }
  }

  Result<std::optional<Rows>> Next() override {
    while (stretches_.empty() || stretches_.front().row_count == 0) {
      if (!stretches_.empty()) {
        stretches_.pop_front();
        continue;
      }
      if (partitions_.empty()) return std::nullopt;
      const auto partition = partitions_.extract(partitions_.begin());
      WEIR_ASSIGN_OR_RETURN(partition_name_, layout_->NameOf(*table_, partition.key()));
      WEIR_RETURN_IF_ERROR(PutInOrder(partition.mapped()));
    }
    Stretch& stretch = stretches_.front();
    WEIR_ASSIGN_OR_RETURN(const Batch stored, ReadFrom(stretch));
    stretch.first_row += stored->num_rows();
    stretch.row_count -= stored->num_rows();
    return RowsOf(*stored, BucketId(stretch.range.bucket));
  }

 private:
  Result<std::unique_ptr<BatchReader>> Open(const DataFile& file, std::shared_ptr<arrow::Schema> schema) const {
    WEIR_ASSIGN_OR_RETURN(const Location location, layout_->Locate(file.place, file.name));
    return ReadParquet(location, file.size_bytes, std::move(schema));
  }

  // By the files' statistics, unless those leave a doubt.
  Status PutInOrder(std::span<const FilePointer> files) {
    bool known = true;
    for (const FilePointer& file : files) {
      const std::optional<LogRange> range = LogRange::Of(*layout_, *file);
      known = known && range;
      stretches_.push_back({file, 0, file->row_count, range.value_or(LogRange{file->place.bucket})});
    }
    if (!has_offsets_) {
      std::ranges::sort(stretches_, [](const Stretch& left, const Stretch& right) {
        return left.range != right.range ? left.range < right.range : IsWrittenBefore(*left.file, *right.file);
      });
      return {};
    }
    std::ranges::sort(stretches_, {}, &Stretch::range);
    const auto overlap = [](const Stretch& left, const Stretch& right) {
      return left.range.bucket == right.range.bucket && left.range.last_offset >= right.range.first_offset;
    };
    if (known && std::ranges::adjacent_find(stretches_, overlap) == stretches_.end()) return {};

    stretches_.clear();
    for (const FilePointer& file : files) WEIR_RETURN_IF_ERROR(Scan(file));
    std::ranges::stable_sort(stretches_, {}, &Stretch::range);
    return {};
  }

  // Finds its stretches by reading the bucket and the offset of every row.
  Status Scan(const FilePointer& file) {
    const auto system = std::span(layout_->file_schema->fields()).last(3);
    WEIR_ASSIGN_OR_RETURN(const auto reader, Open(*file, arrow::schema({system[0], system[1]})));
    for (int64_t row = 0;;) {
      WEIR_ASSIGN_OR_RETURN(const Batch rows, reader->Next());
      if (!rows) return {};
      const arrow::Int32Array buckets(rows->column_data(0));
      const arrow::Int64Array offsets(rows->column_data(1));
      if (buckets.null_count() + offsets.null_count() > 0) {
        return Error(ErrorCode::kCorruptRecord, "{} of {} has rows with no {} or no {}", file->name,
                     layout_->root.uri(), kBucketColumn, kOffsetColumn);
      }
      for (int64_t i = 0; i < rows->num_rows(); ++i, ++row) {
        const LogRange range{buckets.Value(i), offsets.Value(i), offsets.Value(i)};
        const LogRange* before = row > 0 ? &stretches_.back().range : nullptr;
        if (!before || before->bucket != range.bucket || before->last_offset + Int128{1} != range.first_offset) {
          stretches_.push_back({file, row, 0, range});
        }
        stretches_.back().range.last_offset = range.last_offset;
        ++stretches_.back().row_count;
      }
    }
  }

  // Some of its first rows.
  Result<Batch> ReadFrom(const Stretch& stretch) {
    if (file_ != stretch.file || stretch.first_row < batch_first_row_) {
      WEIR_ASSIGN_OR_RETURN(reader_, Open(*stretch.file, layout_->file_schema));
      file_ = stretch.file;
      batch_first_row_ = batch_end_row_ = 0;
    }
    while (batch_end_row_ <= stretch.first_row) {
      WEIR_ASSIGN_OR_RETURN(batch_, reader_->Next());
      if (!batch_) {
        return Error(ErrorCode::kCorruptRecord, "{} of {} has fewer rows than its manifest says", file_->name,
                     layout_->root.uri());
      }
      batch_first_row_ = std::exchange(batch_end_row_, batch_end_row_ + batch_->num_rows());
    }
    return batch_->Slice(stretch.first_row - batch_first_row_, stretch.row_count);
  }

  Result<std::optional<Rows>> RowsOf(const arrow::RecordBatch& stored, BucketId bucket) const {
    arrow::ArrayVector columns = stored.columns();
    columns.resize(layout_->schema.columns().size());
    columns.resize(schema_->num_fields());  // Null where the lake has yet to add one.
    Rows rows{partition_name_};
    WEIR_ASSIGN_OR_RETURN(rows.changes.rows, Conform(schema_, columns, stored.num_rows()));
    rows.changes.types.assign(stored.num_rows(), ChangeType::kAppend);
    if (!has_offsets_) return rows;
    rows.bucket = bucket;
    rows.changes.offsets = stored.column(stored.num_columns() - 2);
    rows.changes.times = stored.column(stored.num_columns() - 1);
    return rows;
  }

  const std::shared_ptr<const Layout> layout_;
  const std::shared_ptr<const TableInfo> table_;
  const std::shared_ptr<arrow::Schema> schema_;
  const bool has_offsets_;
  std::map<std::string, std::vector<FilePointer>> partitions_;  // Those not yet begun.

  std::string partition_name_;
  std::deque<Stretch> stretches_;  // What is left of that partition.

  FilePointer file_;
  std::unique_ptr<BatchReader> reader_;
  Batch batch_;
  int64_t batch_first_row_ = 0;
  int64_t batch_end_row_ = 0;
};

}  // namespace

Result<std::unique_ptr<HistoryReader>> OpenHistory(std::shared_ptr<const Layout> layout,
                                                   std::shared_ptr<const TableInfo> table, SnapshotId snapshot) {
  if (layout->has_primary_key()) {
    return Error(ErrorCode::kInvalidTable, "{} has a primary key, so its lake keeps no history", table->path);
  }
  WEIR_ASSIGN_OR_RETURN(const Snapshot found, SnapshotFolder(layout->root, layout->owner).Require(snapshot.value));
  WEIR_ASSIGN_OR_RETURN(const Contents contents, Contents::Require(*layout, found));
  return std::make_unique<History>(std::move(layout), std::move(table), contents);
}

}  // namespace weir::lake::paimon
