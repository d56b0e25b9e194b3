#include "weir/cli/bench/log_load.h"

#include "weir/base/sync_wait.h"
#include "weir/cli/bench/orders.h"
#include "weir/cli/bench/scanner.h"
#include "weir/record/log_batch_builder.h"
#include "weir/record/log_batch_reader.h"
#include "weir/rpc/data_messages.h"

namespace weir::bench {
namespace {

// The pool is too large for a core's caches, yet quick to encode.
constexpr size_t kPoolBytes = 32 * kMiB;
constexpr int64_t kMostBatchesInPool = 1024;
// About how many of a scan's batches are decoded.
constexpr int64_t kScanSamples = 16;

Result<Buffer> EncodeOrders(LogBatchBuilder& builder, int64_t first_id, int64_t count) {
  Arena arena;
  for (int64_t id = first_id; id < first_id + count; ++id) builder.Add(ChangeType::kAppend, MakeOrder(id, 0, arena));
  return builder.Finish(kNoWriter, -1);
}

// Aims 1% low, as batches vary: a server may cut off one that passes the limit of a fetch, and have to send it again.
Result<int64_t> RowsThatFit(LogBatchBuilder& builder, size_t batch_bytes) {
  int64_t fits = 1;
  auto too_many = static_cast<int64_t>(batch_bytes / 32);
  while (too_many - fits > 1) {
    const int64_t rows = (fits + too_many) / 2;
    WEIR_ASSIGN_OR_RETURN(const Buffer batch, EncodeOrders(builder, 0, rows));
    (batch.size() <= batch_bytes / 100 * 99 ? fits : too_many) = rows;
  }
  return fits;
}

// The request has a copy of the batch's header as it is now, and shares the rest, which restamping leaves alone.
Result<Payload> EncodeAppend(TableId table, int32_t bucket, const std::shared_ptr<Buffer>& batch) {
  const SharedBytes records{batch, batch->view()};
  wire::ProduceLogRequest request{.table_id = table.value, .timeout_ms = kRequestTimeout.count()};
  request.buckets.push_back({{.bucket_id = bucket}, records});
  WEIR_ASSIGN_OR_RETURN(const SharedBytes whole, wire::Encode(std::move(request)).Flatten());
  const std::string_view rows = records.view.substr(LogBatchHeader::kBytes);
  WEIR_CHECK(whole.view.ends_with(rows));
  Payload payload(Buffer(whole.view.substr(0, whole.view.size() - rows.size())));
  payload.Append(records.Part(rows));
  return payload;
}

Task<Status> RepeatScan(Loop& loop, const Table& table, const Scan& scan, int passes, Measurement& total) {
  for (int pass = 0; pass < passes; ++pass) WEIR_CO_RETURN_IF_ERROR(co_await RunScan(loop, table, scan, total));
  co_return Status();
}

Task<> KeepOutcome(Task<Status> task, Status& outcome) { outcome = co_await task; }

// `start` is set to when the first write is due, which leaves the reader time to begin its wait.
// Returns how the writing went, and sets `read` to how the reading did.
Task<Status> WriteAndRead(Loop& loop, const Table& table, std::span<Stream> streams, int32_t in_flight,
                          const Scan& scan, MonotonicTime& start, Status& read) {
  co_await Enter(loop);
  start = SystemClock().Monotonic() + Milliseconds(10);
  Measurement fetches;
  Status written;
  std::vector<Task<>> both;
  both.push_back(KeepOutcome(RunScan(loop, table, scan, fetches), read));
  both.push_back(KeepOutcome(Send(loop, streams, in_flight, start), written));
  co_await WhenAll(std::move(both));
  co_return written;
}

}  // namespace

struct LogLoad::FetchedBatch {
  int64_t place = 0;
  Buffer bytes;
  MonotonicTime arrived;
};

Result<LogLoad> LogLoad::Create(Cluster& cluster, size_t batch_bytes, int64_t batch_count) {
  WEIR_ASSIGN_OR_RETURN(Table table, cluster.CreateTable(OrderLog()));
  LogLoad load(cluster, std::move(table), batch_count);
  WEIR_RETURN_IF_ERROR(load.FillPool(batch_bytes));
  return load;
}

Result<Measurement> LogLoad::Append(const Meter& meter, int32_t in_flight) {
  WEIR_ASSIGN_OR_RETURN(auto streams, EncodeAppends({}));
  WEIR_ASSIGN_OR_RETURN(Measurement measurement, Measure(meter, cluster_->loop(), std::move(streams), in_flight));
  WEIR_RETURN_IF_ERROR(CheckSize());
  return measurement;
}

Result<Measurement> LogLoad::AppendToReader(const Meter& meter, int32_t in_flight, Nanoseconds interval,
                                            Milliseconds fetch_wait) {
  WEIR_ASSIGN_OR_RETURN(auto streams, EncodeAppends(interval));
  std::vector<FetchedBatch> fetched;
  fetched.reserve(batch_count_);
  Scan scan{.starts = std::vector<Offset>(table_.bucket_count()), .ends = Ends(), .fetch_wait = fetch_wait};
  scan.visit = [&](int32_t bucket, const LogBatchHeader& header, std::string_view batch) {
    fetched.push_back({PlaceOf(bucket, header.base_offset), Buffer(batch), SystemClock().Monotonic()});
  };
  MonotonicTime start;
  Status read;
  WEIR_ASSIGN_OR_RETURN(const Timing timing,
                        meter.Time(WriteAndRead(cluster_->loop(), table_, streams, in_flight, scan, start, read)));

  WEIR_ASSIGN_OR_RETURN(Measurement measurement, CheckResponses(streams));
  WEIR_RETURN_IF_ERROR(read);  // Second, because a refused write also starves the reader.
  WEIR_RETURN_IF_ERROR(CheckSize());
  measurement.timing = timing;
  measurement.latencies.clear();
  for (const FetchedBatch& batch : fetched) {
    WEIR_RETURN_IF_ERROR(CheckBatch(batch, {}));
    measurement.latencies.push_back(batch.arrived - (start + interval * numbers_[batch.place]));
  }
  return measurement;
}

Result<Measurement> LogLoad::Read(const Meter& meter, std::span<const int32_t> columns, int passes) const {
  const int64_t stride = (batch_count_ * passes / kScanSamples) | 1;  // Odd, so that the samples change bucket.
  std::vector<FetchedBatch> samples;
  int64_t seen = 0;
  Scan scan{.starts = std::vector<Offset>(table_.bucket_count()), .ends = Ends()};
  scan.visit = [](int32_t, const LogBatchHeader&, std::string_view) {};
  Measurement into_page_cache;  // A server need not have left its appends there.
  WEIR_RETURN_IF_ERROR(SyncWait(RunScan(cluster_->loop(), table_, scan, into_page_cache)));
  scan.columns = columns;
  scan.visit = [&](int32_t bucket, const LogBatchHeader& header, std::string_view batch) {
    if (seen++ % stride == 0) samples.push_back({PlaceOf(bucket, header.base_offset), Buffer(batch)});
  };
  Measurement measurement;
  WEIR_ASSIGN_OR_RETURN(measurement.timing,
                        meter.Time(RepeatScan(cluster_->loop(), table_, scan, passes, measurement)));

  WEIR_RETURN_IF_ERROR(CheckEqual("the number of rows read", measurement.rows, passes * batch_count_ * rows_in_batch_));
  for (const FetchedBatch& sample : samples) WEIR_RETURN_IF_ERROR(CheckBatch(sample, columns));
  return measurement;
}

Status LogLoad::FillPool(size_t batch_bytes) {
  const auto builder = LogBatchBuilder::Make(*table_.info);
  WEIR_ASSIGN_OR_RETURN(rows_in_batch_, RowsThatFit(*builder, batch_bytes));
  const int64_t size = std::min({batch_count_, static_cast<int64_t>(kPoolBytes / batch_bytes), kMostBatchesInPool});
  for (int64_t i = 0; i < size; ++i) {
    WEIR_ASSIGN_OR_RETURN(Buffer batch, EncodeOrders(*builder, i * rows_in_batch_, rows_in_batch_));
    pool_.push_back(std::make_shared<Buffer>(std::move(batch)));
  }
  return {};
}

Result<std::vector<Stream>> LogLoad::EncodeAppends(Nanoseconds interval) {
  WEIR_ASSIGN_OR_RETURN(const auto writers, cluster_->NewWriters(table_));
  std::vector<Stream> streams = StreamsTo(table_, ApiKey::kProduceLog);
  for (int64_t number = 0; number < batch_count_; ++number) {
    const size_t stream = number % streams.size();
    std::vector<Exchange>& exchanges = streams[stream].exchanges;
    const auto& batch = pool_[number % pool_.size()];
    RestampLogBatch(batch->span(), writers[stream / table_.bucket_count()], std::ssize(exchanges));
    WEIR_ASSIGN_OR_RETURN(Payload request, EncodeAppend(table_.info->id, number % table_.bucket_count(), batch));
    const auto check = [this, number](const SharedBytes& response) { return Settle(number, response); };
    exchanges.push_back({std::move(request), rows_in_batch_, check, interval * number});
  }
  return streams;
}

Status LogLoad::Settle(int64_t number, const SharedBytes& response) {
  std::optional<Offset> expected;
  if (table_.writer_count() == 1) expected = Offset(number / table_.bucket_count() * rows_in_batch_);
  WEIR_ASSIGN_OR_RETURN(const Offset offset, OffsetOfWrite(response, expected));
  const int64_t place = PlaceOf(number % table_.bucket_count(), offset);
  if (offset.value < 0 || offset.value % rows_in_batch_ != 0 || place >= batch_count_ || numbers_[place] >= 0) {
    return Error(ErrorCode::kCorruptRecord, "the offset of a write is {}, which is not that of a free place", offset);
  }
  numbers_[place] = number;
  return {};
}

std::vector<Offset> LogLoad::Ends() const {
  std::vector<Offset> ends(table_.bucket_count());
  for (int64_t number = 0; number < batch_count_; ++number) ends[number % ends.size()].value += rows_in_batch_;
  return ends;
}

int64_t LogLoad::PlaceOf(int32_t bucket, Offset offset) const {
  return (offset.value / rows_in_batch_ * table_.bucket_count()) + bucket;
}

Status LogLoad::CheckSize() const { return cluster_->CheckSize(table_, Ends(), batch_count_ * rows_in_batch_); }

Status LogLoad::CheckBatch(const FetchedBatch& batch, std::span<const int32_t> columns) const {
  const std::vector<Field>& all_fields = table_.info->schema().columns;
  std::vector<Field> fields = columns.empty() ? all_fields : std::vector<Field>();
  for (const int32_t column : columns) fields.push_back(all_fields[column]);
  if (columns.empty()) WEIR_RETURN_IF_ERROR(CheckBatchCrc(batch.bytes.view()));  // A projection leaves the CRC stale.

  const int64_t first_id = numbers_[batch.place] % std::ssize(pool_) * rows_in_batch_;
  int64_t rows = 0;
  Arena arena;
  const auto check = [&](ChangeType, Row row) {
    return CheckOrder(row, MakeOrder(first_id + rows++, 0, arena), columns);
  };
  WEIR_RETURN_IF_ERROR(ReadLogBatch(batch.bytes.view(), table_.info->options.log_format, fields, fields.size(), check));
  return CheckEqual("the number of rows in a batch", rows, rows_in_batch_);
}

}  // namespace weir::bench
