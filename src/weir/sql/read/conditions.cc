#include "weir/sql/read/conditions.h"

#include <arrow/record_batch.h>

#include "weir/schema/table_info.h"

namespace weir::sql {
namespace {

using Test = Condition::Test;

Predicate LeafOf(const Condition& condition, const Field& column) {
  Predicate leaf{.function = Predicate::Function::kIn, .field_id = column.id};
  if (condition.test == Test::kAtLeast) leaf.function = Predicate::Function::kGreaterOrEqual;
  if (condition.test == Test::kAtMost) leaf.function = Predicate::Function::kLessOrEqual;
  const bool is_text = column.type.kind == TypeKind::kChar || column.type.kind == TypeKind::kString;
  const auto reader = ArrowRowReader::Make(condition.values, {&column, 1});
  Arena arena;
  for (int64_t row = 0; row < condition.values->num_rows(); ++row) {
    Value value;
    reader->Read(row, arena, {&value, 1});
    leaf.literals.push_back({column.type.kind, value, std::string(is_text ? value.bytes() : "")});
  }
  return leaf;
}

// Bytes have no statistics, and those of a time of day are coarser than its column may be.
bool IsJudged(TypeKind kind) {
  return kind != TypeKind::kBinary && kind != TypeKind::kBytes && kind != TypeKind::kTime;
}

}  // namespace

std::optional<Predicate> PredicateOf(std::span<const Condition> conditions, const TableInfo& table) {
  if (table.options.statistics_columns.empty()) return std::nullopt;
  Predicate all;
  for (const Condition& condition : conditions) {
    const Field& column = table.schema().columns[condition.column];
    if (IsJudged(column.type.kind)) all.children.push_back(LeafOf(condition, column));
  }
  if (all.children.empty()) return std::nullopt;
  return all.children.size() == 1 ? all.children.front() : all;
}

lake::ColumnRange RangeOf(const Condition& condition) {
  lake::ColumnSummary values;
  values.Add(*condition.values->column(0));
  return {condition.column, condition.test == Test::kAtMost ? std::nullopt : values.lowest,
          condition.test == Test::kAtLeast ? std::nullopt : values.highest};
}

std::vector<lake::ColumnRange> RangesOf(const Scan& scan) {
  std::vector<lake::ColumnRange> ranges;
  for (const Condition& condition : scan.conditions) {
    const auto place = std::ranges::find(scan.columns, condition.column);
    if (place != scan.columns.end()) ranges.emplace_back(RangeOf(condition)).column = place - scan.columns.begin();
  }
  return ranges;
}

}  // namespace weir::sql
