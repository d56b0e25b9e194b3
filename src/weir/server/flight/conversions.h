// server/flight/conversions.h: Weir's errors as Flight's, and a client's Arrow data as Weir's.
#pragma once

#include <arrow/flight/types.h>

#include "weir/sql/rows.h"

namespace weir::flight {

arrow::Status ToFlight(const Error& error);

template <typename T>
arrow::Result<T> ToFlight(Result<T> result) {
  if (!result.ok()) return ToFlight(result.error());
  return *std::move(result);
}

// Validates the batches of a stream, and casts them to types that a table can have. For one thread at a time.
class Incoming {
 public:
  // The stream outlives it.
  static Result<Incoming> Open(arrow::flight::MetadataRecordBatchReader& stream);

  const std::vector<Field>& columns() const { return columns_; }
  // At least one row, or null at the end.
  Result<sql::Batch> Next() const;

 private:
  Incoming(arrow::flight::MetadataRecordBatchReader& stream, std::vector<Field> columns)
      : stream_(&stream), columns_(std::move(columns)) {}

  arrow::flight::MetadataRecordBatchReader* stream_;
  std::vector<Field> columns_;
};

}  // namespace weir::flight
