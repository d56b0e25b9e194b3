// The HistoryScanner: pages through a cursor that the coordinator holds, and joins the log where the snapshot ends.
#include <algorithm>
#include <deque>
#include <set>

#include <arrow/record_batch.h>

#include "proto/fluss.pb.h"
#include "weir/client/internal/cluster.h"
#include "weir/client/internal/operations.h"
#include "weir/record/arrow_bridge.h"

namespace weir::client {
namespace {

using Page = pb::ReadHistoryResponse;

constexpr int kMostListings = 5;  // A partition may expire while it is listed.

Offset OffsetOf(const BucketOffsets& offsets, const TableBucket& bucket) {
  const auto found = offsets.find(bucket);
  return found == offsets.end() ? Offset(0) : found->second;
}

class EmptyScanner final : public LogScanner {
 public:
  Result<std::optional<LogRecords>> Next(Milliseconds /*wait*/) override { return std::nullopt; }
  bool done() const override { return true; }
  BucketOffsets positions() const override { return {}; }
};

class PagingScanner final : public HistoryScanner {
 public:
  PagingScanner(std::shared_ptr<TableView> table, LogScanOptions options, std::vector<int32_t> columns)
      : table_(std::move(table)), options_(std::move(options)), columns_(std::move(columns)) {}
  ~PagingScanner() override {
    if (status_.ok()) Close();
  }

  Status Start() {
    if (!table_->info().options.lake_enabled || table_->info().has_primary_key()) return {};
    const Result<Page> snapshot = AskForSnapshot({});
    if (!snapshot.ok() && snapshot.error().code() == ErrorCode::kUnsupportedVersion) return {};
    WEIR_RETURN_IF_ERROR(snapshot.status());
    if (snapshot->ends().empty()) return {};
    // Listed before the snapshot is chosen: so a log that starts beyond it lost those rows while the lake was off.
    WEIR_ASSIGN_OR_RETURN(const Logs logs, ListLogs());
    options_.start_offsets = logs.starts;
    if (!FindGap({}, EndsOf(*snapshot), logs)) return {};

    WEIR_ASSIGN_OR_RETURN(const Page opened, AskForSnapshot(columns_));
    for (const auto& [bucket, end] : EndsOf(opened)) {
      options_.start_offsets[bucket] = std::max(end, OffsetOf(logs.starts, bucket));
    }
    chosen_ = logs.starts;
    if (opened.has_cursor()) cursor_ = opened.cursor();
    is_from_lake_ = opened.has_cursor();
    return {};
  }

  Result<std::optional<HistoryRows>> Next() override {
    while (status_.ok() && waiting_.empty() && cursor_) status_ = FetchPage();
    WEIR_RETURN_IF_ERROR(status_);
    if (waiting_.empty()) return std::nullopt;
    HistoryRows next = std::move(waiting_.front());
    waiting_.pop_front();
    return next;
  }

  Result<std::unique_ptr<LogScanner>> ScanLog() override {
    WEIR_RETURN_IF_ERROR(status_);
    if (cursor_ || !waiting_.empty())
      return Error(ErrorCode::kInvalidArgument, "the lake has not been read to its end");
    if (!is_from_lake_) return OpenLogScanner(table_, options_);
    WEIR_ASSIGN_OR_RETURN(const Page latest, AskForSnapshot({}));
    WEIR_ASSIGN_OR_RETURN(const Logs logs, ListLogs());
    WEIR_RETURN_IF_ERROR(CheckNothingExpired(EndsOf(latest), logs));
    if (options_.partitions.empty() || !options_.end) return OpenLogScanner(table_, options_);
    // A partition that only the lake has is not missing.
    LogScanOptions rest = options_;
    std::erase_if(rest.partitions, [&](const std::string& name) {
      return lake_partitions_.contains(name) && !logs.partitions.contains(name);
    });
    if (rest.partitions.empty()) return std::make_unique<EmptyScanner>();
    return OpenLogScanner(table_, rest);
  }

 private:
  // Those that the scan is of, as they are now.
  struct Logs {
    std::set<std::string> partitions;
    BucketOffsets starts;
  };

  Result<Logs> ListLogs() const {
    for (int attempt = 1;; ++attempt) {
      WEIR_ASSIGN_OR_RETURN(const auto groups, table_->ListGroups(options_.partitions));
      Result<BucketOffsets> starts = table_->ListOffsets(BucketsOf(groups), LogPosition::Earliest());
      if (!starts.ok() && starts.error().code() == ErrorCode::kPartitionNotExist && attempt < kMostListings) continue;
      Logs logs;
      WEIR_ASSIGN_OR_RETURN(logs.starts, std::move(starts));
      for (const SharedGroup& group : groups) logs.partitions.insert(group->partition_name);
      return logs;
    }
  }

  // A bucket whose log does not have all the records between the two.
  static std::optional<TableBucket> FindGap(const BucketOffsets& from, const BucketOffsets& to, const Logs& logs) {
    for (const auto& [bucket, end] : to) {
      const Offset begin = OffsetOf(from, bucket);
      if (begin < end && (!logs.starts.contains(bucket) || logs.starts.at(bucket) > begin)) return bucket;
    }
    return std::nullopt;
  }

