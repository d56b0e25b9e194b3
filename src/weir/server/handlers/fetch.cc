// FETCH_LOG reads its buckets one after another, since they share a limit on bytes. If they hold too little it waits
// for a commit on any of them, and reads again.
#include <atomic>

#include "weir/base/logging.h"
#include "weir/record/projection.h"
#include "weir/server/handlers/bucket_call.h"
#include "weir/server/handlers/handlers.h"
#include "weir/server/handlers/predicate.h"
#include "weir/tablet/traffic.h"
#include "weir/tiering/archive.h"

namespace weir {
namespace {

constexpr int32_t kLargestResponseBytes = 64 * kMiB;
constexpr int32_t kDefaultWaitMs = 100;
// Bounds how long a fetch outlives a client that has gone.
constexpr int32_t kLongestWaitMs = 60'000;
// Clients ask again at once, which would hammer a store that is down.
constexpr Milliseconds kPauseAfterStoreFailure{500};

class CommitSignal final : public Watcher, public std::enable_shared_from_this<CommitSignal> {
 public:
  explicit CommitSignal(Loop& loop) : loop_(loop), changed_(loop) {}

  void Wake() override {
    if (!woken_.exchange(true)) loop_.Post([self = shared_from_this()] { self->changed_.NotifyAll(); });
  }

  // Ends on the loop. False if the time ran out.
  Task<bool> Wait(std::chrono::nanoseconds longest) {
    co_await Enter(loop_);
    if (woken_) co_return true;
    const auto timer = loop_.PostAfter(longest, [this] { changed_.NotifyAll(); });
    co_await changed_.Wait();
    co_return woken_;
  }

 private:
  Loop& loop_;
  WaitList changed_;
  std::atomic<bool> woken_ = false;
};

// What a reader wants of each batch of one table.
class Selection {
 public:
  explicit Selection(const wire::FetchLogRequest::Table& request) : request_(request) {
    // Readers filter the rows again, so a filter that cannot be applied is left out.
    if (!request.filter) return;
    if (Result<Predicate> decoded = DecodePredicate(*request.filter); decoded.ok()) filter_ = *std::move(decoded);
  }

  Status AddTo(ReadPlan& plan, const std::shared_ptr<const TableInfo>& table) {
    if (request_.projected && table != table_) {
      WEIR_ASSIGN_OR_RETURN(projection_, Projection::Make(table, request_.columns));
    }
    table_ = table;
    plan.table = table.get();
    plan.projection = projection_.get();
    if (filter_ && table->options.log_format == LogFormat::kArrow && !table->has_primary_key()) plan.filter = &*filter_;
    return {};
  }

 private:
  const wire::FetchLogRequest::Table& request_;
  std::shared_ptr<const TableInfo> table_;
  std::unique_ptr<Projection> projection_;
  std::optional<Predicate> filter_;
};

class Fetch {
 public:
  Fetch(Shards& shards, wire::FetchLogRequest in) : shards_(shards), in_(std::move(in)) {
    out_.tables.resize(in_.tables.size());
    for (size_t t = 0; t < in_.tables.size(); ++t) {
      const wire::FetchLogRequest::Table& table = in_.tables[t];
      Selection& selection = selections_.emplace_back(table);
      out_.tables[t].table_id = table.table_id;
      out_.tables[t].buckets.resize(table.buckets.size());
      for (size_t b = 0; b < table.buckets.size(); ++b) {
        const TableBucket id = BucketOf(table.table_id, table.buckets[b]);
        sources_.push_back({id, shards.IndexOf(id), &selection, &table.buckets[b], &out_.tables[t].buckets[b]});
      }
    }
    TakeTurns();
  }

