// The LogScanner: chooses the buckets and their bounds, and decodes what the LogFetcher brings.
#include <algorithm>

#include <arrow/record_batch.h>

#include "weir/client/internal/filter_message.h"
#include "weir/client/internal/log_fetcher.h"
#include "weir/client/internal/operations.h"

namespace weir::client {
namespace {

constexpr Milliseconds kPartitionCheckInterval{500};

// Empty where the server cannot project, or need not.
std::vector<int32_t> ServerProjection(const TableInfo& table, std::vector<int32_t> columns) {
  if (table.options.log_format != LogFormat::kArrow || columns.size() == table.schema().columns.size()) return {};
  std::ranges::sort(columns);
  return columns;
}

class FetchingScanner final : public LogScanner {
 public:
  FetchingScanner(std::shared_ptr<TableView> table, LogScanOptions options, std::vector<int32_t> columns,
                  std::optional<std::string> filter)
      : table_(std::move(table)),
        options_(std::move(options)),
        columns_(std::move(columns)),
        fetcher_(*table_, ServerProjection(table_->info(), columns_), std::move(filter)) {}

  Status Start() {
    if (awaits_partitions()) return AddNewPartitions(options_.start);
    WEIR_ASSIGN_OR_RETURN(const auto buckets, table_->ChooseBuckets(options_));
    return Add(buckets, options_.start);
  }

  Result<std::optional<LogRecords>> Next(Milliseconds wait) override {
    const MonotonicTime deadline = SystemClock().Monotonic() + std::min<Milliseconds>(wait, std::chrono::years(1));
    for (bool in_time = true; !done();) {
      if (!ranges_.empty()) {
        WEIR_ASSIGN_OR_RETURN(std::optional<LogRecords> records, TakeRange());
        if (records) return records;
        continue;
      }
      WEIR_RETURN_IF_ERROR(failure_);
      if (!in_time) break;
      failure_ = Fetch(deadline);
      in_time = SystemClock().Monotonic() < deadline;
    }
    return std::nullopt;
  }

  bool done() const override { return ranges_.empty() && fetcher_.done() && failure_.ok() && !awaits_partitions(); }
  BucketOffsets positions() const override { return positions_; }

 private:
  bool awaits_partitions() const {
    return !options_.end && options_.buckets.empty() && table_->info().is_partitioned();
  }

  Status Add(std::span<const Bucket> buckets, LogPosition start) {
    WEIR_ASSIGN_OR_RETURN(BucketOffsets begins, table_->ListOffsets(buckets, start));
    BucketOffsets ends;
    if (options_.end) {
      WEIR_ASSIGN_OR_RETURN(ends, table_->ListOffsets(buckets, *options_.end));
    }
    for (const auto& [id, offset] : options_.start_offsets) begins[id] = offset;
    for (const auto& [id, offset] : options_.end_offsets) ends[id] = options_.end ? std::min(offset, ends[id]) : offset;
    for (const Bucket& bucket : buckets) {
      const TableBucket id = bucket.id();
      positions_[id] = begins[id];
      fetcher_.Add(bucket, begins[id], ends.contains(id) ? ends[id] : LogFetcher::kNoEnd);
    }
    return {};
  }

  Status AddNewPartitions(LogPosition start) {
    next_partition_check_ = SystemClock().Monotonic() + kPartitionCheckInterval;
    WEIR_ASSIGN_OR_RETURN(const auto groups, table_->ListGroups(options_.partitions));
    for (const SharedGroup& group : groups) {
      if (positions_.contains(Bucket{group, BucketId(0)}.id())) continue;
      Status added = Add(BucketsOf({&group, 1}), start);
      if (!added.ok() && added.error().code() != ErrorCode::kPartitionNotExist) return added;
    }
    return {};
  }

  Status Fetch(MonotonicTime deadline) {
    if (!awaits_partitions()) return fetcher_.Fetch(deadline, ranges_);
    if (SystemClock().Monotonic() >= next_partition_check_) {
      WEIR_RETURN_IF_ERROR(AddNewPartitions(LogPosition::Earliest()));
    }
    return fetcher_.Fetch(std::min(deadline, next_partition_check_), ranges_);
  }

  // A range that cannot be read stays, so that nothing after it is returned.
  Result<std::optional<LogRecords>> TakeRange() {
    const FetchedRange& range = ranges_.front();
    std::optional<LogRecords> records;
    if (range.batch && range.batch->header.count > 0 && range.begin < range.end) {
      Result<LogRecords> read = Read(range);
      if (!read.ok())
        return read.error().In("{}, bucket {}, offset {}", table_->info().path, range.bucket.bucket, range.begin);
      records = *std::move(read);
    }
    positions_[range.bucket] = range.end;
    ranges_.pop_front();
    return records;
  }

  Result<LogRecords> Read(const FetchedRange& range) {
    const LogBatchHeader& header = range.batch->header;
    const auto projection = range.projected ? std::span(fetcher_.projection()) : std::span<const int32_t>();
    WEIR_ASSIGN_OR_RETURN(const ArrowChanges changes, ReadColumns(*table_, *range.batch, columns_, projection));
    const int64_t first = range.begin - header.base_offset;
    const int64_t last = range.end - header.base_offset;
    if (last > changes.rows->num_rows())
      return Error(ErrorCode::kCorruptRecord, "the batch has more offsets than rows");
    return LogRecords{range.bucket,
                      range.begin,
                      FromEpochMillis(header.commit_time_ms),
                      changes.rows->Slice(first, last - first),
                      {changes.types.begin() + first, changes.types.begin() + last}};
  }

  const std::shared_ptr<TableView> table_;
  const LogScanOptions options_;
  const std::vector<int32_t> columns_;
  LogFetcher fetcher_;
  std::deque<FetchedRange> ranges_;
  BucketOffsets positions_;
  MonotonicTime next_partition_check_;
  Status failure_;
};

}  // namespace

Result<std::unique_ptr<LogScanner>> OpenLogScanner(std::shared_ptr<TableView> table, const LogScanOptions& options) {
  WEIR_ASSIGN_OR_RETURN(auto columns, table->FindColumns(options.columns));
  std::optional<std::string> filter;
  if (options.filter) {
    WEIR_ASSIGN_OR_RETURN(filter, EncodeFilter(*options.filter, table->info().schema()));
  }
  if (table->info().options.statistics_columns.empty()) filter.reset();  // No batch could be skipped.
  auto scanner = std::make_unique<FetchingScanner>(std::move(table), options, std::move(columns), std::move(filter));
  WEIR_RETURN_IF_ERROR(scanner->Start());
  return scanner;
}

}  // namespace weir::client
