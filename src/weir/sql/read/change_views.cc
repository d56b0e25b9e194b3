// ViewChangelog() and ViewBinlog(), of views.h. Their columns and words are those of Fluss's Flink connector.
#include <numeric>

#include <arrow/array/array_nested.h>
#include <arrow/buffer.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/bit_util.h>

#include "weir/sql/read/conditions.h"
#include "weir/sql/read/views.h"

namespace weir::sql {
namespace {

enum Column : int32_t { kChangeType, kLogOffset, kCommitTimestamp, kFirstOther };

const std::vector<Field>& LeadingColumns() {
  static const std::vector<Field> columns = ColumnsOf(
      "_change_type STRING NOT NULL, _log_offset BIGINT NOT NULL, _commit_timestamp TIMESTAMP_LTZ(3) NOT NULL");
  return columns;
}

std::vector<Field> AfterLeadingColumns(const std::vector<Field>& others) {
  std::vector<Field> columns = LeadingColumns();
  columns.insert(columns.end(), others.begin(), others.end());
  return columns;
}

std::string_view NameOf(ChangeType type) {
  if (type == ChangeType::kUpdateBefore) return "update_before";
  if (type == ChangeType::kUpdateAfter) return "update_after";
  return type == ChangeType::kDelete ? "delete" : "insert";
}

// Reads each bucket's log in order.
class Changes : public TableView {
 public:
  using TableView::TableView;

  std::string Method(const Scan& /*scan*/) const final { return "log"; }

  Result<Splits> Plan(const Scan& scan) final {
    WEIR_ASSIGN_OR_RETURN(const Cut* const cut, source().cut());
    std::vector<BucketCut> buckets = cut->buckets;
    std::erase_if(buckets, [&scan](const BucketCut& bucket) { return !scan.wants_partition(bucket.partition_name); });
    for (const Condition& condition : scan.conditions) WEIR_RETURN_IF_ERROR(Narrow(condition, buckets));
    Splits splits;
    for (const BucketCut& bucket : buckets) {
      if (bucket.start >= bucket.end) continue;
      splits.emplace_back([this, bucket, columns = scan.columns]() -> Result<std::unique_ptr<BatchReader>> {
        WEIR_ASSIGN_OR_RETURN(const NextRecords next, source().ReadLog({bucket, StoredColumnsOf(columns), {}, true}));
        return lake::Generate([this, next, columns]() -> Result<Batch> {
          WEIR_ASSIGN_OR_RETURN(const std::optional<client::LogRecords> records, next());
          return records ? RowsOf(*records, columns) : Batch();
        });
      });
    }
    return splits;
  }

 protected:
  virtual std::vector<int32_t> StoredColumnsOf(const std::vector<int32_t>& columns) const = 0;
  virtual Result<Batch> RowsOf(const client::LogRecords& records, const std::vector<int32_t>& columns) const = 0;

  // `others` has an array for each wanted column that is not a leading one, in their order.
  Result<Batch> Assemble(Rows& leading, const arrow::ArrayVector& others, const std::vector<int32_t>& wanted) const {
    WEIR_ASSIGN_OR_RETURN(const Batch first, leading.Finish());
    std::vector<Field> fields;
    arrow::ArrayVector arrays;
    auto other = others.begin();
    for (const int32_t column : wanted) {
      fields.push_back(columns()[column]);
      arrays.push_back(column < kFirstOther ? first->column(column) : *other++);
    }
    return arrow::RecordBatch::Make(ToArrowSchema(fields), first->num_rows(), std::move(arrays));
  }

 private:
  // One more record is read at each end, so that no update that is wanted is cut in two.
  Status Narrow(const Condition& condition, std::vector<BucketCut>& buckets) const {
    const lake::ColumnRange range = RangeOf(condition);
    if (condition.column == kLogOffset) {
      for (BucketCut& bucket : buckets) {
        const auto within = [&](Int128 offset) { return Offset(std::clamp<Int128>(offset, 0, bucket.end.value)); };
        if (range.lowest) bucket.start = std::max(bucket.start, within(range.lowest->integer - 1));
        if (range.highest) bucket.end = within(range.highest->integer + 2);
      }
    } else if (condition.column == kCommitTimestamp && range.lowest && range.lowest->integer > 0) {
      // A leader refuses a time that is ahead of its clock.
      const WallTime time =
          std::min(FromEpochMillis(range.lowest->integer), SystemClock().Now() - std::chrono::minutes(1));
      WEIR_ASSIGN_OR_RETURN(const client::Table* const table, source().Open());
      WEIR_ASSIGN_OR_RETURN(client::BucketOffsets starts, table->ListOffsets(client::LogPosition::At(time)));
      for (BucketCut& bucket : buckets) bucket.start = std::max(bucket.start, starts[bucket.id]);
    }
    return {};
  }
};

class Changelog final : public Changes {
 public:
  explicit Changelog(TableSource& source)
      : Changes(source, AfterLeadingColumns(source.info().schema().columns), kFirstOther) {}

