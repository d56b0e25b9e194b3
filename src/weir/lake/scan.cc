#include "weir/lake/scan.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>

namespace weir::lake {
namespace {

constexpr uint64_t kPartBytes = 8 * kMiB;

Result<Batch> ColumnsOf(const HistoryReader::Rows& rows, const ScanRequest& request) {
  arrow::ArrayVector all = rows.changes.rows->columns();
  if (rows.bucket) {
    WEIR_ASSIGN_OR_RETURN(all, WithSystemColumns(rows.changes, *rows.bucket));
  }
  arrow::ArrayVector chosen;
  for (const int32_t column : request.columns) chosen.push_back(column < std::ssize(all) ? all[column] : nullptr);
  return Conform(request.schema, chosen, rows.changes.rows->num_rows());
}

}  // namespace

std::vector<Field> LakeColumnsOf(const TableInfo& table) {
  std::vector<Field> columns = table.schema().columns;
  columns.push_back({std::string(kBucketColumn), {TypeKind::kInt}});
  columns.push_back({std::string(kOffsetColumn), {TypeKind::kBigInt}});
  columns.push_back({std::string(kTimestampColumn), {.kind = TypeKind::kTimestampLtz, .precision = 3}});
  return columns;
}

std::vector<ParquetPart> ScanRequest::PartsOf(uint64_t size_bytes) const {
  std::vector<ParquetPart> parts(1 + size_bytes / kPartBytes);
  for (int32_t index = 0; index < std::ssize(parts); ++index) {
    parts[index] = {index, static_cast<int32_t>(parts.size()), ranges,
                    /*keeps_dictionaries=*/!table->has_primary_key()};
  }
  return parts;
}

OpenReader CountOf(int64_t row_count) {
  return [row_count]() -> Result<std::unique_ptr<BatchReader>> {
    return ReaderOf({arrow::RecordBatch::Make(arrow::schema(arrow::FieldVector()), row_count, arrow::ArrayVector())});
  };
}

Result<std::vector<Split>> Catalog::PlanScan(const ScanRequest& request, SnapshotId snapshot) {
  const TableInfo& table = *request.table;
  if (table.has_primary_key()) {
    return Error(ErrorCode::kInvalidTable, "{} has a primary key, so its {} lake can be read only by other engines",
                 table.path, *table.options.lake_format);
  }
  const auto open = [this, request, snapshot]() -> Result<std::unique_ptr<BatchReader>> {
    WEIR_ASSIGN_OR_RETURN(const std::shared_ptr<HistoryReader> history, ReadHistory(request.table, snapshot));
    return Generate([history, request]() -> Result<Batch> {
      WEIR_ASSIGN_OR_RETURN(const std::optional<HistoryReader::Rows> rows, history->Next());
      return rows ? ColumnsOf(*rows, request) : Batch();
    });
  };
  return std::vector<Split>{{.open = open}};
}

}  // namespace weir::lake
