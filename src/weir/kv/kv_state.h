// kv/kv_state.h: the rows of one primary-key bucket, as its changelog leaves them.
//
// A write passes through three layers, newest first: staged (in the log, above the high watermark, and seen only by
// later writes), the row cache, and RocksDB, which is not created until the first flush.
// Used only on its runtime's loop; Close() must end before it is destroyed.
#pragma once

#include <deque>
#include <functional>
#include <memory>

#include "weir/base/runtime.h"
#include "weir/kv/kv_changes.h"
#include "weir/kv/read_allowance.h"
#include "weir/kv/rocks_store.h"
#include "weir/kv/row_cache.h"
#include "weir/kv/write_budget.h"

namespace weir {

struct KvResources {
  RocksEngine& engine;
  WriteBudget& budget;
  Executor& flush_pool;  // Apart from the runtime's, so that long flushes do not hold up syncs and reads.
  size_t write_buffer_bytes = 64 * kMiB;
};

class KvState final : private WriteBudget::Member {
 public:
  // Makes the log durable up to an offset. Rows never reach the disk before their changes have.
  using SyncLog = std::function<Task<Status>(Offset)>;

  // Reuses what the folder holds, unless it is damaged or ahead of `log_end`: then it starts empty. The caller replays
  // the log from committed().applied.
  static Task<Result<std::unique_ptr<KvState>>> Open(Runtime runtime, KvResources resources, std::string folder,
                                                     Offset log_end, SyncLog sync_log);
  ~KvState();

  const KvMark& committed() const { return committed_; }
  // The first change that RocksDB lacks.
  Offset flushed() const { return flushed_; }
  // Where the log goes on from all that has been staged.
  Offset staged_end() const { return staged_.empty() ? committed_.applied : staged_.back().end; }
  // Once RocksDB has failed, writes fail too, and only closing this and opening it again mends that. It is worth doing
  // at once if the files are damaged, and otherwise after a pause, since reads still work and the cause may last.
  bool NeedsReopening() const;
  // Whether so much waits to be committed that even writers who asked not to wait should.
  bool IsBacklogged() const { return staged_bytes_ > resources_.write_buffer_bytes / 4; }

  // The committed values.
  Task<Result<KvValues>> Get(std::span<const std::string_view> keys, ReadAllowance& allowance);
  void Foresee(std::span<const std::string_view> keys, RowCache::Lookahead& ahead) { ahead.Add(cache_, keys); }
  // These two see the staged values as well, and nothing may be staged until they end.
  Task<Result<KvValues>> GetForWrite(std::span<const std::string_view> keys);
  // A key that exists gets a value that says no more than that.
  Task<Result<KvValues>> GetPresence(std::span<const std::string_view> keys);
  // For each prefix, the values of the first `limit` committed keys that start with it, in key order.
  Task<Result<std::vector<KvValues>>> Scan(std::span<const std::string_view> prefixes, size_t limit,
                                           ReadAllowance& allowance);
  // A cursor over the rows that Flush() has written, which must go before Close(). Null if there are none.
  std::unique_ptr<StoreCursor> NewCursor();
  // Takes note of a failure that a cursor met, and returns what to tell the client.
  Error Failed(const Error& cause);

  // Awaited before each batch: a flush or a compaction that falls behind slows the writers here.
  Task<Status> MakeRoom();
  // The batch took `log_bytes` of the log, which now ends at `end`.
  void Stage(KvChanges changes, Offset end, size_t log_bytes);
  void Commit(Offset high_watermark);
  // Writes all committed rows to RocksDB.
  Task<Status> Flush();
  // Flushes, then as RocksStore::Export(). Returns where the log goes on from those rows.
  Task<Result<Offset>> Export(const std::string& folder);
  // With `keep`, first flushes, unless the next Open() can as quickly replay.
  Task<> Close(bool keep);

 private:
  enum class View { kCommitted, kWithStaged };
  struct Staged {
    KvChanges changes;
    Offset end;
    size_t weight_bytes = 0;  // In the log or decoded, whichever is more: rows can compress a thousandfold.
    bool indexed = false;     // In staged_values_.
  };

  KvState(Runtime runtime, KvResources resources, std::string folder, SyncLog sync_log);
  Status Load(Offset log_end);
  Status Wipe();

  Task<Status> Find(std::span<const std::string_view> keys, View view, RocksStore::Found found);
  Task<Result<KvValues>> Copy(std::span<const std::string_view> keys, View view, ReadAllowance& allowance);
  void IndexStaged();

  void ReportUsage();
  bool StartFlush() override;
  bool EvictOldest() override;
  bool IsBufferFull() const { return cache_.unflushed().size_bytes() >= resources_.write_buffer_bytes; }
  Task<> RunFlush(KvMark mark);
  Task<Status> WriteFrozen(KvMark mark);

  const Runtime runtime_;
  const KvResources resources_;
  const std::string folder_;
  const SyncLog sync_log_;

  std::deque<Staged> staged_;
  absl::flat_hash_map<std::string_view, std::string_view> staged_values_;  // Into the newest batch with each key.
  RowCache cache_;
  std::unique_ptr<RocksStore> store_;
  bool opened_with_rows_ = false;

  KvMark committed_;
  Offset flushed_;
  size_t staged_bytes_ = 0;
  size_t replay_bytes_ = 0;  // The weight of the batches since the last flush began.
  bool flushing_ = false;
  WaitList flush_finished_;
  Status health_;
  MonotonicTime failed_at_;
  bool damaged_ = false;
};

}  // namespace weir
