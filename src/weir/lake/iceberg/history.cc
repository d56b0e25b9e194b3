#include "weir/lake/iceberg/history.h"

#include <deque>
#include <numeric>

#include <arrow/array/array_primitive.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "weir/lake/iceberg/deletes.h"
#include "weir/record/arrow_bridge.h"
#include "weir/record/partition_name.h"

namespace weir::lake::iceberg {
namespace {

constexpr int64_t kSortedBatchRows = 4096;

std::span<const int64_t> OffsetsOf(const Batch& rows, int32_t column) {
  const auto& offsets = static_cast<const arrow::Int64Array&>(*rows->column(column));
  return {offsets.raw_values(), static_cast<size_t>(offsets.length())};
}

// One bucket's rows by offset. Files that are in order are streamed; where a rewrite has mixed the rows, they are
// sorted a window of offsets at a time, with a pass over those files for each.
class OrderedRows {
 public:
  OrderedRows(Storage& storage, const Layout& layout, size_t buffer_bytes, std::vector<const File*> files,
              Positions deleted)
      : storage_(storage), layout_(layout), buffer_bytes_(buffer_bytes), deleted_(std::move(deleted)) {
    std::ranges::sort(files, {}, &File::first_offset);
    waiting_.assign(files.begin(), files.end());
  }

  // Null at the end.
  Result<Batch> Next() {
    while (sorted_.empty()) {
      if (streamed_) {
        WEIR_ASSIGN_OR_RETURN(Batch rows, streamed_->Next());
        if (rows) return rows;
        streamed_.reset();
      } else if (!mixed_.empty()) {
        WEIR_RETURN_IF_ERROR(SortWindow());
      } else if (!waiting_.empty()) {
        WEIR_RETURN_IF_ERROR(TakeOverlapping());
      } else {
        return Batch();
      }
    }
    Batch rows = std::move(sorted_.front());
    sorted_.pop_front();
    return rows;
  }

 private:
  Status TakeOverlapping() {
    for (int64_t last = INT64_MAX; !waiting_.empty() && waiting_.front()->first_offset <= last; waiting_.pop_front()) {
      last = mixed_.empty() ? waiting_.front()->last_offset : std::max(last, waiting_.front()->last_offset);
      mixed_.push_back(waiting_.front());
    }
    window_start_ = INT64_MIN;
    if (mixed_.size() > 1) return {};

    bool is_sorted = true;
    int64_t previous = INT64_MIN;
    const auto check = [&](const Batch& rows, auto) {
      for (const int64_t offset : OffsetsOf(rows, 0)) is_sorted &= std::exchange(previous, offset) <= offset;
      return Status();
    };
    const File& file = *mixed_.front();
    WEIR_RETURN_IF_ERROR(LiveRows::Visit(storage_, file, layout_.Project({&layout_.offset_column, 1}), {}, check));
    if (!is_sorted) return {};
    mixed_.clear();
    WEIR_ASSIGN_OR_RETURN(streamed_, LiveRows::Open(storage_, file, layout_.columns, deleted_));
    return {};
  }

  // The window starts with no end, and is cut to its first half whenever it outgrows the buffer.
  Status SortWindow() {
    int64_t last = INT64_MAX;
    std::vector<Batch> held;
    size_t held_bytes = 0;
    const auto hold = [&](const Batch& rows, auto) -> Status {
      const std::span<const int64_t> offsets = OffsetsOf(rows, layout_.offset_column);
      std::vector<int64_t> places;
      for (size_t row = 0; row < offsets.size(); ++row) {
        if (offsets[row] >= window_start_ && offsets[row] <= last) places.push_back(row);
      }
      if (places.empty()) return {};
      WEIR_ASSIGN_OR_RETURN(held.emplace_back(), TakeRows(rows, places));
      held_bytes += SizeBytesOf(*held.back());
      if (held_bytes <= buffer_bytes_ / 3) return {};
      WEIR_ASSIGN_OR_RETURN(const Batch all, Concatenate(std::exchange(held, {})));
      const std::span<const int64_t> all_offsets = OffsetsOf(all, layout_.offset_column);
      std::vector<int64_t> order = OrderOf(all_offsets);
      last = all_offsets[order[order.size() / 2]];
      std::erase_if(order, [&](int64_t row) { return all_offsets[row] > last; });
      WEIR_ASSIGN_OR_RETURN(held.emplace_back(), TakeRows(all, order));
      held_bytes = SizeBytesOf(*held.back());
      return {};
    };
    for (const File* file : mixed_) {
      if (file->last_offset < window_start_ || file->first_offset > last) continue;
      WEIR_RETURN_IF_ERROR(LiveRows::Visit(storage_, *file, layout_.columns, deleted_, hold));
    }
    if (last == INT64_MAX) {
      mixed_.clear();
    } else {
      window_start_ = last + 1;
    }
    if (held.empty()) return {};

    WEIR_ASSIGN_OR_RETURN(const Batch all, Concatenate(std::exchange(held, {})));
    const std::vector<int64_t> order = OrderOf(OffsetsOf(all, layout_.offset_column));
    for (std::span rest = order; !rest.empty();) {
      const size_t count = std::min<size_t>(rest.size(), kSortedBatchRows);
      WEIR_ASSIGN_OR_RETURN(sorted_.emplace_back(), TakeRows(all, rest.first(count)));
      rest = rest.subspan(count);
    }
    return {};
  }

