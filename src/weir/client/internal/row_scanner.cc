// Reads that take a table's buckets one after another: the KV scan cursor and the limit scan.
#include "weir/client/internal/cluster.h"
#include "weir/client/internal/decoding.h"
#include "weir/client/internal/operations.h"

namespace weir::client {
namespace {

constexpr int32_t kScanBatchBytes = 4 * kMiB;

// For the calls whose response is one outcome.
template <typename Response>
Result<Response> Call(Cluster& cluster, const Bucket& bucket, ApiKey key, Payload request, bool repeatable) {
  Response response;
  const auto accept = [&response](const SharedBytes& body) -> Status {
    WEIR_ASSIGN_OR_RETURN(response, wire::Decode<Response>(body));
    return response.status();
  };
  WEIR_RETURN_IF_ERROR(cluster.CallLeader({bucket, key, std::move(request), accept, repeatable}));
  return response;
}

class CursorScanner final : public RowScanner {
 public:
  CursorScanner(std::shared_ptr<TableView> table, std::vector<Bucket> buckets, std::vector<int32_t> columns)
      : table_(std::move(table)), buckets_(std::move(buckets)), rows_(*table_, std::move(columns)) {}

  // A cursor that cannot be closed expires.
  ~CursorScanner() override {
    if (cursor_ && status_.ok()) std::ignore = Send({.scanner_id = cursor_, .sequence = sequence_, .close = true});
  }

  Result<std::shared_ptr<arrow::RecordBatch>> Next() override {
    while (status_.ok() && rows_.size() == 0 && bucket_ < buckets_.size()) status_ = Advance();
    WEIR_RETURN_IF_ERROR(status_);
    if (rows_.size() == 0) return nullptr;
    return rows_.Finish();
  }

  BucketOffsets changelog_offsets() const override { return changelog_offsets_; }

 private:
  // Only opening can be repeated: the answer to any other call moves the cursor.
  Result<wire::ScanKvResponse> Send(wire::ScanKvRequest request) {
    return Call<wire::ScanKvResponse>(table_->cluster(), buckets_[bucket_], ApiKey::kScanKv,
                                      wire::Encode(std::move(request)), !cursor_);
  }

  Status Advance() {
    const Bucket& bucket = buckets_[bucket_];
    wire::ScanKvRequest request{.scanner_id = cursor_, .sequence = sequence_++, .batch_bytes = kScanBatchBytes};
    if (!cursor_) {
      request.start = bucket.Addressed<wire::ScanKvRequest::Start>();
      request.start->table_id = table_->info().id.value;
    }
    WEIR_ASSIGN_OR_RETURN(wire::ScanKvResponse response, Send(std::move(request)));
    if (response.log_offset) changelog_offsets_.emplace(bucket.id(), *response.log_offset);
    if (response.scanner_id) cursor_ = response.scanner_id;
    if (!response.has_more.value_or(false)) {
      cursor_.reset();
      sequence_ = 0;
      ++bucket_;
    } else if (!cursor_) {
      return MalformedAnswer();
    }
    return response.records ? rows_.AddValueBatch(*std::move(response.records)) : Status();
  }

  const std::shared_ptr<TableView> table_;
  const std::vector<Bucket> buckets_;
  RowCollector rows_;
  size_t bucket_ = 0;
  std::optional<std::string> cursor_;
  int32_t sequence_ = 0;
  BucketOffsets changelog_offsets_;
  Status status_;
};

// A server sends whole batches, which may hold more.
Status AddLastRows(Payload records, int64_t limit, RowCollector& rows) {
  WEIR_ASSIGN_OR_RETURN(const LogBatches batches, SplitLogBatches(std::move(records), /*projected=*/false));
  int64_t surplus = -limit;
  for (const CheckedBatch& batch : batches.whole) surplus += batch.header.count;
  for (const CheckedBatch& batch : batches.whole) {
    WEIR_RETURN_IF_ERROR(rows.AddLogBatch(batch, surplus));
    surplus -= batch.header.count;
  }
  return {};
}

}  // namespace

Result<std::unique_ptr<RowScanner>> OpenRowScanner(std::shared_ptr<TableView> table, const ScanOptions& options) {
  WEIR_RETURN_IF_ERROR(RequirePrimaryKey(table->info()));
  WEIR_ASSIGN_OR_RETURN(auto columns, table->FindColumns(options.columns));
  WEIR_ASSIGN_OR_RETURN(auto buckets, table->ChooseBuckets(options));
  return std::make_unique<CursorScanner>(std::move(table), std::move(buckets), std::move(columns));
}

Result<std::shared_ptr<arrow::RecordBatch>> SampleRows(TableView& table, int32_t limit, const ScanOptions& options) {
  WEIR_ASSIGN_OR_RETURN(auto columns, table.FindColumns(options.columns));
  WEIR_ASSIGN_OR_RETURN(const auto buckets, table.ChooseBuckets(options));
  RowCollector rows(table, std::move(columns));
  for (const Bucket& bucket : buckets) {
    if (rows.size() >= limit) break;
    auto request = bucket.Addressed<wire::LimitScanRequest>();
    request.table_id = table.info().id.value;
    request.limit = static_cast<int32_t>(limit - rows.size());
    WEIR_ASSIGN_OR_RETURN(auto response, Call<wire::LimitScanResponse>(table.cluster(), bucket, ApiKey::kLimitScan,
                                                                       wire::Encode(request), true));
    if (!response.records) continue;
    WEIR_RETURN_IF_ERROR(table.info().has_primary_key()
                             ? rows.AddValueBatch(*std::move(response.records))
                             : AddLastRows(*std::move(response.records), request.limit, rows));
  }
  return rows.Finish();
}

}  // namespace weir::client
