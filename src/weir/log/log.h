// log/log.h: one bucket's batches, in rolling segments, with consecutive offsets.
//
// Used only on its runtime's loop, and outlives its tasks. Most appends go to the page cache from that loop; all else
// that touches a disk runs in the pool. Appends, and the calls on expiry and epochs, change the ends of the log, so
// the caller lets only one of them run at a time. Clients see only what is below the high watermark.
#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "weir/base/runtime.h"
#include "weir/base/wait_list.h"
#include "weir/log/recovery.h"

namespace weir {

struct LogOptions {
  size_t segment_bytes = kGiB;
  size_t index_interval_bytes = 32 * kKiB;
  size_t largest_batch_bytes = SIZE_MAX;  // A cluster has a limit: what one node can send to another.
  bool bypass_cache = true;               // For large batches that no reader is waiting for.
  Milliseconds writer_expiry = std::chrono::days(7);
};

class Log {
 public:
  // Recovers the folder, which is not created until the first append. The high watermark starts as it was last saved.
  static Task<Result<std::unique_ptr<Log>>> Open(Runtime runtime, std::string folder, LogOptions options,
                                                 Copies copies = Copies::kOne);

  Offset start() const;
  Offset high_watermark() const { return high_watermark_.offset; }
  Offset synced_end() const { return synced_end_; }
  Offset closed_end() const { return active_ ? active_->extent().base : Offset(0); }
  Offset end() const { return end_mark().offset; }
  // The commit time of a batch that is appended at `now`: time never runs backwards in a log.
  int64_t CommitTimeAt(WallTime now) const { return std::max(ToEpochMillis(now), end_mark().time_ms); }
  // An error once a sync has failed, after which nothing can be written until the log is opened again.
  const Status& health() const { return health_; }

  // Whether recovery, now or since the last BeginEpoch(), found that something durable had gone missing.
  bool lost_data() const { return lost_data_; }

  const Epochs& epochs() const { return epochs_; }
  const WriterStates& writers() const { return writers_; }
  // Durably notes that what follows is written under `epoch`. kFencedLeaderEpoch if the log has seen a later one.
  // A log that lost data has no history to go by, so it is all counted to this epoch, and followers copy it afresh.
  Task<Status> BeginEpoch(LeaderEpoch epoch);
  // Durably takes a leader's history, which must be true of every batch here.
  Task<Status> AdoptEpochs(Epochs epochs);

  // As WriterStates::Check(). A batch must pass it before it is appended.
  Result<std::optional<OffsetRange>> CheckSequence(WriterId writer, int32_t sequence) const;
  // Stamps and stores the batch, which a power cut may lose until Sync(). After a failure none of it is stored.
  Task<Result<OffsetRange>> Append(const CheckedBatch& batch, int64_t commit_time_ms);
  // The same for the first batch and as many of the next as can share its write. Returns the offsets of those.
  Task<Result<std::vector<OffsetRange>>> AppendSome(std::span<const CheckedBatch> batches, int64_t commit_time_ms);
  // Makes the log durable up to `offset`. Callers that overlap share one fdatasync.
  Task<Status> Sync(Offset offset);
  // To `offset`, which is the end of a batch, if that is not among the batches that recovery found. It never moves
  // back.
  void RaiseHighWatermark(Offset offset);

  enum class Reach { kCommitted, kWritten };
  // Batches of one segment, from at or before the one that holds `offset`, which must be from start() to below the
  // reach. The span is no longer than `max_bytes`, unless it has to be in order to reach past `offset`.
  Task<Result<LogSpan>> Locate(Offset offset, size_t max_bytes, Reach reach = Reach::kCommitted);
  // The first batch committed at or after `time`, or else the high watermark.
  Task<Result<Offset>> FindByTime(WallTime time);

  // Removes the segments whose newest batch is older than `cutoff`, the active one too, as far as `limit`.
  Task<Status> Expire(WallTime cutoff, Offset limit = Offset(INT64_MAX));
  // The steps of that. Segments also go while there are over `most_segments`, and none that reaches past `limit` does.
  Task<Status> RollIfOlder(WallTime cutoff);
  Offset StartWithout(WallTime cutoff, size_t most_segments, Offset limit) const;
  Task<Status> RemoveBefore(Offset offset);
  // The time of the newest batch of the first segment that is not older than `cutoff`.
  std::optional<WallTime> FirstSegmentTimeFrom(WallTime cutoff) const;

  // Syncs, and saves what spares the next Open() from reading the log.
  Task<Status> SaveCheckpoint();
  // Lets go of the closed segments that readers have opened.
  void CloseOldSegments() { opened_.clear(); }

 private:
  Log(Runtime runtime, std::string folder, LogOptions options, RecoveredLog recovered);

  LogMark end_mark() const { return active_ ? active_->extent().end : LogMark(); }
  Task<Status> Roll();
  bool HasRoomFor(size_t size_bytes) const { return end_mark().position + size_bytes <= options_.segment_bytes; }
  Task<Status> WriteAtEnd(std::span<const std::string_view> parts, size_t size_bytes);
  bool ShouldBypassCache(size_t size_bytes) const;
  void Fail(const Error& cause);
  Task<Result<std::shared_ptr<const Segment>>> OpenSegmentOf(Offset offset);
  void KeepOpen(std::shared_ptr<const Segment> segment);
  LogMark ReadableEnd(const Segment& segment) const;

  const Runtime runtime_;
  const std::string folder_;
  const LogOptions options_;

  std::vector<SegmentExtent> closed_;
  std::shared_ptr<Segment> active_;                    // Null until the first append.
  std::deque<std::shared_ptr<const Segment>> opened_;  // The closed segments that were last opened.
  Epochs epochs_;
  WriterStates writers_;
  bool lost_data_;

  LogMark high_watermark_;
  std::optional<MonotonicTime> last_read_;  // Of the active segment.
  // The end of every batch above the high watermark, and of a few below it, where readers of the tail will ask next.
  std::deque<LogMark> recent_ends_;

  Offset synced_end_;
  bool syncing_ = false;
  WaitList sync_finished_;
  Status health_;

  bool has_checkpoint_;  // With these epochs. Recovery cuts a torn tail in full only behind one.
  bool checkpoint_is_current_;
  TurnQueue checkpoint_turns_;
};

}  // namespace weir
