// client/internal/operations.h: what stands behind the calls of a Table, each in a file of its own.
#pragma once

#include "weir/client/internal/table_view.h"
#include "weir/client/table.h"

namespace weir::client {

class InputRows;

// The buckets that a key is looked for in: see record/stray_bucket.h.
struct Places {
  bool own = true;
  bool stray = false;
};

Result<std::unique_ptr<Writer>> OpenWriter(std::shared_ptr<TableView> table, const WriterOptions& options);
Result<FoundRows> LookUp(TableView& table, const arrow::RecordBatch& keys, bool insert_if_missing, Places places = {});
// The index and the bucket of each row whose primary key is that of a stray.
Result<std::vector<std::pair<int64_t, BucketId>>> FindStrays(TableView& table, InputRows& rows);
Result<std::unique_ptr<LogScanner>> OpenLogScanner(std::shared_ptr<TableView> table, const LogScanOptions& options);
Result<std::unique_ptr<HistoryScanner>> OpenHistoryScanner(std::shared_ptr<TableView> table,
                                                           const LogScanOptions& options);
Result<std::unique_ptr<RowScanner>> OpenRowScanner(std::shared_ptr<TableView> table, const ScanOptions& options);
Result<std::shared_ptr<arrow::RecordBatch>> SampleRows(TableView& table, int32_t limit, const ScanOptions& options);

inline Status RequirePrimaryKey(const TableInfo& table) {
  if (table.has_primary_key()) return {};
  return Error(ErrorCode::kNonPrimaryKeyTable, "{} is a log table, which has no primary key", table.path);
}

}  // namespace weir::client
