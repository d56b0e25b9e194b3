#include "weir/kv/kv_state.h"

#include "weir/base/file.h"
#include "weir/base/logging.h"
#include "weir/kv/ordered_read.h"

namespace weir {
namespace {

// For more keys than this, a MultiGet in the pool is worth the trip even if none needs the disk.
constexpr size_t kMostKeysOnLoop = 16;
// Hot keys never fill the buffer, so the log to replay after a crash is bounded too: by this many buffers' worth.
constexpr size_t kReplayBuffers = 2;
// Replaying less log than this is quicker than flushing it, and spares a small bucket a RocksDB.
constexpr size_t kQuickReplayBytes = 256 * kKiB;
constexpr Milliseconds kBacklogPause{20};
constexpr Milliseconds kPauseAfterFailure{3000};

}  // namespace

KvState::KvState(Runtime runtime, KvResources resources, std::string folder, SyncLog sync_log)
    : runtime_(runtime),
      resources_(resources),
      folder_(std::move(folder)),
      sync_log_(std::move(sync_log)),
      flush_finished_(runtime.loop) {
  resources_.budget.Join(*this);
}

KvState::~KvState() {
  WEIR_CHECK(!flushing_ && !store_);
  resources_.budget.Leave(*this);
}

Task<Result<std::unique_ptr<KvState>>> KvState::Open(Runtime runtime, KvResources resources, std::string folder,
                                                     Offset log_end, SyncLog sync_log) {
  std::unique_ptr<KvState> state(new KvState(runtime, resources, std::move(folder), std::move(sync_log)));
  WEIR_CO_RETURN_IF_ERROR(co_await runtime.Blocking([&] { return state->Load(log_end); }));
  co_return std::move(state);
}

Status KvState::Load(Offset log_end) {
  WEIR_ASSIGN_OR_RETURN(const bool exists, runtime_.files.Exists(folder_));
  if (!exists) return {};
  auto store = resources_.engine.Open(folder_, /*create=*/false);
  Result<KvMark> mark = store.ok() ? (*store)->ReadMark() : store.error();
  if (mark.ok() && mark->applied > log_end) {
    mark =
        Error(ErrorCode::kCorruptRecord, "{} reaches offset {}, and its log only {}", folder_, mark->applied, log_end);
  }
  if (mark.ok()) {
    store_ = *std::move(store);
    opened_with_rows_ = true;
    committed_ = *mark;
    flushed_ = mark->applied;
    return {};
  }
  if (mark.error().code() != ErrorCode::kCorruptRecord) return mark.error();
  LogWarning("rebuilding rows from their changelog: {}", mark.error().message());
  if (store.ok()) store->reset();
  return Wipe();
}

Status KvState::Wipe() {
  WEIR_RETURN_IF_ERROR(runtime_.files.Remove(folder_));
  return runtime_.files.SyncFolder(ParentPath(folder_));
}

Error KvState::Failed(const Error& cause) {
  if (cause.code() == ErrorCode::kRecordTooLarge) return cause;
  damaged_ = damaged_ || cause.code() == ErrorCode::kCorruptRecord;
  if (health_.ok()) {
    LogError("{}", cause.message());
    failed_at_ = runtime_.clock.Monotonic();
  }
  health_ = cause.WithCode(ErrorCode::kKvStorage);
  return health_.error();
}

bool KvState::NeedsReopening() const {
  return damaged_ || (!health_.ok() && runtime_.clock.Monotonic() - failed_at_ >= kPauseAfterFailure);
}

Task<> KvState::Close(bool keep) {
  if (keep && replay_bytes_ >= kQuickReplayBytes) std::ignore = co_await Flush();  // A failure has been logged.
  // The budget may ask for a flush at any moment, and must not get one from here on.
  if (health_.ok()) health_ = Error(ErrorCode::kKvStorage, "{} is closed", folder_);
  while (flushing_) co_await flush_finished_.Wait();
  if (!store_ && !damaged_) co_return;
  RowCache rows = std::exchange(cache_, {});
  ReportUsage();
  const Status closed = co_await runtime_.Blocking([&] {
    rows = {};  // Gigabytes take too long to free on the loop.
    store_.reset();
    return damaged_ ? Wipe() : Status();
  });
  if (!closed.ok()) LogError("{}", closed.error().message());
}

// ---- Reading

// `found` may be called in the pool, and its value lasts only for the call.
Task<Status> KvState::Find(std::span<const std::string_view> keys, View view, RocksStore::Found found) {
  std::vector<RowCache::Wanted> wanted;
  wanted.reserve(keys.size());
  for (const std::string_view key : keys) wanted.emplace_back(key, wanted.size());
  if (view == View::kWithStaged && !staged_.empty()) {
    IndexStaged();
    std::erase_if(wanted, [&](const RowCache::Wanted& one) {
      const auto staged = staged_values_.find(one.key);
      if (staged != staged_values_.end() && !staged->second.empty()) found(one.index, staged->second);
      return staged != staged_values_.end();
    });
  }
  cache_.Settle(wanted, found);
  const bool cache_holds_all = !opened_with_rows_ && !cache_.has_evicted();
  if (cache_holds_all || !store_) co_return Status();

  std::vector<size_t> misses(wanted.size());
  std::ranges::transform(wanted, misses.begin(), &RowCache::Wanted::index);
  // A flush may end meanwhile, but can bring RocksDB only values that were committed after this began.
  if (!misses.empty() && misses.size() <= kMostKeysOnLoop) store_->GetCached(keys, misses, found);
  if (misses.empty()) co_return Status();
  const Status read = co_await runtime_.Blocking([&] { return store_->Get(keys, misses, found); });
  co_return read.ok() ? read : Failed(read.error());
}

Task<Result<KvValues>> KvState::Copy(std::span<const std::string_view> keys, View view, ReadAllowance& allowance) {
  KvValues found{.values = std::vector<std::string_view>(keys.size())};
  const auto keep = [&](size_t index, std::string_view value) {
    if (allowance.Take(value.size())) found.values[index] = found.arena.Copy(value);
  };
  WEIR_CO_RETURN_IF_ERROR(co_await Find(keys, view, keep));
  WEIR_CO_RETURN_IF_ERROR(allowance.status());
  co_return std::move(found);
}

Task<Result<KvValues>> KvState::Get(std::span<const std::string_view> keys, ReadAllowance& allowance) {
  return Copy(keys, View::kCommitted, allowance);
}

Task<Result<KvValues>> KvState::GetForWrite(std::span<const std::string_view> keys) {
  ReadAllowance allowance;
  co_return co_await Copy(keys, View::kWithStaged, allowance);
}

Task<Result<KvValues>> KvState::GetPresence(std::span<const std::string_view> keys) {
  KvValues found{.values = std::vector<std::string_view>(keys.size())};
  const auto note = [&found](size_t index, std::string_view /*value*/) { found.values[index] = "present"; };
  WEIR_CO_RETURN_IF_ERROR(co_await Find(keys, View::kWithStaged, note));
  co_return std::move(found);
}

Task<Result<std::vector<KvValues>>> KvState::Scan(std::span<const std::string_view> prefixes, size_t limit,
                                                  ReadAllowance& allowance) {
  OrderedRead read(prefixes, limit, cache_.unflushed(), cache_.frozen(), allowance);
  std::unique_ptr<StoreCursor> cursor = store_ ? store_->NewCursor(/*bulk=*/false) : nullptr;
  if (!cursor) co_return read.Finish(nullptr);
  // The last user of a file deletes it, so the cursor goes in the pool as well.
  auto lists = co_await runtime_.Blocking([&] { return read.Finish(std::exchange(cursor, nullptr).get()); });
  if (!lists.ok()) co_return Failed(lists.error());
  co_return std::move(lists);
}

std::unique_ptr<StoreCursor> KvState::NewCursor() { return store_ ? store_->NewCursor(/*bulk=*/true) : nullptr; }

// ---- Writing

void KvState::Stage(KvChanges changes, Offset end, size_t log_bytes) {
  const size_t weight_bytes = std::max(log_bytes, changes.arena.reserved_bytes());
  staged_bytes_ += weight_bytes;
  staged_.push_back({std::move(changes), end, weight_bytes});
}

// Put off until a write needs it, because a batch is often committed before the next one comes.
void KvState::IndexStaged() {
  auto batch = staged_.end();
  while (batch != staged_.begin() && !batch[-1].indexed) --batch;
  for (; batch != staged_.end(); ++batch) {
    for (const auto& [key, value] : batch->changes.writes) {
      if (staged_values_.emplace(key, value).second) continue;
      staged_values_.erase(key);  // That entry's key points into an older batch, which will go first.
      staged_values_.emplace(key, value);
    }
    batch->indexed = true;
  }
}

void KvState::Commit(Offset high_watermark) {
  for (; !staged_.empty() && staged_.front().end <= high_watermark; staged_.pop_front()) {
    const Staged& batch = staged_.front();
    cache_.Put(batch.changes.writes);
    for (const KeyValue& write : batch.indexed ? batch.changes.writes : std::span<const KeyValue>()) {
      const auto staged = staged_values_.find(write.key);
      if (staged != staged_values_.end() && staged->first.data() == write.key.data()) staged_values_.erase(staged);
    }
    committed_ = {batch.end, committed_.row_count + batch.changes.row_count_change};
    staged_bytes_ -= batch.weight_bytes;
    replay_bytes_ += batch.weight_bytes;
  }
  ReportUsage();
  if (IsBufferFull() || replay_bytes_ >= kReplayBuffers * resources_.write_buffer_bytes) StartFlush();
  resources_.budget.Trim();
}

// The rows of a flush that failed stay frozen, and are not counted: no writer could wait them out.
void KvState::ReportUsage() {
  const size_t flushing_bytes = flushing_ ? cache_.frozen()->size_bytes() : 0;
  resources_.budget.Account(
      *this, {cache_.unflushed().size_bytes(), flushing_bytes, cache_.kept_bytes(), cache_.oldest_stamp()});
}

bool KvState::EvictOldest() {
  const bool evicted = cache_.EvictOldest();
  ReportUsage();
  return evicted;
}

Task<Status> KvState::MakeRoom() {
  co_await resources_.budget.MakeRoom();
  while (flushing_ && IsBufferFull()) co_await flush_finished_.Wait();
  co_return health_;
}

Task<Status> KvState::Flush() {
  while (flushing_) co_await flush_finished_.Wait();
  StartFlush();
  while (flushing_) co_await flush_finished_.Wait();
  co_return health_;
}

Task<Result<Offset>> KvState::Export(const std::string& folder) {
  WEIR_CO_RETURN_IF_ERROR(co_await Flush());
  if (!store_) co_return Error(ErrorCode::kKvStorage, "{} has had no changes", folder_);
  WEIR_CO_ASSIGN_OR_RETURN(const KvMark mark, co_await runtime_.Blocking([&] { return store_->Export(folder); }));
  co_return mark.applied;
}

bool KvState::StartFlush() {
  if (flushing_ || !health_.ok() || (cache_.unflushed().empty() && replay_bytes_ == 0)) return false;
  flushing_ = true;
  cache_.Freeze();
  ReportUsage();
  replay_bytes_ = 0;
  Spawn(RunFlush(committed_));
  return true;
}

Task<> KvState::RunFlush(KvMark mark) {
  if (const Status written = co_await WriteFrozen(mark); written.ok()) {
    flushed_ = mark.applied;
    cache_.KeepFrozen();
  } else {
    std::ignore = Failed(written.error());
  }
  flushing_ = false;
  ReportUsage();
  flush_finished_.NotifyAll();
  if (health_.ok()) resources_.budget.Trim();
}

Task<Status> KvState::WriteFrozen(KvMark mark) {
  WEIR_CO_RETURN_IF_ERROR(co_await sync_log_(mark.applied));
  if (!store_) {
    const auto create = [this] { return resources_.engine.Open(folder_, /*create=*/true); };
    WEIR_CO_ASSIGN_OR_RETURN(store_, co_await Offload(resources_.flush_pool, runtime_.loop, create));
  }
  while (store_->IsBacklogged()) co_await Sleep(runtime_.loop, kBacklogPause);
  const WriteBuffer& rows = *cache_.frozen();
  co_return co_await Offload(resources_.flush_pool, runtime_.loop, [&] { return store_->Ingest(rows, mark); });
}

}  // namespace weir
