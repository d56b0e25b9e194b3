#include "weir/log/log.h"

#include <array>

#include "weir/base/logging.h"

namespace weir {
namespace {

constexpr size_t kMostOpenedSegments = 4;
constexpr size_t kRecentEndsKept = 16;
constexpr size_t kSmallestUncachedBytes = 256 * kKiB;
constexpr Milliseconds kReaderMemory = std::chrono::minutes(1);

// A batch as it is to be stored: a copy of its header with the log's offset and time, then the client's own bytes.
struct StampedBatch {
  using Head = std::array<char, LogBatchHeader::kBytes>;

  StampedBatch(const CheckedBatch& batch, Offset base_offset, int64_t commit_time_ms)
      : header(batch.header), head(Load<Head>(batch.bytes.view.data())), rest(batch.bytes.view.substr(head.size())) {
    header.base_offset = base_offset;
    header.commit_time_ms = commit_time_ms;
    StampLogBatch(head.data(), base_offset, commit_time_ms);
  }

  LogBatchHeader header;
  Head head;
  std::string_view rest;
};

}  // namespace

Task<Result<std::unique_ptr<Log>>> Log::Open(Runtime runtime, std::string folder, LogOptions options, Copies copies) {
  const auto recover = [&] { return RecoverLog(runtime.files, folder, options.index_interval_bytes, copies); };
  WEIR_CO_ASSIGN_OR_RETURN(RecoveredLog recovered, co_await runtime.Blocking(recover));
  co_return std::unique_ptr<Log>(new Log(runtime, std::move(folder), options, std::move(recovered)));
}

Log::Log(Runtime runtime, std::string folder, LogOptions options, RecoveredLog recovered)
    : runtime_(runtime),
      folder_(std::move(folder)),
      options_(options),
      closed_(std::move(recovered.closed)),
      active_(recovered.active ? std::make_shared<Segment>(*std::move(recovered.active)) : nullptr),
      epochs_(std::move(recovered.epochs)),
      writers_(std::move(recovered.writers)),
      lost_data_(recovered.lost_data),
      high_watermark_(std::ranges::max(recovered.high_watermark, LogMark{start()}, {}, &LogMark::offset)),
      recent_ends_{end_mark()},
      synced_end_(end()),
      sync_finished_(runtime.loop),
      has_checkpoint_(active_ && recovered.has_checkpoint),
      checkpoint_is_current_(recovered.checkpoint_is_current),
      checkpoint_turns_(runtime.loop) {
  writers_.Expire(ToEpochMillis(runtime_.clock.Now() - options_.writer_expiry));
}

Offset Log::start() const {
  if (!closed_.empty()) return closed_.front().base;
  return active_ ? active_->extent().base : Offset(0);
}

// ---- Writing

Task<Status> Log::BeginEpoch(LeaderEpoch epoch) {
  const LeaderEpoch latest = LatestEpoch(epochs_);
  if (epoch < latest) {
    co_return Error(ErrorCode::kFencedLeaderEpoch, "{} was written under leader epoch {}, later than {}", folder_,
                    latest, epoch);
  }
  Epochs epochs = epoch == latest ? epochs_ : WithNewEpoch(epochs_, epoch, lost_data_ ? Offset(0) : end());
  WEIR_CO_RETURN_IF_ERROR(co_await AdoptEpochs(std::move(epochs)));
  if (std::exchange(lost_data_, false)) checkpoint_is_current_ = false;
  co_return Status();
}

Task<Status> Log::AdoptEpochs(Epochs epochs) {
  if (epochs != epochs_) {
    if (!active_) WEIR_CO_RETURN_IF_ERROR(co_await Roll());
    const Turn turn = co_await checkpoint_turns_.Take();
    epochs_ = std::move(epochs);
    has_checkpoint_ = checkpoint_is_current_ = false;
  }
  if (has_checkpoint_ || epochs_.empty()) co_return Status();
  co_return co_await SaveCheckpoint();
}

Result<std::optional<OffsetRange>> Log::CheckSequence(WriterId writer, int32_t sequence) const {
  WEIR_RETURN_IF_ERROR(health_);
  return writers_.Check(writer, sequence);
}

Task<Result<OffsetRange>> Log::Append(const CheckedBatch& batch, int64_t commit_time_ms) {
  WEIR_CO_ASSIGN_OR_RETURN(const auto offsets, co_await AppendSome({&batch, 1}, commit_time_ms));
  co_return offsets.front();
}

Task<Result<std::vector<OffsetRange>>> Log::AppendSome(std::span<const CheckedBatch> batches, int64_t commit_time_ms) {
  const size_t first_bytes = batches.front().bytes.view.size();
  if (first_bytes > options_.largest_batch_bytes) {
    co_return Error(ErrorCode::kRecordTooLarge, "a batch of {} bytes is too large for netty.server.max-request-size",
                    first_bytes);
  }
  if (!active_ || (!active_->extent().empty() && !HasRoomFor(first_bytes))) WEIR_CO_RETURN_IF_ERROR(co_await Roll());
  if (!has_checkpoint_) WEIR_CO_RETURN_IF_ERROR(co_await SaveCheckpoint());
  WEIR_CO_RETURN_IF_ERROR(health_);
  WEIR_CHECK(commit_time_ms >= end_mark().time_ms);

  std::vector<StampedBatch> stamped;
  size_t size_bytes = 0;
  for (const CheckedBatch& batch : batches) {
    const size_t more_bytes = batch.bytes.view.size();
    if (size_bytes > 0 && (more_bytes > options_.largest_batch_bytes || !HasRoomFor(size_bytes + more_bytes))) break;
    stamped.emplace_back(batch, stamped.empty() ? end() : stamped.back().header.next_offset(), commit_time_ms);
    size_bytes += more_bytes;
  }
  std::vector<std::string_view> parts;
  for (const StampedBatch& batch : stamped)
    parts.insert(parts.end(), {{batch.head.data(), batch.head.size()}, batch.rest});
  WEIR_CO_RETURN_IF_ERROR(co_await WriteAtEnd(parts, size_bytes));

  std::vector<OffsetRange> offsets;
  for (const StampedBatch& batch : stamped) {
    active_->Extend(batch.header);
    writers_.Record(batch.header);
    recent_ends_.push_back(end_mark());
    offsets.push_back({batch.header.base_offset, batch.header.next_offset()});
  }
  checkpoint_is_current_ = false;
  co_return offsets;
}

Task<Status> Log::WriteAtEnd(std::span<const std::string_view> parts, size_t size_bytes) {
  const uint64_t position = end_mark().position;
  File& file = *active_->file();
  Status written;
  if (ShouldBypassCache(size_bytes)) {
    written = co_await runtime_.Blocking([&] { return file.WriteUncached(position, parts); });
    WEIR_CO_RETURN_IF_ERROR(health_);
  } else {
    written = file.Write(position, parts);
  }
  if (!written.ok()) {
    if (const Status cut = file.Truncate(position); !cut.ok()) Fail(cut.error());
  }
  co_return written;
}

// Filling the page cache is most of the cost of a large append, and is worth it only if a reader is about to come.
bool Log::ShouldBypassCache(size_t size_bytes) const {
  if (!options_.bypass_cache || size_bytes < kSmallestUncachedBytes) return false;
  return !last_read_ || runtime_.clock.Monotonic() - *last_read_ > kReaderMemory;
}

Task<Status> Log::Roll() {
  // Recovery counts on a closed segment being whole, and finds one that is checkpointed without reading it.
  WEIR_CO_RETURN_IF_ERROR(co_await SaveCheckpoint());
  const auto empty = SegmentExtent::Empty(end(), end_mark().time_ms);
  const auto create = [&]() -> Result<Segment> {
    if (!active_) WEIR_RETURN_IF_ERROR(runtime_.files.CreateFolders(folder_));
    return Segment::Create(runtime_.files, folder_, empty, options_.index_interval_bytes);
  };
  Result<Segment> created = co_await runtime_.Blocking(create);
  if (!created.ok()) {
    // Its name may stand even so, and recovery would take it for the end of the log.
    const auto undo = [&] { return Segment::Discard(runtime_.files, folder_, empty.base); };
    if (active_ && !(co_await runtime_.Blocking(undo)).ok()) Fail(created.error());
    co_return created.error();
  }
  if (active_) {
    closed_.push_back(active_->extent());
    KeepOpen(active_);
  }
  active_ = std::make_shared<Segment>(*std::move(created));
  checkpoint_is_current_ = false;
  co_return Status();
}

Task<Status> Log::Sync(Offset offset) {
  while (synced_end_ < offset) {
    WEIR_CO_RETURN_IF_ERROR(health_);
    if (std::exchange(syncing_, true)) {
      co_await sync_finished_.Wait();
      continue;
    }
    co_await ResumeOn(runtime_.loop);  // The appends that arrived with this one join it.
    const Offset covered = end();
    const std::shared_ptr<File> file = active_->file();
    const Status synced = co_await runtime_.Blocking([&file] { return file->Sync(); });
    if (!synced.ok()) Fail(synced.error());
    if (health_.ok()) synced_end_ = covered;
    syncing_ = false;
    sync_finished_.NotifyAll();
  }
  co_return Status();
}

void Log::Fail(const Error& cause) {
  if (!health_.ok()) return;
  health_ = cause.In("this log takes no writes until the server restarts");
  LogError("{}", health_.error().message());
  // The kernel may now show pages that never reached the disk, and the next recovery would trust them.
  const Offset promised = std::max(synced_end_, high_watermark());
  const auto kept = std::ranges::lower_bound(recent_ends_, promised, {}, &LogMark::offset);
  const uint64_t size_bytes = promised > active_->extent().base ? kept->position : StoredFormat::kHeaderBytes;
  if (const Status cut = active_->file()->Truncate(size_bytes); !cut.ok()) LogError("{}", cut.error().message());
}

void Log::RaiseHighWatermark(Offset offset) {
  if (offset <= high_watermark() || offset < recent_ends_.front().offset) return;
  const auto mark = std::ranges::upper_bound(recent_ends_, offset, {}, &LogMark::offset) - 1;
  high_watermark_ = *mark;
  checkpoint_is_current_ = false;
  for (auto below = mark - recent_ends_.begin(); std::cmp_greater(below, kRecentEndsKept); --below) {
    recent_ends_.pop_front();
  }
}

// ---- Reading

void Log::KeepOpen(std::shared_ptr<const Segment> segment) {
  if (opened_.size() == kMostOpenedSegments) opened_.pop_front();
  opened_.push_back(std::move(segment));
}

Task<Result<std::shared_ptr<const Segment>>> Log::OpenSegmentOf(Offset offset) {
  if (offset >= active_->extent().base) co_return active_;
  const SegmentExtent extent = std::ranges::upper_bound(closed_, offset, {}, &SegmentExtent::base)[-1];
  for (const auto& segment : opened_) {
    if (segment->extent().base == extent.base) co_return segment;
  }
  Result<Segment> segment = co_await runtime_.Blocking(
      [&] { return Segment::Open(runtime_.files, folder_, extent, options_.index_interval_bytes); });
  if (offset < start()) co_return Error(ErrorCode::kLogOffsetOutOfRange, "offset {} has just expired", offset);
  WEIR_CO_RETURN_IF_ERROR(segment);
  KeepOpen(std::make_shared<const Segment>(*std::move(segment)));
  co_return opened_.back();
}

LogMark Log::ReadableEnd(const Segment& segment) const {
  return high_watermark() < segment.extent().end.offset ? high_watermark_ : segment.extent().end;
}

Task<Result<LogSpan>> Log::Locate(Offset offset, size_t max_bytes, Reach reach) {
  WEIR_CHECK(offset >= start() && offset < (reach == Reach::kCommitted ? high_watermark() : end()));
  WEIR_CO_ASSIGN_OR_RETURN(const auto segment, co_await OpenSegmentOf(offset));
  if (segment == active_) last_read_ = runtime_.clock.Monotonic();
  LogMark first = segment->FloorOfOffset(offset);
  // A segment's base is also the end of the one before it, where it has another position.
  const auto recent = std::ranges::lower_bound(recent_ends_, offset, {}, &LogMark::offset);
  if (first.offset < offset && recent != recent_ends_.end() && recent->offset == offset) first = *recent;

  LogMark last = segment->FloorOfPosition(first.position + max_bytes);
  last = std::ranges::max({last, segment->MarkAfter(offset)}, {}, &LogMark::position);
  if (reach == Reach::kCommitted) last = std::ranges::min({last, ReadableEnd(*segment)}, {}, &LogMark::position);
  co_return LogSpan{segment->file(), first.offset, first.position, last.position, last.offset};
}

Task<Result<Offset>> Log::FindByTime(WallTime time) {
  const int64_t time_ms = ToEpochMillis(time);
  if (high_watermark() <= start() || time_ms > high_watermark_.time_ms) co_return high_watermark();
  const auto closed = std::ranges::lower_bound(closed_, time_ms, {}, [](const auto& one) { return one.end.time_ms; });
  const Offset base = closed == closed_.end() ? active_->extent().base : closed->base;
  WEIR_CO_ASSIGN_OR_RETURN(const auto segment, co_await OpenSegmentOf(base));

  const LogMark first = segment->FloorOfTime(time_ms);
  BatchCursor cursor({segment->file(), first.offset, first.position, ReadableEnd(*segment).position});
  co_return co_await runtime_.Blocking([&] { return cursor.SkipToTime(time_ms); });
}

// ---- Upkeep

std::optional<WallTime> Log::FirstSegmentTimeFrom(WallTime cutoff) const {
  for (const SegmentExtent& segment : closed_) {
    if (segment.end.time_ms >= ToEpochMillis(cutoff)) return FromEpochMillis(segment.end.time_ms);
  }
  if (closed_end() == end() || end_mark().time_ms < ToEpochMillis(cutoff)) return std::nullopt;
  return FromEpochMillis(end_mark().time_ms);
}

Task<Status> Log::RollIfOlder(WallTime cutoff) {
  const bool is_old = closed_end() < end() && end_mark().time_ms < ToEpochMillis(cutoff) && end() <= high_watermark();
  if (is_old) co_return co_await Roll();
  co_return Status();
}

Offset Log::StartWithout(WallTime cutoff, size_t most_segments, Offset limit) const {
  for (size_t i = 0; i < closed_.size(); ++i) {
    const bool is_wanted = closed_[i].end.time_ms >= ToEpochMillis(cutoff) && closed_.size() - i < most_segments;
    if (is_wanted || closed_[i].end.offset > std::min(limit, high_watermark())) return closed_[i].base;
  }
  return closed_end();
}

Task<Status> Log::Expire(WallTime cutoff, Offset limit) {
  WEIR_CO_RETURN_IF_ERROR(co_await RollIfOlder(cutoff));
  co_return co_await RemoveBefore(StartWithout(cutoff, SIZE_MAX, std::min(limit, end())));
}

Task<Status> Log::RemoveBefore(Offset offset) {
  const auto first_kept = std::ranges::upper_bound(closed_, offset, {}, [](const auto& one) { return one.end.offset; });
  if (first_kept == closed_.begin()) co_return Status();

  // The new start is durable before anyone sees it, so that a crash does not move it back.
  WEIR_CO_RETURN_IF_ERROR(co_await SaveCheckpoint());
  const Turn turn = co_await checkpoint_turns_.Take();
  Checkpoint trimmed{{first_kept, closed_.end()}, epochs_, writers_, high_watermark_, lost_data_};
  trimmed.segments.push_back(active_->extent());
  WEIR_CO_RETURN_IF_ERROR(co_await runtime_.Blocking([&] { return trimmed.Save(runtime_.files, folder_); }));
  closed_.erase(closed_.begin(), first_kept);
  CloseOldSegments();
  const Offset kept = start();
  co_return co_await runtime_.Blocking([&] { return Segment::RemoveBefore(runtime_.files, folder_, kept); });
}

Task<Status> Log::SaveCheckpoint() {
  const Turn turn = co_await checkpoint_turns_.Take();
  writers_.Expire(ToEpochMillis(runtime_.clock.Now() - options_.writer_expiry));
  if (checkpoint_is_current_) co_return Status();
  WEIR_CO_RETURN_IF_ERROR(health_);

  // Copies, because appends go on meanwhile.
  const Segment active = *active_;
  Checkpoint checkpoint{closed_, epochs_, writers_, high_watermark_, lost_data_};
  checkpoint.segments.push_back(active.extent());
  checkpoint_is_current_ = true;

  Status saved = co_await Sync(active.extent().end.offset);
  if (saved.ok()) {
    saved = co_await runtime_.Blocking([&]() -> Status {
      WEIR_RETURN_IF_ERROR(active.SaveIndex(runtime_.files, folder_));
      return checkpoint.Save(runtime_.files, folder_);
    });
  }
  has_checkpoint_ = has_checkpoint_ || saved.ok();
  if (!saved.ok()) checkpoint_is_current_ = false;
  co_return saved;
}

}  // namespace weir
