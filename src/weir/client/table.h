// client/table.h: reads and writes one table, in Arrow record batches. Every call blocks.
//
// Columns are matched by name, and must have the types of arrow_schema(). A Table keeps the schema that it was opened
// with: older rows read as null in the columns that they lack, and columns that are added later are not seen.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "weir/client/connection.h"
#include "weir/client/history.h"
#include "weir/client/scanner.h"
#include "weir/client/writer.h"
#include "weir/schema/table_info.h"

namespace arrow {
class Schema;
}

namespace weir::client {

class TableView;

struct FoundRows {
  std::shared_ptr<arrow::RecordBatch> rows;  // In the order of their keys.
  std::vector<int64_t> key_indices;          // For each row, the key that found it.
};

// Thread-safe, and cheap to copy.
class Table {
 public:
  static Result<Table> Open(const Connection& connection, const TablePath& path);

  const TableInfo& info() const;
  std::shared_ptr<arrow::Schema> arrow_schema() const;

  Result<std::unique_ptr<Writer>> NewWriter(const WriterOptions& options = {}) const;

  // The columns of `keys` are the primary key, or else the partition key and a bucket key that the rest of the primary
  // key starts with. Such a prefix may find many rows. A key that finds none is left out.
  Result<FoundRows> Lookup(const arrow::RecordBatch& keys) const;
  // The same, and also in the bucket where the Rust and Python clients would have put each: see record/stray_bucket.h.
  Result<FoundRows> LookupWithStrays(const arrow::RecordBatch& keys) const;
  // By primary key. A missing row is first inserted with nulls, and with the next auto-increment value.
  Result<FoundRows> LookupOrInsert(const arrow::RecordBatch& keys) const;

  // Of the partitions and buckets that `options` name.
  Result<BucketOffsets> ListOffsets(LogPosition position, const ScanOptions& options = {}) const;

  // The log, which for a primary-key table is its changelog.
  Result<std::unique_ptr<LogScanner>> ScanLog(const LogScanOptions& options = {}) const;
  // The same from the very start: a log table's rows that have expired come from its lake, which the server reads. Of
  // `options` it takes the columns, the partitions, the filter, and whether there is an end.
  Result<std::unique_ptr<HistoryScanner>> ScanHistory(const LogScanOptions& options = {}) const;
  // The rows of a primary-key table. Apache Fluss has the call from 1.0.
  Result<std::unique_ptr<RowScanner>> ScanRows(const ScanOptions& options = {}) const;
  // Up to `limit` rows, from as few buckets as have them: the newest of a log, or the first by key.
  Result<std::shared_ptr<arrow::RecordBatch>> Sample(int32_t limit, const ScanOptions& options = {}) const;

 private:
  explicit Table(std::shared_ptr<TableView> view) : view_(std::move(view)) {}

  std::shared_ptr<TableView> view_;
};

}  // namespace weir::client
