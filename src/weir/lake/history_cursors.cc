#include "weir/lake/history_cursors.h"

#include <algorithm>
#include <condition_variable>
#include <random>

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "weir/lake/files/arrow_result.h"
#include "weir/lake/files/columns.h"
#include "weir/record/arrow_bridge.h"
#include "weir/record/partition_name.h"

namespace weir::lake {
namespace {

// For a format that mixes partitions: the places of each one's rows.
Result<std::map<std::string, std::vector<int64_t>>> GroupByPartition(const TableInfo& table, const Batch& rows) {
  std::vector<Field> key;
  key.reserve(table.partition_key.size());
  for (const int32_t column : table.partition_key) key.push_back(table.schema().columns[column]);
  WEIR_ASSIGN_OR_RETURN(const Batch keys, FromArrow(rows->SelectColumns(table.partition_key)));
  const auto reader = ArrowRowReader::Make(keys, key);
  Arena arena;
  std::vector<Value> values(key.size());
  std::vector<Value> row(table.schema().columns.size());
  std::map<std::string, std::vector<int64_t>> groups;
  for (int64_t place = 0; place < rows->num_rows(); ++place) {
    reader->Read(place, arena, values);
    for (size_t i = 0; i < values.size(); ++i) row[table.partition_key[i]] = values[i];
    WEIR_ASSIGN_OR_RETURN(const std::string name, PartitionNameOf(table, row));
    groups[name].push_back(place);
  }
  return groups;
}

Result<Batch> Project(const HistoryReader::Rows& read, const std::vector<int32_t>& columns) {
  WEIR_ASSIGN_OR_RETURN(Batch rows, FromArrow(read.changes.rows->SelectColumns(columns)));
  if (!read.bucket) return rows;
  WEIR_ASSIGN_OR_RETURN(
      rows, FromArrow(rows->AddColumn(rows->num_columns(), std::string(kOffsetColumn), read.changes.offsets)));
  return FromArrow(rows->AddColumn(rows->num_columns(), std::string(kTimestampColumn), read.changes.times));
}

}  // namespace

class HistoryCursors::Cursor {
 public:
  Cursor(HistoryQuery query, std::unique_ptr<HistoryReader> reader)
      : query_(std::move(query)), reader_(std::move(reader)) {}

  Result<std::shared_ptr<const HistoryPage>> Turn(int64_t number, const Clock& clock, const HistoryLimits& limits) {
    const std::scoped_lock lock(mutex_);
    if (last_page_ && number == next_number_ - 1) return last_page_;
    if (number != next_number_ || !reader_) {
      return Error(ErrorCode::kInvalidArgument, "a read of the lake cannot go to page {}", number);
    }
    // After a failure the reader is gone, so that a request that is sent again cannot skip what was read.
    std::unique_ptr<HistoryReader> reader = std::move(reader_);
    page_ = {};
    page_bytes_ = 0;
    const MonotonicTime deadline = clock.Monotonic() + limits.page_time;
    do {
      WEIR_ASSIGN_OR_RETURN(const std::optional<HistoryReader::Rows> read, reader->Next());
      page_.has_more = read.has_value();
      if (read) WEIR_RETURN_IF_ERROR(AddWanted(*read));
    } while (page_.has_more && page_bytes_ < limits.page_bytes && clock.Monotonic() < deadline);
    if (page_.has_more) reader_ = std::move(reader);
    ++next_number_;
    return last_page_ = std::make_shared<const HistoryPage>(std::move(page_));
  }

 private:
  Status AddWanted(const HistoryReader::Rows& read) {
    WEIR_ASSIGN_OR_RETURN(const Batch rows, Project(read, query_.columns));
    if (query_.partitions.empty() || query_.partitions.contains(read.partition_name)) {
      return Add(read.partition_name, read.bucket, *rows);
    }
    if (!read.partition_name.empty()) return {};
    WEIR_ASSIGN_OR_RETURN(const auto groups, GroupByPartition(*query_.table, read.changes.rows));
    for (const auto& [name, places] : groups) {
      if (!query_.partitions.contains(name)) continue;
      WEIR_ASSIGN_OR_RETURN(const Batch taken, TakeRows(rows, places));
      WEIR_RETURN_IF_ERROR(Add(name, read.bucket, *taken));
    }
    return {};
  }

