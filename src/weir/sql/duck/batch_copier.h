// sql/duck/batch_copier.h: Arrow's batches as DuckDB's vectors and values.
#pragma once

#include "weir/sql/duck/values.h"

namespace weir::sql {

// A batch that is to be copied into vectors, a chunk at a time.
class BatchCopier {
 public:
  // Its columns are of the types that `types` were made of, but for narrower decimals and dictionaries of strings.
  BatchCopier(const Batch& rows, std::span<const dd::LogicalType> types);

  int64_t rows_left() const { return row_count_ - next_row_; }
  // Into the first vectors of an empty chunk. Bytes of a string that are not UTF-8 become `?`.
  void CopyNext(dd::DataChunk& chunk);

 private:
  arrow::ArrayVector columns_;
  std::vector<dd::buffer_ptr<dd::VectorChildBuffer>> dictionaries_;  // Of each column, or null. Each ends with a null.
  int64_t row_count_;
  int64_t next_row_ = 0;
};

// Of each row.
std::vector<dd::vector<dd::Value>> ValuesOf(const Batch& rows, std::span<const Field> columns);

}  // namespace weir::sql
