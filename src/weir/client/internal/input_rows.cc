#include "weir/client/internal/input_rows.h"

#include <algorithm>

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "weir/record/partition_name.h"
#include "weir/record/stray_bucket.h"
#include "weir/schema/write_rules.h"

namespace weir::client {
namespace {

// Time zones, the names of nested fields and what is declared nullable make no difference to the values.
bool SameValues(const arrow::DataType& given, const arrow::DataType& wanted) {
  if (given.id() != wanted.id() || given.num_fields() != wanted.num_fields()) return false;
  if (wanted.id() == arrow::Type::TIMESTAMP) {
    return static_cast<const arrow::TimestampType&>(given).unit() ==
           static_cast<const arrow::TimestampType&>(wanted).unit();
  }
  if (wanted.num_fields() == 0) return given.Equals(wanted);
  return std::ranges::equal(given.fields(), wanted.fields(), [](const auto& one, const auto& other) {
    return SameValues(*one->type(), *other->type());
  });
}

}  // namespace

Result<InputRows> InputRows::Of(const TableView& table, const arrow::RecordBatch& batch) {
  if (batch.num_columns() == 0) return Error(ErrorCode::kInvalidArgument, "the record batch has no columns");
  WEIR_ASSIGN_OR_RETURN(std::vector<int32_t> positions, table.FindColumns(batch.schema()->field_names()));
  const std::vector<Field> columns = table.ColumnsAt(positions);
  const auto wanted = ToArrowSchema(columns);
  for (int i = 0; i < batch.num_columns(); ++i) {
    const arrow::DataType& given = *batch.schema()->field(i)->type();
    if (SameValues(given, *wanted->field(i)->type())) continue;
    return Error(ErrorCode::kInvalidArgument, "column '{}' is {}, so its Arrow type must be {} and not {}",
                 columns[i].name, columns[i].type, wanted->field(i)->type()->ToString(), given.ToString());
  }
  return InputRows(table, batch, std::move(positions));
}

InputRows::InputRows(const TableView& table, const arrow::RecordBatch& batch, std::vector<int32_t> positions)
    : size_(batch.num_rows()),
      positions_(std::move(positions)),
      reader_(ArrowRowReader::Make(batch.Slice(0), table.ColumnsAt(positions_))),
      codec_(RowFormatOf(table.info()), table.ColumnsAt(positions_)),
      given_(positions_.size()),
      row_(table.info().schema().columns.size()),
      is_as_table_(positions_.size() == row_.size() && std::ranges::is_sorted(positions_)) {}

bool InputRows::HasExactly(std::span<const int32_t> columns) const {
  return std::ranges::is_permutation(positions_, columns);
}

Result<Row> InputRows::Read(int64_t index) {
  arena_.Reset();
  reader_->Read(index, arena_, given_);
  WEIR_RETURN_IF_ERROR(codec_.Conform(given_, arena_));
  return Widened();
}

// Times that come from Arrow have no digits for Conform() to drop.
Row InputRows::ReadAgain(int64_t index) {
  arena_.Reset();
  reader_->Read(index, arena_, given_);
  return Widened();
}

Row InputRows::Widened() {
  if (is_as_table_) return given_;
  for (size_t i = 0; i < given_.size(); ++i) row_[positions_[i]] = given_[i];
  return row_;
}

Result<RowRouter> RowRouter::Make(TableView& table, bool create_partitions) {
  RowRouter router(table, create_partitions);
  if (!table.info().bucket_key.empty()) {
    WEIR_ASSIGN_OR_RETURN(router.bucket_key_, KeyCodec::ForBucketKey(table.info()));
  }
  return router;
}

Result<SharedGroup> RowRouter::GroupOf(Row row) {
  std::string name;
  if (table_.info().is_partitioned()) {
    WEIR_ASSIGN_OR_RETURN(name, PartitionNameOf(table_.info(), row));
  }
  if (!last_group_ || last_group_->partition_name != name) {
    WEIR_ASSIGN_OR_RETURN(last_group_, table_.FindGroup(name, create_partitions_));
  }
  return last_group_;
}

Result<std::optional<BucketId>> RowRouter::BucketOf(Row row, const BucketGroup& group) {
  if (!bucket_key_) return std::nullopt;
  key_.Clear();
  WEIR_RETURN_IF_ERROR(bucket_key_->Encode(row, key_));
  return BucketOfKey(table_.info(), key_.view(), group.bucket_count);
}

BucketId RowRouter::StrayBucketOf(const BucketGroup& group) const {
  return StrayBucketOfKey(table_.info(), key_.view(), group.bucket_count);
}

std::string ColumnNames(const TableInfo& table, std::span<const int32_t> positions) {
  std::string names;
  for (const int32_t position : positions) names += (names.empty() ? "" : ", ") + table.schema().columns[position].name;
  return names;
}

}  // namespace weir::client