  static std::vector<int64_t> OrderOf(std::span<const int64_t> offsets) {
    std::vector<int64_t> order(offsets.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [offsets](int64_t row) { return offsets[row]; });
    return order;
  }

  Storage& storage_;
  const Layout& layout_;
  const size_t buffer_bytes_;
  const Positions deleted_;
  std::deque<const File*> waiting_;
  std::optional<LiveRows> streamed_;
  std::vector<const File*> mixed_;
  int64_t window_start_ = 0;
  std::deque<Batch> sorted_;
};

class Reader final : public HistoryReader {
 public:
  Reader(Storage& storage, Layout layout, Contents contents, size_t buffer_bytes)
      : storage_(storage),
        layout_(std::move(layout)),
        contents_(std::move(contents)),
        buffer_bytes_(buffer_bytes),
        columns_(ToArrowSchema(layout_.table->schema().columns)),
        next_bucket_(contents_.buckets().begin()) {}

  Result<std::optional<Rows>> Next() override {
    while (true) {
      if (bucket_) {
        WEIR_ASSIGN_OR_RETURN(const Batch rows, bucket_->Next());
        if (rows) return ToRows(*rows);
      }
      if (next_bucket_ == contents_.buckets().end()) return std::nullopt;
      const auto& [tuple, bucket] = *next_bucket_++;
      if (!tuple.back().is_number_integer() || !bucket.FilesOf(Content::kEqualityDeletes).empty()) {
        return Error(ErrorCode::kCorruptRecord,
                     "the Iceberg table of the log table {} has equality deletes, or rows of "
                     "no bucket",
                     layout_.table->path);
      }
      bucket_id_ = BucketId(tuple.back().get<int32_t>());
      std::vector<const File*> files = bucket.FilesOf(Content::kData);
      WEIR_ASSIGN_OR_RETURN(Positions deleted, FindPositionDeletes(storage_, bucket, files));
      bucket_.emplace(storage_, layout_, buffer_bytes_, std::move(files), std::move(deleted));
    }
  }

 private:
  Result<std::optional<Rows>> ToRows(const arrow::RecordBatch& stored) const {
    static const auto time_schema = arrow::schema({arrow::field("", arrow::timestamp(arrow::TimeUnit::MILLI, "UTC"))});
    const int64_t row_count = stored.num_rows();
    arrow::ArrayVector arrays(columns_->num_fields());
    for (size_t i = 0; i < arrays.size(); ++i) {
      if (layout_.places[i] >= 0) arrays[i] = stored.column(layout_.places[i]);
    }
    Rows rows{.bucket = bucket_id_};
    WEIR_ASSIGN_OR_RETURN(rows.changes.rows, Conform(columns_, arrays, row_count));
    WEIR_ASSIGN_OR_RETURN(const Batch times,
                          Conform(time_schema, std::array{stored.column(layout_.timestamp_column)}, row_count));
    rows.changes.types.assign(row_count, ChangeType::kAppend);
    rows.changes.offsets = stored.column(layout_.offset_column);
    rows.changes.times = times->column(0);

    const TableInfo& table = *layout_.table;
    if (table.is_partitioned()) {
      Arena arena;
      std::vector<Value> first(arrays.size());
      ArrowRowReader::Make(rows.changes.rows, table.schema().columns)->Read(0, arena, first);
      WEIR_ASSIGN_OR_RETURN(rows.partition_name, PartitionNameOf(table, first));
    }
    return rows;
  }

  Storage& storage_;
  const Layout layout_;
  Contents contents_;
  const size_t buffer_bytes_;
  const std::shared_ptr<arrow::Schema> columns_;
  std::map<Tuple, Bucket>::iterator next_bucket_;
  BucketId bucket_id_;
  std::optional<OrderedRows> bucket_;
};

}  // namespace

Result<std::unique_ptr<HistoryReader>> ReadHistory(Storage& storage, Layout layout, const std::string& manifest_list,
                                                   size_t buffer_bytes) {
  WEIR_ASSIGN_OR_RETURN(Contents contents, Contents::Read(storage, layout, manifest_list));
  return std::make_unique<Reader>(storage, std::move(layout), std::move(contents), buffer_bytes);
}

}  // namespace weir::lake::iceberg
