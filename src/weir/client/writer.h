// client/writer.h: appends to a log table, or upserts and deletes in a primary-key table.
//
// Rows are gathered into a batch for each bucket and sent in the background. A bucket gets its rows in order and
// exactly once, whatever connections break. A failure to deliver ends the writer: every later call returns it.
#pragma once

#include <string>
#include <vector>

#include "weir/base/bytes.h"
#include "weir/base/clock.h"
#include "weir/base/result.h"

namespace arrow {
class RecordBatch;
}

namespace weir::client {

// How rows are spread over the buckets of a table that has no bucket key. With one, they go by its hash.
enum class Routing {
  kSticky,      // To one bucket until its batch is sent.
  kRoundRobin,  // Each row to the next bucket.
};

struct WriterOptions {
  // The columns to write; empty for all but an auto-increment one. The others are null in an appended or inserted
  // row, and keep their values in an updated one.
  std::vector<std::string> columns;
  // Replace and delete rows as if the table had no merge engine.
  bool overwrite = false;
  bool create_partitions = true;
  Routing routing = Routing::kSticky;

  // A batch is sent once it has this size before compression, or has waited this long.
  size_t batch_bytes = kMiB;
  Milliseconds linger{5};
  // Writing blocks while this much is unacknowledged.
  size_t buffer_bytes = 64 * kMiB;

  // In a primary-key table, change a stray row where it is, at the cost of a lookup: see record/stray_bucket.h.
  bool follows_strays = false;
};

// Thread-safe. Its destructor flushes, but only Flush() can say whether that worked.
class Writer {
 public:
  virtual ~Writer() = default;

  // `rows` has the writer's columns and no other. If any row is not fit for the table, none is written, and the writer
  // stays usable.
  virtual Status Write(const arrow::RecordBatch& rows) = 0;
  // `keys` has the columns of the primary key and no other. A writer of some columns only clears those, and the row
  // goes once all the others are null.
  virtual Status Delete(const arrow::RecordBatch& keys) = 0;
  // Returns once the server has acknowledged everything written so far.
  virtual Status Flush() = 0;

  virtual int64_t acknowledged_rows() const = 0;
};

}  // namespace weir::client