  Status Add(const std::string& partition_name, std::optional<BucketId> bucket, const arrow::RecordBatch& rows) {
    WEIR_ASSIGN_OR_RETURN(Buffer batch,
                          EncodeArrowLogBatch(rows, query_.table->schema_id, {Codec::kNone}, kNoWriter, -1));
    page_bytes_ += batch.size();
    page_.parts.push_back({partition_name, bucket, std::move(batch)});
    return {};
  }

  const HistoryQuery query_;
  std::mutex mutex_;
  std::unique_ptr<HistoryReader> reader_;
  HistoryPage page_;
  size_t page_bytes_ = 0;
  std::shared_ptr<const HistoryPage> last_page_;
  int64_t next_number_ = 0;
};

Result<HistoryCursors::CursorId> HistoryCursors::Open(HistoryQuery query, std::unique_ptr<HistoryReader> reader) {
  const TableInfo& table = *query.table;
  std::set<int32_t> seen;
  for (const int32_t column : query.columns) {
    if (column < 0 || column >= std::ssize(table.schema().columns) || !seen.insert(column).second) {
      return Error(ErrorCode::kInvalidArgument, "column {} is asked for twice, or {} has none", column, table.path);
    }
  }
  if (seen.empty()) return Error(ErrorCode::kInvalidArgument, "a read of the lake must name a column");
  if (!query.partitions.empty() && !table.is_partitioned()) {
    return Error(ErrorCode::kTableNotPartitioned, "table {} has no partitions", table.path);
  }

  std::shared_ptr<Cursor> abandoned;
  const std::scoped_lock lock(mutex_);
  if (cursors_.size() >= limits_.most_cursors) {
    abandoned = TakeIdlest(limits_.yield_time);
    if (!abandoned) {
      return Error(ErrorCode::kTooManyScanners, "this node is reading the lake for {} clients already",
                   cursors_.size());
    }
  }
  if (!sweeper_.joinable()) sweeper_ = std::jthread([this](const std::stop_token& stop) { Sweep(stop); });
  std::random_device random;
  const CursorId id = (CursorId{random()} << 32) | random();
  cursors_[id] = {std::make_shared<Cursor>(std::move(query), std::move(reader)), clock_.Monotonic()};
  return id;
}

Result<std::shared_ptr<const HistoryPage>> HistoryCursors::Next(CursorId id, int64_t page) {
  std::unique_lock lock(mutex_);
  const auto found = cursors_.find(id);
  if (found == cursors_.end()) {
    return Error(ErrorCode::kUnknownScannerId, "the read of the lake was idle too long, or its node has stopped");
  }
  found->second.used = clock_.Monotonic();
  const std::shared_ptr<Cursor> cursor = found->second.cursor;
  lock.unlock();
  Result<std::shared_ptr<const HistoryPage>> turned = cursor->Turn(page, clock_, limits_);
  if (!turned.ok()) Close(id);
  return turned;
}

void HistoryCursors::Close(CursorId id) {
  std::unique_lock lock(mutex_);
  const auto closed = cursors_.extract(id);
  lock.unlock();
}

std::shared_ptr<HistoryCursors::Cursor> HistoryCursors::TakeIdlest(Milliseconds idle_for) {
  const auto idlest = std::ranges::min_element(cursors_, {}, [](const auto& each) { return each.second.used; });
  if (idlest == cursors_.end() || clock_.Monotonic() - idlest->second.used < idle_for) return nullptr;
  return std::move(cursors_.extract(idlest).mapped().cursor);
}

void HistoryCursors::Sweep(const std::stop_token& stop) {
  std::condition_variable_any stopped;
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    if (std::shared_ptr<Cursor> idle = TakeIdlest(limits_.idle_time)) {
      lock.unlock();
      idle.reset();
      lock.lock();
    } else {
      stopped.wait_for(lock, stop, limits_.idle_time / 10, [] { return false; });
    }
  }
}

}  // namespace weir::lake
