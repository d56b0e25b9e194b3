// lake/files/arrow_result.h: the Arrow library's outcomes as Weir's.
#pragma once

#include <arrow/result.h>

#include "weir/base/result.h"

namespace weir::lake {

inline Status FromArrow(const arrow::Status& status) {
  if (status.ok()) return {};
  return Error(status.IsIOError() ? ErrorCode::kStorage : ErrorCode::kCorruptRecord, "{}", status.message());
}

template <typename T>
Result<T> FromArrow(arrow::Result<T> result) {
  WEIR_RETURN_IF_ERROR(FromArrow(result.status()));
  return std::move(result).ValueUnsafe();
}

// Runs `call`, which returns an arrow::Status and uses the parts of Parquet that throw.
template <typename Call>
Status FromThrowing(Call call) {
  try {
    return FromArrow(call());
  } catch (const std::exception& failure) {
    return Error(ErrorCode::kCorruptRecord, "{}", failure.what());
  }
}

}  // namespace weir::lake
