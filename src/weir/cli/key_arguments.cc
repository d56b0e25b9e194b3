#include "weir/cli/key_arguments.h"

#include "weir/cli/remote.h"
#include "weir/cli/selection.h"
#include "weir/record/arrow_bridge.h"
#include "weir/record/row_codec.h"
#include "weir/schema/write_rules.h"
#include "weir/text/value_text.h"

namespace weir::cli {

Status CheckKeyArguments(const std::vector<std::string>& arguments) {
  for (const std::string& argument : arguments) WEIR_RETURN_IF_ERROR(ParseAssignment(argument));
  return {};
}

Result<std::shared_ptr<arrow::RecordBatch>> ParseKey(const TableInfo& table,
                                                     const std::vector<std::string>& arguments) {
  if (!table.has_primary_key()) {
    return Error(ErrorCode::kNonPrimaryKeyTable, "{} is a log table, which has no primary key; try `weir tail --where`",
                 table.path);
  }
  std::vector<Field> columns;
  std::vector<Value> key;
  Arena arena;
  for (const std::string& argument : arguments) {
    WEIR_ASSIGN_OR_RETURN(const auto assignment, ParseAssignment(argument));
    WEIR_ASSIGN_OR_RETURN(const int32_t position, FindColumn(table, assignment.first));
    const Field& column = columns.emplace_back(table.schema().columns[position]);
    const Result<Value> value = ParseValue(arena.Copy(assignment.second), column.type, arena);
    if (!value.ok()) return value.error().In("column '{}'", column.name);
    key.push_back(*value);
  }
  WEIR_RETURN_IF_ERROR(RowCodec(RowFormatOf(table), columns).Conform(key, arena));
  const auto batch = ArrowRowWriter::Make(columns);
  batch->Add(key);
  return batch->Finish();
}

}  // namespace weir::cli
