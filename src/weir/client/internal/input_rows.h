// client/internal/input_rows.h: a caller's record batch as rows of a table, and the bucket that each belongs in.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "weir/client/internal/table_view.h"
#include "weir/record/arrow_bridge.h"
#include "weir/record/key_codec.h"
#include "weir/record/row_codec.h"

namespace weir::client {

class InputRows {
 public:
  // Matches the batch's columns with the table's by name, and checks their types.
  static Result<InputRows> Of(const TableView& table, const arrow::RecordBatch& batch);

  int64_t size() const { return size_; }
  // Whether the batch's columns are these, in any order.
  bool HasExactly(std::span<const int32_t> columns) const;

  // As wide as the table, with nulls for the columns that the batch lacks. Valid until the next call.
  Result<Row> Read(int64_t index);
  // The same for a row that Read() has accepted.
  Row ReadAgain(int64_t index);

 private:
  InputRows(const TableView& table, const arrow::RecordBatch& batch, std::vector<int32_t> positions);

  Row Widened();

  int64_t size_;
  std::vector<int32_t> positions_;
  std::unique_ptr<ArrowRowReader> reader_;
  RowCodec codec_;
  Arena arena_;
  std::vector<Value> given_;
  std::vector<Value> row_;
  bool is_as_table_;  // The batch has all of its columns, in order.
};

// Not thread-safe.
class RowRouter {
 public:
  static Result<RowRouter> Make(TableView& table, bool create_partitions);

  Result<SharedGroup> GroupOf(Row row);
  // Nothing if the table has no bucket key.
  Result<std::optional<BucketId>> BucketOf(Row row, const BucketGroup& group);
  // Of the row that BucketOf() last gave a bucket for: see record/stray_bucket.h.
  BucketId StrayBucketOf(const BucketGroup& group) const;

 private:
  RowRouter(TableView& table, bool create_partitions) : table_(table), create_partitions_(create_partitions) {}

  TableView& table_;
  bool create_partitions_;
  std::optional<KeyCodec> bucket_key_;
  Buffer key_;
  SharedGroup last_group_;
};

// "a, b, c".
std::string ColumnNames(const TableInfo& table, std::span<const int32_t> positions);

}  // namespace weir::client
