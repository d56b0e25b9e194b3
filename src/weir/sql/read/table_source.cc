#include "weir/sql/read/table_source.h"

#include <numeric>

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "weir/client/admin.h"
#include "weir/coordinator/catalog.h"
#include "weir/lake/tierer/registry.h"
#include "weir/sql/read/conditions.h"

namespace weir::sql {
namespace {

// How soon a read that is waiting for a leader notices that its statement has been stopped.
constexpr Milliseconds kStopCheck{100};

// As Parquet stores a decimal, and as DuckDB holds it. A merge by key takes only the wide ones.
std::shared_ptr<arrow::Schema> LakeSchemaOf(std::vector<Field> fields, bool narrows_decimals) {
  for (Field& field : fields) field.type.nullable = true;
  arrow::FieldVector arrow_fields = ToArrowSchema(fields)->fields();
  for (size_t i = 0; narrows_decimals && i < fields.size(); ++i) {
    const DataType& type = fields[i].type;
    if (type.kind != TypeKind::kDecimal) continue;
    arrow_fields[i] = arrow_fields[i]->WithType(arrow::smallest_decimal(type.precision, type.scale));
  }
  return arrow::schema(std::move(arrow_fields));
}

}  // namespace

Batch Select(const Batch& rows, std::span<const int32_t> places) {
  return rows->SelectColumns({places.begin(), places.end()}).ValueOrDie();
}

Batch FirstColumns(const Batch& rows, size_t count) {
  if (std::cmp_equal(count, rows->num_columns())) return rows;
  std::vector<int32_t> places(count);
  std::iota(places.begin(), places.end(), 0);
  return Select(rows, places);
}

TableSource::TableSource(Node& node, const TableEntry& entry, std::stop_token stop)
    : node_(node), entry_(entry), info_(entry.info), stop_(std::move(stop)) {}

std::vector<std::string> TableSource::PartitionsOf(const Scan& scan) const {
  std::vector<std::string> names;
  for (const auto& [id, partition] : entry_.partitions) {
    if (scan.wants_partition(partition->name)) names.push_back(partition->name);
  }
  return names;
}

bool TableSource::HasPartition(const std::string& name) const {
  return !info_->is_partitioned() || entry_.partitions_by_name.contains(name);
}

std::vector<Field> TableSource::FieldsAt(std::span<const int32_t> columns) const {
  std::vector<Field> fields;
  for (const int32_t column : columns) fields.push_back(info_->schema().columns[column]);
  return fields;
}

Result<client::Table> TableSource::OpenTable() {
  WEIR_ASSIGN_OR_RETURN(const client::Connection connection, node_.Connect());
  WEIR_ASSIGN_OR_RETURN(client::Table table, client::Table::Open(connection, info_->path));
  if (table.info().id != info_->id) return Error(ErrorCode::kTableNotExist, "{} has just been dropped", info_->path);
  return table;
}

// The snapshot is found last. So it has whatever had expired from the log by then, and all of a partition that had.
Result<Cut> TableSource::MakeCut() {
  WEIR_ASSIGN_OR_RETURN(const client::Table* const table, Open());
  WEIR_ASSIGN_OR_RETURN(const auto starts, table->ListOffsets(client::LogPosition::Earliest()));
  WEIR_ASSIGN_OR_RETURN(const auto ends, table->ListOffsets(client::LogPosition::Latest()));
  lake::Registry::Entry ledger = std::make_shared<lake::Ledger>();
  if (info_->options.lake_format) {
    WEIR_ASSIGN_OR_RETURN(ledger, node_.ledgers().Refresh(info_->id));
  }
  Cut cut;
  if (ledger->snapshot) cut.snapshot = ledger->snapshot->id;
  for (const auto& [partition_id, partition] : entry_.partitions) {
    for (int32_t bucket = 0; bucket < std::ssize(partition->buckets); ++bucket) {
      const TableBucket id{info_->id, partition_id, BucketId(bucket)};
      if (!starts.contains(id) || !ends.contains(id)) {
        return Error(ErrorCode::kPartitionNotExist, "partition '{}' of {} has just been dropped", partition->name,
                     info_->path);
      }
      cut.buckets.push_back({id, partition->name, starts.at(id), ends.at(id), ledger->EndOf(id)});
    }
  }
  return cut;
}

Result<int64_t> TableSource::CountRows() {
  WEIR_ASSIGN_OR_RETURN(const client::Connection connection, node_.Connect());
  return client::Admin(connection).CountRows(info_->path);
}

// To a client, no columns means all. Rows are counted by reading one.
client::ScanOptions TableSource::OptionsFor(const BucketCut& bucket, const std::vector<int32_t>& columns) const {
  client::ScanOptions options{.buckets = {bucket.id}};
  for (const Field& field : FieldsAt(columns.empty() ? std::vector{0} : columns)) options.columns.push_back(field.name);
  if (info_->is_partitioned()) options.partitions = {bucket.partition_name};
  return options;
}

Result<NextRecords> TableSource::ReadLog(LogRange range) {
  WEIR_ASSIGN_OR_RETURN(const client::Table* const table, Open());
  const TableBucket id = range.bucket.id;
  client::LogScanOptions options{OptionsFor(range.bucket, range.columns)};
  options.start_offsets = {{id, range.bucket.start}};
  options.end_offsets = {{id, range.bucket.end}};
  options.filter = PredicateOf(range.conditions, *info_);
  WEIR_ASSIGN_OR_RETURN(std::shared_ptr<client::LogScanner> scanner, table->ScanLog(options));

  return [this, table, id, options, scanner,
          range = std::move(range)]() mutable -> Result<std::optional<client::LogRecords>> {
    while (!scanner->done()) {
      if (stop_.stop_requested()) return Error(ErrorCode::kInvalidArgument, "the statement was stopped");
      Result<std::optional<client::LogRecords>> records = scanner->Next(kStopCheck);
      if (records.ok() && *records) {
        (*records)->rows = FirstColumns((*records)->rows, range.columns.size());
        return records;
      }
      if (records.ok()) continue;
      if (!range.may_expire || records.error().code() != ErrorCode::kLogOffsetOutOfRange) return records;
      WEIR_ASSIGN_OR_RETURN(options.start_offsets, table->ListOffsets(client::LogPosition::Earliest(), options));
      if (options.start_offsets.at(id) <= scanner->positions().at(id)) return records;
      WEIR_ASSIGN_OR_RETURN(scanner, table->ScanLog(options));
    }
    if (range.may_expire || scanner->positions().at(id) >= range.bucket.end) return std::nullopt;
    return Error(ErrorCode::kPartitionNotExist, "{} of {} was dropped while it was being read", id, info_->path);
  };
}

Result<std::unique_ptr<BatchReader>> TableSource::ReadRows(const BucketCut& bucket,
                                                           const std::vector<int32_t>& columns) {
  WEIR_ASSIGN_OR_RETURN(const client::Table* const table, Open());
  WEIR_ASSIGN_OR_RETURN(std::shared_ptr<client::RowScanner> scanner, table->ScanRows(OptionsFor(bucket, columns)));
  return lake::Generate([scanner, count = columns.size()]() -> Result<Batch> {
    WEIR_ASSIGN_OR_RETURN(const Batch rows, scanner->Next());
    return rows ? FirstColumns(rows, count) : rows;
  });
}

// Nothing keeps a snapshot for its readers. One that fails, and is no longer the table's, may have expired.
Error TableSource::BlameExpiry(const Error& failure, lake::SnapshotId snapshot) const {
  const Result<lake::Registry::Entry> ledger = node_.ledgers().Refresh(info_->id);
  if (!ledger.ok() || !(*ledger)->snapshot || (*ledger)->snapshot->id == snapshot) return failure;
  return failure.In("the lake snapshot of {} may have expired while it was being read", info_->path)
      .WithCode(ErrorCode::kLakeSnapshotNotExist);
}

Result<std::vector<lake::Split>> TableSource::PlanLake(const Scan& scan) {
  WEIR_RETURN_IF_ERROR(node_.Check(Operation::kRead, Resource::Table(info_->path)));  // No gate is on this way.
  WEIR_ASSIGN_OR_RETURN(const Cut* const at, cut());
  if (!at->snapshot) return std::vector<lake::Split>();
  const lake::SnapshotId snapshot = *at->snapshot;
  const std::vector<Field> all = lake::LakeColumnsOf(*info_);
  std::vector<Field> fields;
  fields.reserve(scan.columns.size());
  for (const int32_t column : scan.columns) fields.push_back(all[column]);
  const lake::ScanRequest request{info_, scan.columns, LakeSchemaOf(std::move(fields), !info_->has_primary_key()),
                                  scan.wants_partition, RangesOf(scan)};
  WEIR_ASSIGN_OR_RETURN(lake::Catalog* const warehouse, node_.LakeOf(*info_->options.lake_format));
  Result<std::vector<lake::Split>> splits = warehouse->PlanScan(request, snapshot);
  if (!splits.ok()) return BlameExpiry(splits.error(), snapshot);

  for (lake::Split& split : *splits) {
    split.open = [this, snapshot, open = std::move(split.open)]() -> Result<std::unique_ptr<BatchReader>> {
      return lake::Generate([this, snapshot, reader = std::shared_ptr(lake::Chain({open}))]() -> Result<Batch> {
        Result<Batch> rows = reader->Next();
        return rows.ok() ? rows : BlameExpiry(rows.error(), snapshot);
      });
    };
  }
  return splits;
}

}  // namespace weir::sql