  Task<Payload> Run(Loop& home) {
    const Clock& clock = shards_.all().front().tablets.runtime().clock;
    const Milliseconds wait(std::min(in_.max_wait_ms.value_or(kDefaultWaitMs), kLongestWaitMs));
    const MonotonicTime deadline = clock.Monotonic() + wait;
    for (bool may_wait = wait.count() > 0; true; may_wait = clock.Monotonic() < deadline) {
      signal_ = may_wait ? std::make_shared<CommitSignal>(home) : nullptr;
      co_await ReadAll();
      if (!may_wait || IsSatisfied()) break;
      if (!co_await signal_->Wait(deadline - clock.Monotonic())) break;
    }
    Count();
    co_return wire::Encode(std::move(out_));
  }

 private:
  struct Source {
    TableBucket id;
    size_t shard;
    Selection* selection;
    const wire::FetchLogRequest::Bucket* in;
    wire::FetchLogResponse::Bucket* out;
  };

  // A different bucket goes first each time, so that none starves, and those of one loop are read in one visit.
  void TakeTurns() {
    if (sources_.empty()) return;
    static std::atomic<uint64_t> fetches = 0;
    const uint64_t scattered = absl::HashOf(fetches.fetch_add(1, std::memory_order_relaxed));
    std::ranges::rotate(sources_, sources_.begin() + scattered % sources_.size());
    const size_t first = sources_.front().shard;
    std::ranges::stable_sort(sources_, {}, [first](const Source& source) { return source.shard - first; });
  }

  bool IsSatisfied() const { return urgent_ || std::cmp_greater_equal(read_bytes_, in_.min_bytes.value_or(0)); }

  // Only what is sent counts, and not what was read before a wait.
  void Count() const {
    for (const Source& source : sources_) {
      if (source.out->error_code) CountBucketError(static_cast<ErrorCode>(*source.out->error_code));
      const size_t size_bytes = source.out->records ? source.out->records->size() : 0;
      if (size_bytes > 0) CountTraffic(source.id.table, {.fetched_bytes = size_bytes});
    }
  }

  Task<> ReadAll() {
    read_bytes_ = 0;
    bool any_served = false;
    for (const Source& source : sources_) {
      co_await Enter(shards_.all()[source.shard].loop);
      *source.out = {};
      source.out->partition_id = source.in->partition_id;
      source.out->bucket_id = source.in->bucket_id;
      const Status read = co_await Read(source);
      if (!read.ok()) Fail(source, read.error());
      any_served = any_served || read.ok();
    }
    urgent_ = urgent_ || !any_served;
  }

  void Fail(const Source& source, const Error& error) {
    if (error.code() == ErrorCode::kCorruptRecord) {
      LogError("{}", error.message());
      shards_.all()[source.shard].replicator.Suspect(source.id);
    }
    // A column was added during the read. This code makes every client ask again.
    const bool stale = error.code() == ErrorCode::kSchemaNotExist;
    source.out->Fail(stale ? error.WithCode(ErrorCode::kLogStorage) : error);
    // A reader keeps asking for a bucket that has gone, so it would spin if that cut the wait short for the others.
    if (!NeedsMetadataRefresh(error.code())) urgent_ = true;
  }

