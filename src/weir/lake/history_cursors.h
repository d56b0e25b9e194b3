// lake/history_cursors.h: the reads of lake snapshots that a node does for its clients, a page at a time.
// Thread-safe. Calls block.
#pragma once

#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "weir/lake/format.h"

namespace weir::lake {

struct HistoryLimits {
  size_t most_cursors = 16;
  size_t page_bytes = kMiB;                            // A page ends with the batch that reaches this,
  Milliseconds page_time = std::chrono::seconds(1);    // or this, even if no row was wanted.
  Milliseconds idle_time = std::chrono::minutes(10);   // Then a cursor is closed.
  Milliseconds yield_time = std::chrono::seconds(10);  // Then it makes way for a new one, if there is no room.
};

struct HistoryQuery {
  std::shared_ptr<const TableInfo> table;
  std::vector<int32_t> columns;      // By position.
  std::set<std::string> partitions;  // Empty for all.
};

struct HistoryPage {
  struct Part {
    std::string partition_name;  // May be empty if the query is of all partitions.
    std::optional<BucketId> bucket;
    Buffer batch;  // An Arrow log batch of the query's columns and then, with a bucket, of the offset and the time.
  };

  std::vector<Part> parts;
  bool has_more = true;
};

class HistoryCursors {
 public:
  using CursorId = uint64_t;

  explicit HistoryCursors(const Clock& clock, HistoryLimits limits = {}) : clock_(clock), limits_(limits) {}

  // Fails with kTooManyScanners, or with kInvalidArgument on a column that the table lacks.
  Result<CursorId> Open(HistoryQuery query, std::unique_ptr<HistoryReader> reader);
  // Pages are numbered from 0, and the last that was given may be asked for again. Any failure closes the cursor.
  Result<std::shared_ptr<const HistoryPage>> Next(CursorId id, int64_t page);
  void Close(CursorId id);

 private:
  class Cursor;
  struct Entry {
    std::shared_ptr<Cursor> cursor;
    MonotonicTime used;
  };

  // Takes out the cursor that has been idle longest, if that is long enough. The caller drops it without the lock.
  std::shared_ptr<Cursor> TakeIdlest(Milliseconds idle_for);
  void Sweep(const std::stop_token& stop);

  const Clock& clock_;
  const HistoryLimits limits_;
  std::mutex mutex_;
  std::map<CursorId, Entry> cursors_;
  std::jthread sweeper_;  // From the first cursor on.
};

}  // namespace weir::lake
