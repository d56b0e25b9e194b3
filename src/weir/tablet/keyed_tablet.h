// tablet/keyed_tablet.h: a bucket of a primary-key table: its rows, and the changelog that they are a replay of.
#pragma once

#include "weir/tablet/tablet.h"

namespace weir {

// The rows of a bucket at one moment, in key order.
struct RowSnapshot {
  std::unique_ptr<StoreCursor> cursor;  // Null if there are none.
  Offset log_offset;                    // Where the changelog goes on from them.
};

// The auto-increment values that a bucket has reserved and not used.
struct ReservedIds {
  int64_t next = 0;
  int64_t end = 0;
};

class KeyedTablet final : public Tablet {
 public:
  // `ids` outlives the tablet, so that closing a bucket wastes none of them.
  KeyedTablet(Parts parts, ReservedIds& ids) : Tablet(std::move(parts)), ids_(ids), replay_turns_(runtime().loop) {}

  Task<> Close(bool keep) override;
  bool NeedsReopening() const override { return !IsFenced() && state_->NeedsReopening(); }
  TabletSummary summary() const override;
  Offset committed_end() const override { return std::max(log_->high_watermark(), state_->committed().applied); }
  Task<Status> CatchUp() override;

  // Applies one KV batch, wholly or not at all, and returns the end of its changes in the log.
  Task<Result<Offset>> Put(std::string_view records, const WriteMode& mode, Acks acks);

  // These see only committed rows, and give values in the form that clients take.
  Task<Result<KvValues>> Lookup(std::span<const std::string_view> keys, ReadAllowance& allowance);
  Task<Result<KvValues>> LookupOrInsert(std::span<const std::string_view> keys, ReadAllowance& allowance);
  Task<Result<std::vector<KvValues>>> LookupPrefixes(std::span<const std::string_view> prefixes,
                                                     ReadAllowance& allowance, size_t limit = SIZE_MAX);
  Task<Result<Payload>> ScanLimit(int32_t limit) override;
  // Only makes a lookup of these keys that follows at once quicker.
  void Foresee(std::span<const std::string_view> keys, RowCache::Lookahead& ahead) { state_->Foresee(keys, ahead); }

  // The cursor gives stored values, and must go before the lease on this tablet does.
  Task<Result<RowSnapshot>> Snapshot();
  const StoredRows& rows() const { return *plans_->rows; }
  // Takes note of a failure that a snapshot's cursor met, and returns what to tell the client.
  Error Failed(const Error& cause) { return state_->Failed(cause); }

  // Expires rows. The changelog goes only by Trim(), once there is another copy of it.
  Task<Result<WallTime>> Expire() override;
  // As KvState::Export().
  Task<Result<Offset>> Export(const std::string& folder);

 private:
  Task<Status> OpenState() override;
  void OnCommit(Offset high_watermark) override { state_->Commit(high_watermark); }
  std::string StateFolder() const { return JoinPath(BucketFolder(context_.folder, id_), "kv"); }
  // Replays a step of the span, from `offset` and no further than `limit`.
  Task<Status> ReplayFrom(Offset offset, const LogSpan& span, Offset limit);
  Task<Result<Offset>> Write(const KeyedBatch& keyed, const WriteMode& mode);
  Task<Status> ReserveIds(int64_t count);
  Task<Status> SkipIdsBelow(int64_t end);
  Result<Buffer> BatchOfBareKeys(std::span<const std::string_view> keys, const KvValues& found) const;
  Task<Status> RemoveIfExpired(std::span<const std::string_view> keys, WallTime now);

  Task<Result<Offset>> Outgrow(Offset offset) override;
  bool LacksTrimmedChanges() const { return state_->committed().applied < log_->start(); }
  // Brings the rows as far as the start of the local log. Only a leader fails; a follower tries again later.
  Task<Status> Restore();
  Task<Status> RestoreFromArchive();
  Task<Status> LoadSnapshot(SnapshotMark snapshot);

  std::unique_ptr<KvState> state_;
  MonotonicTime next_restore_;
  ReservedIds& ids_;
  TurnQueue replay_turns_;  // A follower replays while it copies, so that is not done in a write's turn.
};

}  // namespace weir
