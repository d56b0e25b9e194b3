#include "weir/tablet/log_tablet.h"

#include <ranges>

#include "weir/kv/read_allowance.h"
#include "weir/tablet/disk_guard.h"
#include "weir/tablet/traffic.h"

namespace weir {
namespace {

// Past these, sharing a write saves no more and keeps its first writer waiting.
constexpr size_t kMostBytesInWrite = 4 * kMiB;
constexpr size_t kMostBatchesInWrite = 32;

}  // namespace

void LogTablet::Request::NoteStored(OffsetRange offsets) {
  unstored = unstored.subspan(1);
  if (!first) first = offsets.first;
  end = std::max(end, offsets.end);
}

Task<Result<Offset>> LogTablet::Append(const SharedBytes& records, Acks acks) {
  WEIR_CO_ASSIGN_OR_RETURN(const std::vector<CheckedBatch> batches, plans_->checker->Check(records));
  Request request{.unstored = batches};
  requests_.push_back(&request);
  Turn turn = co_await TakeWriteTurn();
  Status appended;
  while (appended.ok() && !request.unstored.empty()) appended = co_await AppendNext();
  requests_.pop_front();
  turn.reset();
  if (request.first) WEIR_CO_RETURN_IF_ERROR(co_await Acknowledge(request.end, acks));
  WEIR_CO_RETURN_IF_ERROR(appended);
  co_return *request.first;
}

// Stores the next batch of the first request, unless it was sent before, and with it any that are due after it.
Task<Status> LogTablet::AppendNext() {
  WEIR_CO_RETURN_IF_ERROR(refusal());
  const LogBatchHeader& next = requests_.front()->unstored.front().header;
  WEIR_CO_ASSIGN_OR_RETURN(const auto earlier, log_->CheckSequence(next.writer, next.sequence));
  if (earlier) {
    requests_.front()->NoteStored(*earlier);
    co_return Status();
  }
  WEIR_CO_RETURN_IF_ERROR(context_.disk.CheckWritable());
  const std::vector<CheckedBatch> due = GatherDueBatches();
  const auto stored = co_await log_->AppendSome(due, log_->CommitTimeAt(runtime().clock.Now()));
  WEIR_CO_RETURN_IF_ERROR(Watched(stored.status()));
  auto request = requests_.begin();
  for (const OffsetRange offsets : *stored) {
    if ((*request)->unstored.empty()) ++request;
    const LogBatchHeader& batch = (*request)->unstored.front().header;
    CountTraffic(id_.table, {.written_rows = static_cast<uint64_t>(batch.count), .written_bytes = batch.size_bytes});
    (*request)->NoteStored(offsets);
  }
  co_return Status();
}

std::vector<CheckedBatch> LogTablet::GatherDueBatches() const {
  std::vector<CheckedBatch> due;
  size_t size_bytes = 0;
  for (const Request* request : requests_) {
    for (const CheckedBatch& batch : request->unstored) {
      size_bytes += batch.header.size_bytes;
      const bool fits = size_bytes <= kMostBytesInWrite && due.size() < kMostBatchesInWrite;
      if (!due.empty() && !(fits && IsDueAfter(due, batch.header))) return due;
      due.push_back(batch);
    }
  }
  return due;
}

bool LogTablet::IsDueAfter(std::span<const CheckedBatch> earlier, const LogBatchHeader& batch) const {
  if (batch.writer == kNoWriter) return true;
  for (const CheckedBatch& before : earlier | std::views::reverse) {
    if (before.header.writer == batch.writer) return int64_t{before.header.sequence} + 1 == batch.sequence;
  }
  const auto stored = log_->CheckSequence(batch.writer, batch.sequence);
  return stored.ok() && !*stored;
}

Task<Result<Payload>> LogTablet::ScanLimit(int32_t limit) {
  const Offset end = log_->high_watermark();
  Payload batches;
  for (Offset next = std::max(log_->start(), end - limit); next < end; next = std::max(next, log_->start())) {
    WEIR_CO_ASSIGN_OR_RETURN(const LogSpan span, co_await log_->Locate(next, ReadAllowance::kBytes));
    WEIR_CO_RETURN_IF_ERROR(ReadAllowance::Check(batches.size() + span.size_bytes()));
    const ReadPlan plan{.offset = next, .max_bytes = span.size_bytes()};
    WEIR_CO_ASSIGN_OR_RETURN(LogRecords records, co_await runtime().Blocking([&] { return ReadSpan(span, plan); }));
    batches.Append(std::move(records.batches));
    next = span.end_offset;
  }
  co_return std::move(batches);
}

Task<Result<WallTime>> LogTablet::Expire() {
  const std::optional<Milliseconds> ttl = table().options.log_ttl;
  if (!ttl) co_return WallTime::max();
  const Turn turn = co_await TakeWriteTurn();
  const WallTime now = runtime().clock.Now();
  WEIR_CO_RETURN_IF_ERROR(co_await log_->Expire(now - *ttl, context_.held_from(table(), id_)));
  const WallTime oldest = log_->FirstSegmentTimeFrom(WallTime()).value_or(now);
  co_return oldest + std::min(*ttl, WallTime::max() - oldest);
}

}  // namespace weir
