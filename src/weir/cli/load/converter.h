// cli/load/converter.h: turns a source into record batches for a table, on several threads if it can be divided.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include <absl/functional/function_ref.h>

#include "weir/cli/load/source.h"
#include "weir/schema/table_info.h"

namespace arrow {
class RecordBatch;
}

namespace weir::cli {

struct Reject {
  int64_t number;
  std::string column;
  std::string error;
  std::string text;
};

// What some rows of a source came to.
struct Converted {
  // They have the columns of the source, or if it is Kind::kGrowing all of the table's.
  std::vector<std::shared_ptr<arrow::RecordBatch>> batches;
  std::vector<int32_t> columns;  // Of the table, that the source has had so far.
  std::vector<Reject> rejects;
  int64_t rows = 0;
  int64_t empty_rows = 0;  // Those of `rows` that are null throughout.
  int64_t blank_rows = 0;  // Passed over.
};

struct ConvertOptions {
  std::span<const std::string> chosen;
  bool keep_rejects = false;   // Or else the first bad row is an error.
  bool live = false;           // No row waits for the next.
  bool fixed_columns = false;  // A column that the first row lacks is an error.
};

// Calls `take` on this thread, in the order of the rows, for all that come before any error.
Status Convert(Source& source, const TableInfo& table, const ConvertOptions& options,
               absl::FunctionRef<Status(const Converted&)> take);

}  // namespace weir::cli
