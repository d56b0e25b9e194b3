#include "weir/text/printed_rows.h"

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "weir/record/arrow_bridge.h"

namespace weir {
namespace {

// An Arrow log can hold a time of day that is finer than a row's milliseconds. Read as a timestamp, it keeps them all.
bool WidenTimes(DataType& type) {
  bool widened = type.kind == TypeKind::kTime && type.precision > 3;
  if (widened) type.kind = TypeKind::kTimestamp;
  for (Field& child : type.children) widened |= WidenTimes(child.type);
  return widened;
}

}  // namespace

void VisitRows(const arrow::RecordBatch& batch, std::vector<Field> columns,
               absl::FunctionRef<bool(int64_t index, Row row)> visit) {
  arrow::ArrayVector arrays = batch.columns();
  for (size_t i = 0; i < columns.size(); ++i) {
    if (WidenTimes(columns[i].type)) arrays[i] = *arrays[i]->View(ToArrowSchema({&columns[i], 1})->field(0)->type());
  }
  const auto reader =
      ArrowRowReader::Make(arrow::RecordBatch::Make(ToArrowSchema(columns), batch.num_rows(), arrays), columns);
  Arena arena;
  std::vector<Value> row(columns.size());
  for (int64_t index = 0; index < batch.num_rows(); ++index) {
    arena.Reset();
    reader->Read(index, arena, row);
    if (!visit(index, row)) return;
  }
}

}  // namespace weir
