// lake/files/parquet_part.h: reads only some row groups of a Parquet file.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "weir/lake/files/parquet.h"

namespace weir::lake {

// No row is wanted whose value in the column is null, or outside these bounds. Not for floats.
struct ColumnRange {
  int32_t column = 0;  // In the schema that is read, whose units the bounds have.
  std::optional<Bound> lowest;
  std::optional<Bound> highest;
};

struct ParquetPart {
  // The row groups are dealt into `count` runs, and this is one of them.
  int32_t index = 0;
  int32_t count = 1;
  // Row groups whose statistics rule these out are left out. Other rows that do not match still come.
  std::vector<ColumnRange> ranges;
  // Whether a column of few distinct strings may come as a dictionary with int32 indices.
  bool keeps_dictionaries = false;
};

class ParquetPartReader : public BatchReader {
 public:
  // Of the last batch's first row, in the whole file.
  virtual int64_t position() const = 0;
};

// As ReadParquet(). A decimal column may be asked for as decimal32 or decimal64, which spares widening it.
Result<std::unique_ptr<ParquetPartReader>> ReadParquetPart(const Location& file, uint64_t size_bytes,
                                                           std::shared_ptr<arrow::Schema> schema, ParquetPart part);

}  // namespace weir::lake
