// cli/load/infer_columns.h: the columns of a new table, from all of its input.
#pragma once

#include <span>
#include <vector>

#include "weir/cli/load/input.h"

namespace weir::cli {

struct InferOptions {
  std::span<const std::string> chosen;  // --columns.
  std::span<const Field> given;         // The columns whose type is not to be guessed.
  std::vector<std::string> spellings;   // Names that other options use, and that such columns then take.
  bool skip_bad_rows = false;
};

// Tells standard error of a column that is STRING though it may have been meant as something else.
Result<std::vector<Field>> InferColumns(std::span<Input> inputs, const TextOptions& text, const InferOptions& options);

}  // namespace weir::cli
