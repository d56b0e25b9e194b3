#include "weir/tablet/keyed_tablet.h"

#include "weir/base/logging.h"
#include "weir/kv/replay.h"
#include "weir/record/partition_name.h"
#include "weir/tablet/disk_guard.h"
#include "weir/tablet/traffic.h"

namespace weir {
namespace {

constexpr size_t kReplayStepBytes = 4 * kMiB;  // Of the log, and of the rows that it decodes to.
constexpr size_t kExpiryStepBytes = 256 * kKiB;
// Finding expired rows reads them all, so it is done this many times in a TTL at most.
constexpr int kSweepsInTtl = 10;

// Returns the part of the span that it took, which is at least a batch.
Result<LogSpan> AddToReplay(const LogSpan& span, Offset first, Offset limit, Replay& replay) {
  BatchCursor cursor(span);
  WEIR_RETURN_IF_ERROR(cursor.SkipTo(first));
  LogSpan taken = cursor.rest();
  do {
    WEIR_ASSIGN_OR_RETURN(const LogBatchHeader header, cursor.Header());
    WEIR_ASSIGN_OR_RETURN(const std::string_view batch, cursor.Verified(header));
    if (const Status added = replay.Add(header, batch); !added.ok()) return cursor.Damaged(added.error());
    cursor.Skip(header);
  } while (!cursor.AtEnd() && cursor.rest().first_offset < limit && replay.size_bytes() < kReplayStepBytes);
  taken.end = cursor.rest().begin;
  taken.end_offset = cursor.rest().first_offset;
  return taken;
}

void TrimForClient(const StoredRows& rows, KvValues& found) {
  for (std::string_view& value : found.values) {
    if (!value.empty()) value = rows.ForClient(value);
  }
}

}  // namespace

// ---- Opening and closing

Task<Status> KeyedTablet::OpenState() {
  const auto sync_log = [this](Offset offset) { return log_->Sync(offset); };
  WEIR_CO_ASSIGN_OR_RETURN(state_,
                           co_await KvState::Open(runtime(), context_.kv, StateFolder(), log_->end(), sync_log));

  const Offset applied = state_->committed().applied;
  if (applied < log_->start() && context_.archive == nullptr) {
    co_return Error(ErrorCode::kKvStorage, "the rows of {} reach offset {}, but its changelog starts at {}", id_,
                    applied, log_->start());
  }
  LogDebug("opened {}: replayed offsets {} to {}", id_, applied, log_->high_watermark());
  co_return Status();
}

// A leader's rows are committed with their changes, so this finds work only in what was recovered or copied.
Task<Status> KeyedTablet::CatchUp() {
  const Turn turn = co_await replay_turns_.Take();
  if (LacksTrimmedChanges()) WEIR_CO_RETURN_IF_ERROR(co_await Restore());
  while (!LacksTrimmedChanges() && state_->committed().applied < log_->high_watermark()) {
    const Offset offset = state_->committed().applied;
    WEIR_CO_ASSIGN_OR_RETURN(const LogSpan span, co_await log_->Locate(offset, kReplayStepBytes));
    WEIR_CO_RETURN_IF_ERROR(co_await ReplayFrom(offset, span, span.end_offset));
  }
  co_return Status();
}

Task<Status> KeyedTablet::ReplayFrom(Offset offset, const LogSpan& span, Offset limit) {
  const std::shared_ptr<TablePlans> plans = plans_;
  Replay replay(*plans->rows);
  WEIR_CO_ASSIGN_OR_RETURN(const LogSpan taken,
                           co_await runtime().Blocking([&] { return AddToReplay(span, offset, limit, replay); }));
  std::ignore = co_await state_->MakeRoom();  // Rows that cannot be flushed, on a full disk, can still be read.
  WEIR_CO_ASSIGN_OR_RETURN(KvValues stored, co_await state_->GetPresence(replay.keys()));
  state_->Stage(replay.Finish(std::move(stored)), taken.end_offset, taken.size_bytes());
  state_->Commit(taken.end_offset);
  co_return Status();
}

Task<> KeyedTablet::Close(bool keep) {
  co_await Tablet::Close(keep);
  if (state_) co_await state_->Close(keep && !IsFenced());
}

TabletSummary KeyedTablet::summary() const {
  TabletSummary summary = Tablet::summary();
  summary.row_count = state_->committed().row_count;
  return summary;
}

// ---- Writing

Task<Result<Offset>> KeyedTablet::Put(std::string_view records, const WriteMode& mode, Acks acks) {
  Turn turn = co_await TakeWriteTurn();
  WEIR_CO_RETURN_IF_ERROR(refusal());
  WEIR_CO_ASSIGN_OR_RETURN(KvBatch batch, KvBatch::Parse(records));
  WEIR_CO_ASSIGN_OR_RETURN(const auto earlier, log_->CheckSequence(batch.writer, batch.sequence));
  Offset end = earlier ? earlier->end : Offset();
  if (!earlier) {
    const KeyedBatch keyed(std::move(batch));
    WEIR_CO_ASSIGN_OR_RETURN(end, co_await Write(keyed, mode));
    CountTraffic(id_.table, {.written_rows = keyed.batch.records.size(), .written_bytes = records.size()});
  }
  turn.reset();
  WEIR_CO_RETURN_IF_ERROR(co_await Acknowledge(end, state_->IsBacklogged() ? Acks::kCommitted : acks));
  co_return end;
}

Task<Result<Offset>> KeyedTablet::Write(const KeyedBatch& keyed, const WriteMode& mode) {
  const std::shared_ptr<TablePlans> plans = plans_;
  const TableInfo& table = *plans->table;
  WEIR_CO_RETURN_IF_ERROR(context_.disk.CheckWritable());
  WEIR_CO_RETURN_IF_ERROR(plans->rows->CodecOf(keyed.batch.schema_id));
  WEIR_CO_ASSIGN_OR_RETURN(const auto merger, RowMerger::Make(table, keyed.batch.schema_id, mode));
  const bool brings_ids = table.auto_increment_column && merger->replaces_rows();
  if (table.auto_increment_column && !brings_ids) {
    WEIR_CO_RETURN_IF_ERROR(co_await ReserveIds(std::ssize(keyed.batch.records)));
  }
  WEIR_CO_RETURN_IF_ERROR(Watched(co_await state_->MakeRoom()));

  WEIR_CO_ASSIGN_OR_RETURN(KvValues stored, co_await state_->GetForWrite(keyed.slots.keys()));
  const int64_t time_ms = log_->CommitTimeAt(runtime().clock.Now());
  int64_t brought_end = 0;
  int64_t& next_id = brings_ids ? brought_end : ids_.next;
  WEIR_CO_ASSIGN_OR_RETURN(WrittenBatch written,
                           plans->writer->Write(keyed, std::move(stored), *merger, time_ms, next_id));
  if (brings_ids) WEIR_CO_RETURN_IF_ERROR(co_await SkipIdsBelow(brought_end));
  const Result<OffsetRange> offsets = co_await log_->Append(written.changelog, time_ms);
  WEIR_CO_RETURN_IF_ERROR(Watched(offsets.status()));
  state_->Stage(std::move(written.changes), offsets->end, written.changelog.header.size_bytes);
  co_return offsets->end;
}

Task<Status> KeyedTablet::ReserveIds(int64_t count) {
  if (ids_.end - ids_.next >= count) co_return Status();
  const auto wanted = static_cast<int64_t>(RoundUp(count, table().options.auto_increment_cache_size));
  const Result<int64_t> first = co_await runtime().Blocking([&] { return context_.reserve_ids(id_.table, wanted); });
  WEIR_CO_RETURN_IF_ERROR(first);
  if (*first != ids_.end) ids_.next = *first;
  ids_.end = *first + wanted;
  co_return Status();
}

// Raises the table's counter, and keeps no range for this bucket: another's copied rows may fall within it.
Task<Status> KeyedTablet::SkipIdsBelow(int64_t end) {
  // The first turn takes one id, to learn where the counter is.
  for (int64_t wanted = 1; ids_.end < end; wanted = end - ids_.end) {
    const Result<int64_t> first = co_await runtime().Blocking([&] { return context_.reserve_ids(id_.table, wanted); });
    WEIR_CO_RETURN_IF_ERROR(first);
    ids_.next = ids_.end = *first + wanted;
  }
  ids_.next = ids_.end;
  co_return Status();
}

// ---- Reading

Task<Result<KvValues>> KeyedTablet::Lookup(std::span<const std::string_view> keys, ReadAllowance& allowance) {
  Result<KvValues> found = co_await state_->Get(keys, allowance);
  if (found.ok()) TrimForClient(rows(), *found);
  co_return std::move(found);
}

Task<Result<KvValues>> KeyedTablet::LookupOrInsert(std::span<const std::string_view> keys, ReadAllowance& allowance) {
  WEIR_CO_ASSIGN_OR_RETURN(KvValues found, co_await Lookup(keys, allowance));
  if (std::ranges::none_of(found.values, &std::string_view::empty)) co_return std::move(found);
  // Writing only the key's columns changes nothing if someone else has inserted the row meanwhile.
  WEIR_CO_ASSIGN_OR_RETURN(const Buffer batch, BatchOfBareKeys(keys, found));
  const WriteMode key_only{.target_columns = table().primary_key};
  WEIR_CO_RETURN_IF_ERROR(co_await Put(batch.view(), key_only, Acks::kCommitted));
  co_return co_await Lookup(keys, allowance);
}

Result<Buffer> KeyedTablet::BatchOfBareKeys(std::span<const std::string_view> keys, const KvValues& found) const {
  Arena arena;
  std::vector<Value> row(rows().width());
  if (table().is_partitioned()) WEIR_RETURN_IF_ERROR(ParsePartitionName(table(), partition_name_, arena, row));
  KvBatchBuilder batch(table().schema_id);
  Buffer bytes;
  for (size_t i = 0; i < keys.size(); ++i) {
    if (!found.values[i].empty()) continue;
    const Status decoded = rows().key_codec().Decode(keys[i], arena, row);
    if (!decoded.ok()) return decoded.error().WithCode(ErrorCode::kInvalidArgument);
    bytes.Clear();
    rows().latest_codec().Encode(row, bytes);
    batch.Add({keys[i], bytes.view()});
  }
  return batch.Finish(kNoWriter, /*sequence=*/-1);
}

Task<Result<std::vector<KvValues>>> KeyedTablet::LookupPrefixes(std::span<const std::string_view> prefixes,
                                                                ReadAllowance& allowance, size_t limit) {
  WEIR_CO_ASSIGN_OR_RETURN(std::vector<KvValues> lists, co_await state_->Scan(prefixes, limit, allowance));
  for (KvValues& found : lists) TrimForClient(rows(), found);
  co_return std::move(lists);
}

Task<Result<Payload>> KeyedTablet::ScanLimit(int32_t limit) {
  const std::string_view everything;
  ReadAllowance allowance;
  WEIR_CO_ASSIGN_OR_RETURN(const auto lists, co_await LookupPrefixes({&everything, 1}, allowance, limit));
  ValueBatchBuilder batch;
  for (const std::string_view value : lists.front().values) batch.Add(value);
  co_return Payload(std::move(batch).Finish());
}

Task<Result<RowSnapshot>> KeyedTablet::Snapshot() {
  // With no write running and all committed, the flush leaves RocksDB exactly at the end of the log.
  const Turn turn = co_await TakeWriteTurn();
  if (takes_writes() && !IsFenced()) WEIR_CO_RETURN_IF_ERROR(co_await Acknowledge(log_->end(), Acks::kCommitted));
  const Turn replay_turn = co_await replay_turns_.Take();
  const Offset applied = state_->committed().applied;
  WEIR_CO_RETURN_IF_ERROR(co_await state_->Flush());
  // A leader that has just lost its followers may have committed more during the flush.
  if (state_->committed().applied != applied) co_return Error(ErrorCode::kNotLeaderOrFollower, "{} was busy", id_);
  co_return RowSnapshot{state_->NewCursor(), applied};
}

// ---- Row TTL

Task<Result<WallTime>> KeyedTablet::Expire() {
  const std::shared_ptr<TablePlans> plans = plans_;
  const std::optional<Milliseconds> ttl = plans->table->options.kv_ttl;
  if (!ttl) co_return WallTime::max();
  const WallTime now = runtime().clock.Now();
  if (LacksTrimmedChanges()) co_return now;
  WEIR_CO_ASSIGN_OR_RETURN(const RowSnapshot snapshot, co_await Snapshot());

  std::string next_key;
  bool any_expired = false;
  for (bool more = snapshot.cursor != nullptr; more;) {
    Arena arena;
    std::vector<std::string_view> expired;
    size_t expired_bytes = 0;
    const auto collect = [&](KeyValue row) {
      if (expired_bytes >= kExpiryStepBytes) {
        next_key = row.key;
        return false;
      }
      if (!plans->rows->HasExpired(row.value, now)) return true;
      expired.push_back(arena.Copy(row.key));
      expired_bytes += row.value.size();
      return true;
    };
    const auto stopped = co_await runtime().Blocking([&] { return snapshot.cursor->Visit(next_key, collect); });
    if (!stopped.ok()) co_return Failed(stopped.error());
    more = *stopped;
    if (expired.empty()) continue;
    WEIR_CO_RETURN_IF_ERROR(co_await RemoveIfExpired(expired, now));
    any_expired = true;
  }
  // The log knows nothing of the removals, so only a flush makes them last.
  if (any_expired) WEIR_CO_RETURN_IF_ERROR(co_await Snapshot());
  co_return now + *ttl / kSweepsInTtl;
}

// As in Fluss, expiry leaves nothing in the changelog: readers of a table without deletes could not take one.
Task<Status> KeyedTablet::RemoveIfExpired(std::span<const std::string_view> keys, WallTime now) {
  const Turn turn = co_await TakeWriteTurn();
  const Turn replay_turn = co_await replay_turns_.Take();
  WEIR_CO_RETURN_IF_ERROR(co_await state_->MakeRoom());
  WEIR_CO_ASSIGN_OR_RETURN(KvValues stored, co_await state_->GetForWrite(keys));
  WorkingSet values(keys, std::move(stored));
  for (size_t slot = 0; slot < keys.size(); ++slot) {
    if (rows().HasExpired(values.Get(slot), now)) values.Set(slot, {});
  }
  state_->Stage(std::move(values).Finish(), state_->staged_end(), /*log_bytes=*/0);
  state_->Commit(committed_end());
  co_return Status();
}

}  // namespace weir
