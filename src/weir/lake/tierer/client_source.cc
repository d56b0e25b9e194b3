// OpenClientSource(), of source.h.
#include <numeric>

#include <arrow/array/array_primitive.h>
#include <arrow/buffer.h>
#include <arrow/record_batch.h>

#include "weir/client/admin.h"
#include "weir/client/table.h"
#include "weir/lake/files/columns.h"
#include "weir/lake/tierer/source.h"

namespace weir::lake {
namespace {

using client::LogPosition;

// Log batches can be of one row, and a format has a cost for each piece that it is given.
constexpr size_t kPieceBytes = 2 * kMiB;
constexpr size_t kMostBatchesInAPiece = 1024;
// What is asked for is committed, so a longer silence is a fault.
constexpr Milliseconds kLongestSilence = std::chrono::seconds(15);
constexpr int64_t kNotFromLog = -1;

Changes MakeChanges(Batch rows, std::vector<ChangeType> types, std::vector<int64_t> offsets,
                    std::vector<int64_t> times) {
  const int64_t count = rows->num_rows();
  return {std::move(rows), std::move(types),
          std::make_shared<arrow::Int64Array>(count, arrow::Buffer::FromVector(std::move(offsets))),
          std::make_shared<arrow::TimestampArray>(arrow::timestamp(arrow::TimeUnit::MILLI, "UTC"), count,
                                                  arrow::Buffer::FromVector(std::move(times)))};
}

class LogReader final : public BucketReader {
 public:
  LogReader(std::unique_ptr<client::LogScanner> scanner, TableBucket id) : scanner_(std::move(scanner)), id_(id) {}

  Result<std::optional<Changes>> Next() override {
    std::vector<Batch> batches;
    std::vector<ChangeType> types;
    std::vector<int64_t> offsets;
    std::vector<int64_t> times;
    for (size_t size_bytes = 0;
         size_bytes < kPieceBytes && batches.size() < kMostBatchesInAPiece && !scanner_->done();) {
      const Offset before = position();
      WEIR_ASSIGN_OR_RETURN(std::optional<client::LogRecords> records, scanner_->Next(kLongestSilence));
      if (!records) {
        if (scanner_->done() || position() > before) continue;
        return Error(ErrorCode::kNetwork, "{} gives nothing from offset {}", id_, before);
      }
      types.insert(types.end(), records->changes.begin(), records->changes.end());
      offsets.resize(types.size());
      std::iota(offsets.end() - records->rows->num_rows(), offsets.end(), records->first_offset.value);
      times.resize(types.size(), ToEpochMillis(records->commit_time));
      size_bytes += SizeBytesOf(*records->rows);
      batches.push_back(std::move(records->rows));
    }
    if (batches.empty()) return std::nullopt;
    WEIR_ASSIGN_OR_RETURN(Batch rows, Concatenate(batches));
    return MakeChanges(std::move(rows), std::move(types), std::move(offsets), std::move(times));
  }

  Offset position() const override { return scanner_->positions()[id_]; }

 private:
  const std::unique_ptr<client::LogScanner> scanner_;
  const TableBucket id_;
};

class RowReader final : public BucketReader {
 public:
  RowReader(std::unique_ptr<client::RowScanner> scanner, TableBucket id) : scanner_(std::move(scanner)), id_(id) {}

  Result<std::optional<Changes>> Next() override {
    WEIR_ASSIGN_OR_RETURN(Batch rows, scanner_->Next());
    if (!rows) return std::nullopt;
    const std::vector<int64_t> unknown(rows->num_rows(), kNotFromLog);
    return MakeChanges(std::move(rows), std::vector(unknown.size(), ChangeType::kInsert), unknown, unknown);
  }

  Offset position() const override { return scanner_->changelog_offsets()[id_]; }

 private:
  const std::unique_ptr<client::RowScanner> scanner_;
  const TableBucket id_;
};

class ClientSource final : public Source {
 public:
  ClientSource(const client::Connection& connection, client::Table table)
      : admin_(connection), table_(std::move(table)) {}

  Result<std::vector<BucketEnd>> ListEnds() override {
    const TableInfo& info = table_.info();
    std::map<std::optional<PartitionId>, BucketPlace> places;
    WEIR_ASSIGN_OR_RETURN(const client::BucketOffsets ends, table_.ListOffsets(LogPosition::Latest()));
    if (info.is_partitioned()) {
      WEIR_ASSIGN_OR_RETURN(const auto partitions, admin_.ListPartitions(info.path));
      for (const auto& one : partitions)
        places[one.id] = {.partition_name = one.name, .bucket_count = one.bucket_count};
    } else {
      places[std::nullopt] = {.bucket_count = info.descriptor.bucket_count.value_or(1)};
    }
    std::vector<BucketEnd> buckets;
    for (const auto& [id, end] : ends) {
      const auto place = places.find(id.partition);
      if (place == places.end()) continue;  // It has just been dropped.
      buckets.push_back({id, place->second, end});
      buckets.back().place.bucket = id.bucket;
    }
    return buckets;
  }

  Result<Offset> FindByTime(const BucketEnd& bucket, WallTime time) override {
    WEIR_ASSIGN_OR_RETURN(client::BucketOffsets found, table_.ListOffsets(LogPosition::At(time), Only(bucket)));
    return found[bucket.id];
  }

  Result<std::unique_ptr<BucketReader>> ReadLog(const BucketEnd& bucket, Offset from) override {
    client::LogScanOptions options{Only(bucket)};
    options.start_offsets[bucket.id] = from;
    options.end_offsets[bucket.id] = bucket.end;
    WEIR_ASSIGN_OR_RETURN(auto scanner, table_.ScanLog(options));
    return std::make_unique<LogReader>(std::move(scanner), bucket.id);
  }

  Result<std::unique_ptr<BucketReader>> ReadRows(const BucketEnd& bucket) override {
    WEIR_ASSIGN_OR_RETURN(auto scanner, table_.ScanRows(Only(bucket)));
    return std::make_unique<RowReader>(std::move(scanner), bucket.id);
  }

 private:
  static client::ScanOptions Only(const BucketEnd& bucket) {
    client::ScanOptions options{.buckets = {bucket.id}};
    if (bucket.id.partition) options.partitions = {bucket.place.partition_name};
    return options;
  }

  const client::Admin admin_;
  const client::Table table_;
};

}  // namespace

Result<std::unique_ptr<Source>> OpenClientSource(const client::Connection& connection, const TableInfo& table) {
  WEIR_ASSIGN_OR_RETURN(client::Table opened, client::Table::Open(connection, table.path));
  if (opened.info().id != table.id || opened.info().schema_id != table.schema_id) {
    return Error(ErrorCode::kSchemaNotExist, "the definition of {} has just changed", table.path);
  }
  return std::make_unique<ClientSource>(connection, std::move(opened));
}

}  // namespace weir::lake
