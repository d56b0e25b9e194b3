// lake/changes.h: a bucket's records on their way to the lake or back, in columns.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "weir/base/ids.h"
#include "weir/base/result.h"
#include "weir/record/log_batch.h"

namespace arrow {
class Array;
class RecordBatch;
}  // namespace arrow

namespace weir::lake {

// The columns that every format but Lance has after the table's own, in this order.
inline constexpr std::string_view kBucketColumn = "__bucket";
inline constexpr std::string_view kOffsetColumn = "__offset";
inline constexpr std::string_view kTimestampColumn = "__timestamp";

struct BucketPlace {
  std::string partition_name;  // Empty if the table has none. ParsePartitionName() gives the values.
  BucketId bucket;
  int32_t bucket_count = 1;  // Of this partition.
  // Only for a primary-key table: the changes are all of the bucket's rows, and take the place of those in the lake.
  bool replaces = false;
};

// At least one record, oldest first. All four are as long.
struct Changes {
  std::shared_ptr<arrow::RecordBatch> rows;  // As ToArrowSchema() of the table's latest columns.
  std::vector<ChangeType> types;             // A +U need not follow a -U, and a +I may be of a key that the lake has.
  std::shared_ptr<arrow::Array> offsets;     // int64; -1 for a row that was not read from the log.
  std::shared_ptr<arrow::Array> times;       // timestamp[ms, UTC], of the commit; -1 likewise.
};

// For one thread at a time.
class ChangeReader {
 public:
  virtual ~ChangeReader() = default;
  // A few MB at most, or nothing at the end. There may be any amount in all, or none.
  virtual Result<std::optional<Changes>> Next() = 0;
};

}  // namespace weir::lake
