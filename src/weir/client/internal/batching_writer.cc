// The Writer: routes rows into an open batch for each bucket, and hands batches that are due to the Sender.
#include <algorithm>
#include <random>
#include <thread>

#include "weir/client/internal/input_rows.h"
#include "weir/client/internal/operations.h"
#include "weir/client/internal/ordered_work.h"
#include "weir/client/internal/sender.h"
#include "weir/record/kv_batch.h"
#include "weir/record/log_batch_builder.h"
#include "weir/schema/write_rules.h"

namespace weir::client {
namespace {

// Builders keep their memory for the next batch, but not more than this many of them.
constexpr size_t kMaxSpareBatches = 16;
// A smaller batch is compressed sooner than another thread could be woken for it.
constexpr size_t kBackgroundBatchBytes = 256 * kKiB;

class OpenBatch {
 public:
  virtual ~OpenBatch() = default;
  virtual Status Add(Row row, bool deletion) = 0;
  virtual int32_t count() const = 0;
  virtual size_t size_bytes() const = 0;
  virtual Result<Buffer> Finish() = 0;
};

class OpenLogBatch final : public OpenBatch {
 public:
  explicit OpenLogBatch(const TableInfo& table) : builder_(LogBatchBuilder::Make(table)) {}

  Status Add(Row row, bool /*deletion*/) override {
    builder_->Add(ChangeType::kAppend, row);
    return {};
  }
  int32_t count() const override { return builder_->count(); }
  size_t size_bytes() const override { return builder_->size_bytes(); }
  Result<Buffer> Finish() override { return builder_->Finish(kNoWriter, -1); }

 private:
  std::unique_ptr<LogBatchBuilder> builder_;
};

class OpenKvBatch final : public OpenBatch {
 public:
  OpenKvBatch(const TableInfo& table, KeyCodec keys)
      : keys_(std::move(keys)), rows_(table.options.kv_format, table.schema().columns), builder_(table.schema_id) {}

  Status Add(Row row, bool deletion) override {
    record_.Clear();
    WEIR_RETURN_IF_ERROR(keys_.Encode(row, record_));
    const size_t key_bytes = record_.size();
    if (!deletion) rows_.Encode(row, record_);
    builder_.Add({record_.view().substr(0, key_bytes), record_.view().substr(key_bytes)});
    return {};
  }
  int32_t count() const override { return builder_.count(); }
  size_t size_bytes() const override { return builder_.size_bytes(); }
  Result<Buffer> Finish() override { return builder_.Finish(kNoWriter, -1); }

 private:
  KeyCodec keys_;
  RowCodec rows_;
  KvBatchBuilder builder_;
  Buffer record_;
};

Result<std::vector<int32_t>> ColumnsToWrite(const TableView& table, std::span<const std::string> names) {
  const TableInfo& info = table.info();
  WEIR_ASSIGN_OR_RETURN(std::vector<int32_t> positions, table.FindColumns(names));
  std::ranges::sort(positions);
  if (info.auto_increment_column && std::erase(positions, *info.auto_increment_column) > 0 && !names.empty()) {
    return Error(ErrorCode::kInvalidTargetColumn, "column '{}' is auto-increment, so it cannot be written",
                 info.schema().columns[*info.auto_increment_column].name);
  }
  for (int32_t position = 0; position < std::ssize(info.schema().columns); ++position) {
    const auto reason = WhyRequired(info, position);
    if (!reason || std::ranges::binary_search(positions, position)) continue;
    return Error(ErrorCode::kInvalidTargetColumn, "column '{}' is {}, so it cannot be left out",
                 info.schema().columns[position].name, *reason);
  }
  return positions;
}

class BatchingWriter final : public Writer {
 public:
  struct Parts {
    std::shared_ptr<TableView> table;
    WriterOptions options;
    std::vector<int32_t> columns;
    RowRouter router;
    std::optional<KeyCodec> stored_key;
    std::shared_ptr<Sender> sender;
  };

  explicit BatchingWriter(Parts parts) : parts_(std::move(parts)) {}
  ~BatchingWriter() override { std::ignore = Flush(); }

  Status Write(const arrow::RecordBatch& rows) override { return Take(rows, parts_.columns, false); }

