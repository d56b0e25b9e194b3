#include "weir/sql/read/key_lookup.h"

#include <numeric>

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "weir/lake/files/keys.h"
#include "weir/record/partition_name.h"

namespace weir::sql {
namespace {

constexpr int64_t kMostKeys = 10'000;
// One prefix may find any number of rows.
constexpr int64_t kKeysAtATime = 1024;
constexpr int64_t kPrefixesAtATime = 16;

bool HasSearchablePrefix(const TableInfo& table) {
  const auto& prefix = table.bucket_key;
  return prefix.size() < table.stored_key.size() &&
         std::equal(prefix.begin(), prefix.end(), table.stored_key.begin()) &&
         (!table.options.lake_format || table.options.kv_format_version >= 2);
}

// Each row of one with each of the other.
Result<Batch> Cross(const Batch& left, const Batch& right) {
  std::vector<int64_t> of_left;
  std::vector<int64_t> of_right;
  for (int64_t row = 0; row < left->num_rows() * right->num_rows(); ++row) {
    of_left.push_back(row / right->num_rows());
    of_right.push_back(row % right->num_rows());
  }
  WEIR_ASSIGN_OR_RETURN(Batch crossed, lake::TakeRows(left, of_left));
  WEIR_ASSIGN_OR_RETURN(const Batch repeated, lake::TakeRows(right, of_right));
  for (int column = 0; column < right->num_columns(); ++column) {
    crossed = *crossed->AddColumn(crossed->num_columns(), right->schema()->field(column), repeated->column(column));
  }
  return crossed;
}

Result<Batch> Distinct(const Batch& rows) {
  std::vector<int32_t> all(rows->num_columns());
  std::iota(all.begin(), all.end(), 0);
  WEIR_ASSIGN_OR_RETURN(const lake::Keys keys, lake::Keys::Of(*rows, all));
  return lake::TakeRows(rows, keys.LastOfEach(keys.Order()));
}

}  // namespace

Result<Batch> PartitionValuesOf(const TableInfo& table, const std::string& partition_name) {
  Arena arena;
  std::vector<Value> row(table.schema().columns.size());
  WEIR_RETURN_IF_ERROR(ParsePartitionName(table, partition_name, arena, row));
  std::vector<Field> fields;
  std::vector<Value> values;
  for (const int32_t column : table.partition_key) {
    fields.push_back(table.schema().columns[column]);
    values.push_back(row[column]);
  }
  const auto writer = ArrowRowWriter::Make(fields);
  writer->Add(values);
  return writer->Finish();
}

std::optional<KeyLookup> KeyLookup::For(const TableSource& source, const Scan& scan) {
  const TableInfo& table = source.info();
  std::optional<KeyLookup> lookup = By(table.stored_key, source, scan);
  if (lookup || !HasSearchablePrefix(table)) return lookup;
  lookup = By(table.bucket_key, source, scan);
  if (lookup) lookup->is_by_prefix_ = true;
  return lookup;
}

std::optional<KeyLookup> KeyLookup::By(const std::vector<int32_t>& key, const TableSource& source, const Scan& scan) {
  KeyLookup lookup;
  for (const int32_t column : key) {
    const auto list = std::ranges::find_if(scan.conditions, [column](const Condition& condition) {
      return condition.column == column && condition.test == Condition::Test::kOneOf;
    });
    // A key may have a finer time than SQL is shown.
    const TypeKind kind = source.info().schema().columns[column].type.kind;
    if (list == scan.conditions.end() || kind == TypeKind::kTime) return std::nullopt;
    lookup.lists_.push_back(*list);
  }
  lookup.partitions_ = source.PartitionsOf(scan);
  lookup.key_count_ = std::ssize(lookup.partitions_);
  for (const Condition& list : lookup.lists_) {
    lookup.key_count_ *= list.values->num_rows();
    if (lookup.key_count_ > kMostKeys) return std::nullopt;
  }
  return lookup;
}

Result<Batch> KeyLookup::Keys(const TableSource& source) const {
  Batch keys;
  if (source.info().is_partitioned()) {
    std::vector<Batch> partitions;
    for (const std::string& name : partitions_) {
      WEIR_ASSIGN_OR_RETURN(partitions.emplace_back(), PartitionValuesOf(source.info(), name));
    }
    WEIR_ASSIGN_OR_RETURN(keys, lake::Concatenate(partitions));
  }
  for (const Condition& list : lists_) {
    WEIR_ASSIGN_OR_RETURN(const Batch values, Distinct(list.values));
    WEIR_ASSIGN_OR_RETURN(keys, keys ? Cross(keys, values) : values);
  }
  return keys;
}

Result<std::unique_ptr<BatchReader>> KeyLookup::Read(TableSource& source, const std::vector<int32_t>& columns) const {
  if (key_count_ == 0) return lake::ReaderOf({});
  WEIR_ASSIGN_OR_RETURN(const Batch keys, Keys(source));
  WEIR_ASSIGN_OR_RETURN(const client::Table* const table, source.Open());
  std::vector<Batch> runs;
  const int64_t step = is_by_prefix_ ? kPrefixesAtATime : kKeysAtATime;
  for (int64_t first = 0; first < keys->num_rows(); first += step) runs.push_back(keys->Slice(first, step));
  return lake::Transform(lake::ReaderOf(std::move(runs)), [table, columns](const Batch& run) -> Result<Batch> {
    WEIR_ASSIGN_OR_RETURN(const client::FoundRows found, table->LookupWithStrays(*run));
    return Select(found.rows, columns);
  });
}

}  // namespace weir::sql