  Task<Status> Read(const Source& source) {
    TabletHost& host = shards_.all()[source.shard].tablets;
    WEIR_CO_ASSIGN_OR_RETURN(const TabletSpec spec, shards_.Resolve(source.id, source.in->routing_bucket_count));
    WEIR_CO_ASSIGN_OR_RETURN(const TabletSummary summary, co_await host.Summarize(spec));
    const size_t room =
        std::max<int64_t>(std::min(in_.max_bytes, kLargestResponseBytes) - static_cast<int64_t>(read_bytes_), 0);
    ReadPlan plan{.offset = Offset(source.in->offset),
                  .max_bytes = std::min<size_t>(room, std::max(source.in->max_bytes, 0)),
                  .at_least_one = read_bytes_ == 0};
    const Offset start = shards_.StartOf(source.id, summary);
    if (plan.offset == kEarliestOffset) plan.offset = start;
    WEIR_CO_RETURN_IF_ERROR(source.selection->AddTo(plan, spec.table));

    // The reader may have come from a newer leader, and out of range is an error that it would not retry.
    if (plan.offset > summary.end) WEIR_CO_RETURN_IF_ERROR(co_await shards_.Open(source.id.table.value, *source.in));

    LogRecords records;
    Offset high_watermark = summary.high_watermark;
    if (plan.offset != high_watermark) {  // A reader that has caught up does not keep a bucket open.
      Result<LogRecords> read = LogRecords();
      const auto is_tiered = [&] {
        const TabletSummary local = host.KnownSummary(source.id).value_or(summary);
        return plan.offset < local.start && plan.offset >= shards_.StartOf(source.id, local);
      };
      if (!is_tiered()) read = co_await ReadLocal(source, plan, high_watermark);
      // Its segment may have been trimmed meanwhile.
      if (is_tiered() && (!read.ok() || read->batches.empty())) read = co_await ReadTiered(source, plan);
      WEIR_CO_ASSIGN_OR_RETURN(records, std::move(read));
    }
    read_bytes_ += records.batches.size();
    if (records.ends_filtered || (!records.batches.empty() && records.next < summary.high_watermark)) urgent_ = true;
    if (signal_ && !IsSatisfied()) host.Watch(source.id, summary.high_watermark, signal_);

    source.out->high_watermark = high_watermark.value;
    source.out->log_start_offset = start.value;
    source.out->records = std::move(records.batches);
    if (records.ends_filtered) source.out->filtered_end_offset = records.next.value;
    co_return Status();
  }

  Task<Result<LogRecords>> ReadLocal(const Source& source, const ReadPlan& plan, Offset& high_watermark) {
    WEIR_CO_ASSIGN_OR_RETURN(const TabletSpec spec, shards_.Resolve(source.id));
    WEIR_CO_ASSIGN_OR_RETURN(const auto tablet, co_await shards_.all()[source.shard].tablets.Open(spec));
    Result<LogRecords> records = co_await tablet->Read(plan);
    high_watermark = tablet->summary().high_watermark;
    co_return std::move(records);
  }

  // It holds no tablet and no thread that writers need.
  Task<Result<LogRecords>> ReadTiered(const Source& source, const ReadPlan& plan) {
    if (plan.max_bytes == 0 && !plan.at_least_one) co_return LogRecords();
    Archive& archive = *shards_.archive();
    Loop& loop = shards_.all()[source.shard].loop;
    const auto read = [&]() -> Result<LogRecords> {
      WEIR_ASSIGN_OR_RETURN(const LogSpan span, archive.Locate(source.id, plan.offset));
      return ReadSpan(span, plan);
    };
    Result<LogRecords> records = co_await Offload(archive.pool(), loop, read);
    if (records.ok() || records.error().code() != ErrorCode::kStorage) co_return std::move(records);
    LogWarning("cannot read the tiered log of {}: {}", source.id, records.error().message());
    if (!std::exchange(has_paused_, true)) co_await Sleep(loop, kPauseAfterStoreFailure);
    co_return records.error().WithCode(ErrorCode::kLogStorage);
  }

  Shards& shards_;
  const wire::FetchLogRequest in_;
  wire::FetchLogResponse out_;
  std::deque<Selection> selections_;
  std::vector<Source> sources_;

  std::shared_ptr<CommitSignal> signal_;  // Null once there is no time left to wait.
  size_t read_bytes_ = 0;
  bool has_paused_ = false;
  bool urgent_ = false;  // Whether there is news that more waiting would not improve.
};

Task<Result<Payload>> FetchLog(Shards& shards, const Request& request) {
  WEIR_CO_ASSIGN_OR_RETURN(auto in, wire::Decode<wire::FetchLogRequest>(request.body));
  size_t buckets = 0;
  for (const auto& table : in.tables) buckets += std::max<size_t>(table.buckets.size(), 1);
  WEIR_CO_RETURN_IF_ERROR(CheckBucketCount(buckets));
  Fetch fetch(shards, std::move(in));
  co_return co_await fetch.Run(request.loop);
}

}  // namespace

void AddFetchHandler(Router& router, Shards& shards) { router[ApiKey::kFetchLog] = BucketCall(FetchLog, shards); }

}  // namespace weir