  Status Delete(const arrow::RecordBatch& keys) override {
    WEIR_RETURN_IF_ERROR(RequirePrimaryKey(info()));
    return Take(keys, info().primary_key, true);
  }

  Status Flush() override {
    const std::scoped_lock lock(mutex_);
    SealAll();
    encoding_.Wait();
    return parts_.sender->Drain();
  }

  int64_t acknowledged_rows() const override { return parts_.sender->acknowledged_rows(); }

 private:
  struct Group {
    SharedGroup buckets;
    std::vector<std::unique_ptr<OpenBatch>> open;  // By bucket; null where no rows wait.
    int32_t next_bucket = 0;                       // For rows that have no bucket key.

    void Advance() { next_bucket = (next_bucket + 1) % buckets->bucket_count; }
  };
  struct Route {
    Group* group;
    std::optional<BucketId> bucket;
  };

  const TableInfo& info() const { return parts_.table->info(); }

  // Every row is checked and routed before any is added.
  Status Take(const arrow::RecordBatch& batch, std::span<const int32_t> columns, bool deletion) {
    WEIR_RETURN_IF_ERROR(parts_.sender->status());
    WEIR_ASSIGN_OR_RETURN(InputRows rows, InputRows::Of(*parts_.table, batch));
    if (!rows.HasExactly(columns)) {
      return Error(ErrorCode::kInvalidArgument, "the record batch must have the columns {}",
                   ColumnNames(info(), columns));
    }
    const std::scoped_lock lock(mutex_);
    std::vector<Route> routes;
    routes.reserve(rows.size());
    for (int64_t index = 0; index < rows.size(); ++index) {
      const Result<Route> route = RouteOf(rows, index, routes.empty() ? nullptr : &routes.back());
      if (!route.ok()) return route.error().In("row {} of the record batch", index);
      routes.push_back(*route);
    }
    if (parts_.options.follows_strays && parts_.stored_key) {
      WEIR_ASSIGN_OR_RETURN(const auto strays, FindStrays(*parts_.table, rows));
      for (const auto& [index, bucket] : strays) routes[index].bucket = bucket;
    }
    for (int64_t index = 0; index < rows.size(); ++index) Add(routes[index], rows.ReadAgain(index), deletion);
    if (!due_) {
      due_ = SystemClock().Monotonic() + parts_.options.linger;
      rows_waiting_.notify_one();
    }
    return parts_.sender->status();
  }

  Result<Route> RouteOf(InputRows& rows, int64_t index, const Route* previous) {
    WEIR_ASSIGN_OR_RETURN(const Row row, rows.Read(index));
    if (previous != nullptr && !previous->bucket && !info().is_partitioned()) return *previous;
    WEIR_ASSIGN_OR_RETURN(const SharedGroup buckets, parts_.router.GroupOf(row));
    WEIR_ASSIGN_OR_RETURN(const auto bucket, parts_.router.BucketOf(row, *buckets));
    Group& group = groups_[buckets->partition];
    if (!group.buckets) {
      group.buckets = buckets;
      group.open.resize(buckets->bucket_count);
      // Writers that send only one batch should not all choose the same bucket.
      group.next_bucket = static_cast<int32_t>(std::random_device()() % buckets->bucket_count);
    }
    return Route{&group, bucket};
  }

  void Add(Route route, Row row, bool deletion) {
    Group& group = *route.group;
    const int32_t bucket = route.bucket ? route.bucket->value : group.next_bucket;
    if (parts_.options.routing == Routing::kRoundRobin) group.Advance();
    std::unique_ptr<OpenBatch>& batch = group.open[bucket];
    const size_t before = batch ? batch->size_bytes() : 0;
    if (!batch) batch = NewBatch();
    if (const Status added = batch->Add(row, deletion); !added.ok()) parts_.sender->Fail(added.error());
    open_bytes_ += batch->size_bytes() - before;
    if (batch->size_bytes() >= parts_.options.batch_bytes) Seal(group, bucket);
    if (open_bytes_ >= parts_.options.buffer_bytes / 2) SealAll();
  }

