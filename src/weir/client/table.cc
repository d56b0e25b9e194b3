#include "weir/client/table.h"

#include "weir/client/internal/operations.h"
#include "weir/record/arrow_bridge.h"

namespace weir::client {

Result<Table> Table::Open(const Connection& connection, const TablePath& path) {
  WEIR_ASSIGN_OR_RETURN(auto view, TableView::Open(connection.cluster_, path));
  return Table(std::move(view));
}

const TableInfo& Table::info() const { return view_->info(); }

std::shared_ptr<arrow::Schema> Table::arrow_schema() const { return ToArrowSchema(info().schema().columns); }

Result<std::unique_ptr<Writer>> Table::NewWriter(const WriterOptions& options) const {
  return OpenWriter(view_, options);
}

Result<FoundRows> Table::Lookup(const arrow::RecordBatch& keys) const { return LookUp(*view_, keys, false); }

Result<FoundRows> Table::LookupWithStrays(const arrow::RecordBatch& keys) const {
  return LookUp(*view_, keys, false, {.stray = true});
}

Result<FoundRows> Table::LookupOrInsert(const arrow::RecordBatch& keys) const { return LookUp(*view_, keys, true); }

Result<BucketOffsets> Table::ListOffsets(LogPosition position, const ScanOptions& options) const {
  WEIR_ASSIGN_OR_RETURN(const auto buckets, view_->ChooseBuckets(options));
  return view_->ListOffsets(buckets, position);
}

Result<std::unique_ptr<LogScanner>> Table::ScanLog(const LogScanOptions& options) const {
  return OpenLogScanner(view_, options);
}

Result<std::unique_ptr<HistoryScanner>> Table::ScanHistory(const LogScanOptions& options) const {
  return OpenHistoryScanner(view_, options);
}

Result<std::unique_ptr<RowScanner>> Table::ScanRows(const ScanOptions& options) const {
  return OpenRowScanner(view_, options);
}

Result<std::shared_ptr<arrow::RecordBatch>> Table::Sample(int32_t limit, const ScanOptions& options) const {
  return SampleRows(*view_, limit, options);
}

}  // namespace weir::client
