// client/history.h: reads all that a log table has ever held: its lake snapshot, and then the log after that.
#pragma once

#include "weir/client/scanner.h"

namespace arrow {
class Array;
}

namespace weir::client {

// Rows from the lake.
struct HistoryRows {
  std::shared_ptr<arrow::RecordBatch> rows;
  // The rest is absent if the format does not keep it, as Lance does not.
  std::optional<BucketId> bucket;
  std::shared_ptr<arrow::Array> offsets;       // int64.
  std::shared_ptr<arrow::Array> commit_times;  // timestamp[ms, UTC].
};

// Gives each row once, and a bucket's in order. For one thread at a time.
class HistoryScanner {
 public:
  virtual ~HistoryScanner() = default;

  // Nothing at the lake's end, which comes at once if there is no lake snapshot or the log still has all its rows.
  virtual Result<std::optional<HistoryRows>> Next() = 0;
  // The rest, once Next() has given nothing. Fails with kLogOffsetOutOfRange if some has expired in the meantime.
  virtual Result<std::unique_ptr<LogScanner>> ScanLog() = 0;
};

}  // namespace weir::client