  std::unique_ptr<OpenBatch> NewBatch() {
    if (const std::scoped_lock lock(spare_mutex_); !spare_.empty()) {
      std::unique_ptr<OpenBatch> batch = std::move(spare_.back());
      spare_.pop_back();
      return batch;
    }
    if (parts_.stored_key) return std::make_unique<OpenKvBatch>(info(), *parts_.stored_key);
    return std::make_unique<OpenLogBatch>(info());
  }

  void Seal(Group& group, int32_t bucket) {
    std::unique_ptr<OpenBatch> batch = std::move(group.open[bucket]);
    open_bytes_ -= batch->size_bytes();
    const Bucket destination{group.buckets, BucketId(bucket)};
    if (compresses_ && batch->size_bytes() >= kBackgroundBatchBytes) {
      encoding_.Add(
          [this, destination, batch = std::move(batch)]() mutable { return Encode(destination, std::move(batch)); });
    } else {
      Job submit = Encode(destination, std::move(batch));
      encoding_.Wait();
      submit();
    }
    if (parts_.options.routing == Routing::kSticky && bucket == group.next_bucket) group.Advance();
  }

  // On any thread. Returns the job that hands the batch to the sender.
  Job Encode(const Bucket& destination, std::unique_ptr<OpenBatch> batch) {
    const int32_t rows = batch->count();
    Result<Buffer> bytes = batch->Finish();
    if (const std::scoped_lock lock(spare_mutex_); spare_.size() < kMaxSpareBatches) spare_.push_back(std::move(batch));
    return [this, destination, rows, bytes = std::move(bytes)]() mutable {
      if (!bytes.ok()) return parts_.sender->Fail(bytes.error());
      parts_.sender->Submit(destination, *std::move(bytes), rows);
    };
  }

  void SealAll() {
    due_.reset();
    for (auto& [partition, group] : groups_) {
      for (int32_t bucket = 0; bucket < group.buckets->bucket_count; ++bucket) {
        if (group.open[bucket]) Seal(group, bucket);
      }
    }
  }

  // Encoding a batch and waiting for room both block, so this has a thread and is not a timer on the loop.
  void SealWhenDue(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (rows_waiting_.wait(lock, stop, [this] { return due_.has_value(); }) && !stop.stop_requested()) {
      const MonotonicTime due = *due_;
      if (!rows_waiting_.wait_until(lock, stop, due, [&] { return due_ != due; })) SealAll();
    }
  }

  Parts parts_;
  const bool compresses_ = !parts_.stored_key && info().options.log_format == LogFormat::kArrow &&
                           info().options.compression.codec != Codec::kNone;
  std::mutex mutex_;
  std::map<std::optional<PartitionId>, Group> groups_;
  std::mutex spare_mutex_;
  std::vector<std::unique_ptr<OpenBatch>> spare_;
  OrderedWork encoding_;
  size_t open_bytes_ = 0;
  std::optional<MonotonicTime> due_;
  std::condition_variable_any rows_waiting_;
  std::jthread lingerer_{[this](const std::stop_token& stop) { SealWhenDue(stop); }};
};

}  // namespace

Result<std::unique_ptr<Writer>> OpenWriter(std::shared_ptr<TableView> table, const WriterOptions& options) {
  const TableInfo& info = table->info();
  if (options.overwrite) WEIR_RETURN_IF_ERROR(RequirePrimaryKey(info));
  WEIR_ASSIGN_OR_RETURN(std::vector<int32_t> columns, ColumnsToWrite(*table, options.columns));
  WEIR_ASSIGN_OR_RETURN(RowRouter router, RowRouter::Make(*table, options.create_partitions));

  // Half of the buffer is for open batches, and half for those on their way.
  SenderOptions sending{
      .keyed = info.has_primary_key(), .overwrite = options.overwrite, .buffer_bytes = options.buffer_bytes / 2};
  std::optional<KeyCodec> stored_key;
  if (info.has_primary_key()) {
    WEIR_ASSIGN_OR_RETURN(stored_key, KeyCodec::ForStoredKey(info));
    if (columns.size() < info.schema().columns.size()) sending.target_columns = columns;
  }
  auto sender = std::make_shared<Sender>(table->cluster(), std::move(sending));
  return std::make_unique<BatchingWriter>(BatchingWriter::Parts{std::move(table), options, std::move(columns),
                                                                std::move(router), stored_key, std::move(sender)});
}

}  // namespace weir::client
