// cli/load/load_errors.h: the errors of reading an input that its callers act on. Any other ends the load.
#pragma once

#include "weir/base/error_code.h"

namespace weir::cli {

// A row cannot be loaded, but those after it can still be read.
inline constexpr ErrorCode kBadRow = ErrorCode::kCorruptRecord;
// A value has two readings, and only an option can settle which is meant. That is no fault of its row.
inline constexpr ErrorCode kAmbiguous = ErrorCode::kInvalidColumnProjection;
// A value cannot be read until the input's habits are known. Input::Read() finds them and starts again.
inline constexpr ErrorCode kNeedsHabits = ErrorCode::kOperationNotAttempted;

}  // namespace weir::cli
