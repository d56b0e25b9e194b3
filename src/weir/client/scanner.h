// client/scanner.h: reads a table from end to end. A scanner is for one thread at a time.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "weir/client/offsets.h"
#include "weir/record/batch_filter.h"
#include "weir/record/log_batch.h"

namespace arrow {
class RecordBatch;
}

namespace weir::client {

struct ScanOptions {
  std::vector<std::string> columns;     // In the order wanted; empty for all.
  std::vector<std::string> partitions;  // By name; empty for all.
  std::vector<TableBucket> buckets;     // Of those partitions; empty for all.
};

struct LogScanOptions : ScanOptions {
  LogPosition start = LogPosition::Earliest();
  // Where the scan stops, as of when it is opened. With none it follows the log, and new partitions from their start.
  std::optional<LogPosition> end = LogPosition::Latest();
  // These take the place of `start` and `end` for the buckets that they name.
  BucketOffsets start_offsets;
  BucketOffsets end_offsets;
  // Lets the server skip the batches whose statistics rule it out. Rows that do not match can still come.
  std::optional<Predicate> filter;
};

// Records of one bucket, with consecutive offsets.
struct LogRecords {
  TableBucket bucket;
  Offset first_offset;
  WallTime commit_time;
  std::shared_ptr<arrow::RecordBatch> rows;
  std::vector<ChangeType> changes;  // One for each row.
};

// Keeps the order within a bucket, and none among buckets.
class LogScanner {
 public:
  virtual ~LogScanner() = default;

  // Nothing if the scan is done, or if no records came within `wait`.
  virtual Result<std::optional<LogRecords>> Next(Milliseconds wait) = 0;
  virtual bool done() const = 0;
  // The `start_offsets` of a scan that carries on after the records returned so far.
  virtual BucketOffsets positions() const = 0;
};

// Reads one bucket after another, each as it was at one moment.
class RowScanner {
 public:
  virtual ~RowScanner() = default;

  // Null at the end.
  virtual Result<std::shared_ptr<arrow::RecordBatch>> Next() = 0;
  // For each bucket begun, the first change that its rows lack: the `start_offsets` of a scan of the changelog.
  virtual BucketOffsets changelog_offsets() const = 0;
};

}  // namespace weir::client