  // Only what the latest snapshot holds, up to its `ends`, can have expired.
  Status CheckNothingExpired(BucketOffsets ends, const Logs& logs) const {
    if (!options_.partitions.empty())
      std::erase_if(ends, [this](const auto& end) { return !chosen_.contains(end.first); });
    const std::optional<TableBucket> gap = FindGap(options_.start_offsets, ends, logs);
    if (!gap) return {};
    return Error(ErrorCode::kLogOffsetOutOfRange,
                 "newer rows of {} left the log of bucket {} while the lake was being read: read it again",
                 table_->info().path, gap->bucket);
  }

  // With columns, it opens a cursor too.
  Result<Page> AskForSnapshot(std::span<const int32_t> columns) const {
    pb::ReadHistoryRequest request;
    auto& start = *request.mutable_start();
    start.set_table_id(table_->info().id.value);
    start.mutable_columns()->Add(columns.begin(), columns.end());
    start.mutable_partitions()->Add(options_.partitions.begin(), options_.partitions.end());
    return Ask(request);
  }

  Result<Page> Ask(const pb::ReadHistoryRequest& request) const {
    Page page;
    const Status asked = table_->cluster().Ask(ApiKey::kReadHistory, request, page);
    if (!asked.ok()) return asked.error().In("the lake of {}", table_->info().path);
    return page;
  }

  BucketOffsets EndsOf(const Page& page) const {
    BucketOffsets ends;
    for (const auto& end : page.ends()) {
      TableBucket bucket{table_->info().id, std::nullopt, BucketId(end.id())};
      if (end.has_partition_id()) bucket.partition = PartitionId(end.partition_id());
      ends[bucket] = Offset(end.log_end_offset());
    }
    return ends;
  }

  Status FetchPage() {
    pb::ReadHistoryRequest request;
    request.set_cursor(*cursor_);
    request.set_page(next_page_++);
    WEIR_ASSIGN_OR_RETURN(const Page page, Ask(request));
    for (const Page::Part& part : page.parts()) {
      WEIR_ASSIGN_OR_RETURN(HistoryRows rows, Decode(part));
      waiting_.push_back(std::move(rows));
      lake_partitions_.insert(part.partition_name());
    }
    if (!page.has_more()) Close();
    return {};
  }

  Result<HistoryRows> Decode(const Page::Part& part) const {
    std::vector<Field> fields = table_->ColumnsAt(columns_);
    const auto shown = ToArrowSchema(fields);
    if (part.has_bucket_id()) {
      fields.push_back({"__offset", {.kind = TypeKind::kBigInt, .nullable = false}});
      fields.push_back({"__timestamp", {.kind = TypeKind::kTimestampLtz, .nullable = false, .precision = 3}});
    }
    WEIR_RETURN_IF_ERROR(CheckBatchCrc(part.batch()));
    WEIR_ASSIGN_OR_RETURN(const ArrowChanges decoded,
                          DecodeLogBatch(SharedBytes::Of(Buffer(part.batch())), LogFormat::kArrow, fields));
    arrow::ArrayVector arrays = decoded.rows->columns();
    HistoryRows rows;
    if (part.has_bucket_id()) {
      rows = {nullptr, BucketId(part.bucket_id()), arrays[columns_.size()], arrays.back()};
      arrays.resize(columns_.size());
    }
    rows.rows = arrow::RecordBatch::Make(shown, decoded.rows->num_rows(), std::move(arrays));
    return rows;
  }

  // A cursor that cannot be closed expires.
  void Close() {
    if (!cursor_) return;
    pb::ReadHistoryRequest request;
    request.set_cursor(*std::exchange(cursor_, std::nullopt));
    std::ignore = Ask(request);
  }

  const std::shared_ptr<TableView> table_;
  LogScanOptions options_;  // Of the scan of the log.
  const std::vector<int32_t> columns_;
  bool is_from_lake_ = false;
  BucketOffsets chosen_;  // The buckets that the scan was of when it began.
  std::optional<uint64_t> cursor_;
  int64_t next_page_ = 0;
  std::deque<HistoryRows> waiting_;
  std::set<std::string> lake_partitions_;
  Status status_;
};

}  // namespace

Result<std::unique_ptr<HistoryScanner>> OpenHistoryScanner(std::shared_ptr<TableView> table,
                                                           const LogScanOptions& options) {
  const bool is_whole = options.start.kind == LogPosition::Kind::kEarliest &&
                        (!options.end || options.end->kind == LogPosition::Kind::kLatest) &&
                        options.start_offsets.empty() && options.end_offsets.empty() && options.buckets.empty();
  if (!is_whole)
    return Error(ErrorCode::kInvalidArgument, "a scan of history is of whole partitions, from their start");
  WEIR_ASSIGN_OR_RETURN(auto columns, table->FindColumns(options.columns));
  auto scanner = std::make_unique<PagingScanner>(std::move(table), options, std::move(columns));
  WEIR_RETURN_IF_ERROR(scanner->Start());
  return scanner;
}

}  // namespace weir::client