 private:
  std::vector<int32_t> StoredColumnsOf(const std::vector<int32_t>& columns) const override {
    std::vector<int32_t> stored;
    for (const int32_t column : columns) {
      if (column >= kFirstOther) stored.push_back(column - kFirstOther);
    }
    return stored;
  }

  Result<Batch> RowsOf(const client::LogRecords& records, const std::vector<int32_t>& columns) const override {
    Rows leading(LeadingColumns());
    for (int64_t row = 0; row < std::ssize(records.changes); ++row) {
      leading.Add({NameOf(records.changes[row]), records.first_offset + row, records.commit_time});
    }
    return Assemble(leading, records.rows->columns(), columns);
  }
};

class Binlog final : public Changes {
 public:
  explicit Binlog(TableSource& source) : Changes(source, ColumnsFor(source.info()), std::nullopt) {}

 private:
  static constexpr int64_t kNoRow = -1;

  static std::vector<Field> ColumnsFor(const TableInfo& table) {
    const DataType row{.kind = TypeKind::kRow, .children = table.schema().columns};
    return AfterLeadingColumns({{"before", row}, {"after", row}});
  }

  std::vector<int32_t> StoredColumnsOf(const std::vector<int32_t>& columns) const override {
    const bool needs_rows = std::ranges::any_of(columns, [](int32_t column) { return column >= kFirstOther; });
    std::vector<int32_t> stored(needs_rows ? table()->schema().columns.size() : 0);
    std::iota(stored.begin(), stored.end(), 0);
    return stored;
  }

  static Result<std::shared_ptr<arrow::Array>> RowsAt(const Batch& rows, std::vector<int64_t> places) {
    std::vector<uint8_t> validity(arrow::bit_util::BytesForBits(std::ssize(places)));
    for (int64_t i = 0; i < std::ssize(places); ++i) {
      arrow::bit_util::SetBitTo(validity.data(), i, places[i] != kNoRow);
      places[i] = std::max<int64_t>(places[i], 0);
    }
    WEIR_ASSIGN_OR_RETURN(const Batch taken, lake::TakeRows(rows, places));
    return std::make_shared<arrow::StructArray>(arrow::struct_(taken->schema()->fields()), taken->num_rows(),
                                                taken->columns(), arrow::Buffer::FromVector(std::move(validity)));
  }

  // Both halves of an update are in one batch. A changelog whose image is WAL has only the second.
  Result<Batch> RowsOf(const client::LogRecords& records, const std::vector<int32_t>& columns) const override {
    Rows leading(LeadingColumns());
    std::vector<int64_t> sides[2];
    const int64_t count = std::ssize(records.changes);
    for (int64_t row = 0; row < count; ++row) {
      const ChangeType type = records.changes[row];
      const bool is_update = type == ChangeType::kUpdateBefore || type == ChangeType::kUpdateAfter;
      leading.Add({is_update ? "update" : NameOf(type), records.first_offset + row, records.commit_time});
      sides[0].push_back(type == ChangeType::kUpdateBefore || type == ChangeType::kDelete ? row : kNoRow);
      const bool has_after = type == ChangeType::kUpdateBefore ? ++row < count : type != ChangeType::kDelete;
      sides[1].push_back(has_after ? row : kNoRow);
    }
    arrow::ArrayVector others;
    for (const int32_t column : columns) {
      if (column < kFirstOther) continue;
      WEIR_ASSIGN_OR_RETURN(others.emplace_back(), RowsAt(records.rows, sides[column - kFirstOther]));
    }
    return Assemble(leading, others, columns);
  }
};

}  // namespace

std::unique_ptr<Relation> ViewChangelog(TableSource& source) { return std::make_unique<Changelog>(source); }
std::unique_ptr<Relation> ViewBinlog(TableSource& source) { return std::make_unique<Binlog>(source); }

}  // namespace weir::sql
