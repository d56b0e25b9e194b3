// The row with the highest version stays, and the later of two equals. Null is the lowest version.

#include "weir/kv/merge/merge_engine.h"
#include "weir/record/scalars.h"
#include "weir/schema/table_info.h"

namespace weir {
namespace {

class Versioned final : public MergeEngine {
 public:
  Versioned(int32_t column, const DataType& type) : column_(column), type_(type) {}

  Result<MergeOutcome> Merge(Row stored, MutableRow row, Arena& /*arena*/) override {
    return IsOlder(row[column_], stored[column_]) ? MergeOutcome::kUnchanged : MergeOutcome::kWritten;
  }

 private:
  bool IsOlder(Value version, Value other) const {
    return !IsLowest(other) && (version.is_null() || std::is_lt(CompareScalars(type_, version, other)));
  }

  // As in Fluss, null ties with the lowest integer.
  bool IsLowest(Value version) const {
    return version.is_null() || (type_.kind == TypeKind::kInt && version.integer() == INT32_MIN) ||
           (type_.kind == TypeKind::kBigInt && version.integer() == INT64_MIN);
  }

  int32_t column_;
  const DataType& type_;
};

}  // namespace

MadeEngine MakeVersionedEngine(const MergePlan& plan) {
  if (plan.partial) return Error(ErrorCode::kInvalidArgument, "the versioned merge engine takes no partial update");
  const Schema& schema = plan.table.schema();
  const std::optional<int32_t> column = schema.FindColumn(plan.table.options.version_column.value_or(""));
  if (!column) return Error(ErrorCode::kInvalidConfig, "table {} has no version column", plan.table.path);
  return std::make_unique<Versioned>(*column, schema.columns[*column].type);
}

}  // namespace weir
