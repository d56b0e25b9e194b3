// lake/scan.h: reads the live rows of a lake snapshot, in splits that can be read side by side.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "weir/lake/files/parquet_part.h"
#include "weir/lake/files/readers.h"
#include "weir/lake/format.h"

namespace weir::lake {

// The table's columns, and then the three of changes.h, which are null where the lake does not keep them.
std::vector<Field> LakeColumnsOf(const TableInfo& table);

struct ScanRequest {
  std::shared_ptr<const TableInfo> table;
  std::vector<int32_t> columns;           // Among LakeColumnsOf(). With none, the batches only count rows.
  std::shared_ptr<arrow::Schema> schema;  // Of the batches: a field for each of those, which Conform() can make.
  // These only spare work. Rows that they rule out may still come.
  std::function<bool(const std::string& partition_name)> wants_partition;
  std::vector<ColumnRange> ranges;

  // The parts of a file, which are the more the larger it is.
  std::vector<ParquetPart> PartsOf(uint64_t size_bytes) const;
};

// Its reader needs the catalogue, and nothing else, to outlive it.
struct Split {
  std::string partition_name;  // Empty if the table has none, or the format does not keep partitions apart.
  BucketId bucket;             // Only of a primary-key table.
  OpenReader open;
};

// Gives so many rows of no columns.
OpenReader CountOf(int64_t row_count);

}  // namespace weir::lake
