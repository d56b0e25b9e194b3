// text/printed_rows.h: the rows of a record batch, as values that print with all their digits.
#pragma once

#include <vector>

#include <absl/functional/function_ref.h>

#include "weir/record/value.h"
#include "weir/schema/data_type.h"

namespace arrow {
class RecordBatch;
}

namespace weir {

// Gives each row of `batch`, whose columns are `columns`, to `visit` until that returns false.
void VisitRows(const arrow::RecordBatch& batch, std::vector<Field> columns,
               absl::FunctionRef<bool(int64_t index, Row row)> visit);

}  // namespace weir
