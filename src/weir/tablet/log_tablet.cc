#include "weir/tablet/log_tablet.h"

#include "weir/kv/read_allowance.h"
#include "weir/tablet/disk_guard.h"
#include "weir/tablet/traffic.h"

namespace weir {

Task<Result<Offset>> LogTablet::Append(const SharedBytes& records, Acks acks) {
  WEIR_CO_ASSIGN_OR_RETURN(const std::vector<CheckedBatch> batches, plans_->checker->Check(records));
  Turn turn = co_await TakeWriteTurn();
  WEIR_CO_RETURN_IF_ERROR(refusal());
  std::optional<Offset> first;
  Offset end;
  Status appended;
  for (const CheckedBatch& batch : batches) {
    const Result<OffsetRange> offsets = co_await AppendOnce(batch);
    appended = offsets.status();
    if (!appended.ok()) break;
    if (!first) first = offsets->first;
    end = std::max(end, offsets->end);
  }
  turn.reset();
  if (first) WEIR_CO_RETURN_IF_ERROR(co_await Acknowledge(end, acks));
  WEIR_CO_RETURN_IF_ERROR(appended);
  co_return *first;
}

Task<Result<OffsetRange>> LogTablet::AppendOnce(const CheckedBatch& batch) {
  WEIR_CO_ASSIGN_OR_RETURN(const auto earlier, log_->CheckSequence(batch.header.writer, batch.header.sequence));
  if (earlier) co_return *earlier;
  WEIR_CO_RETURN_IF_ERROR(context_.disk.CheckWritable());
  const Result<OffsetRange> offsets = co_await log_->Append(batch, log_->CommitTimeAt(runtime().clock.Now()));
  WEIR_CO_RETURN_IF_ERROR(Watched(offsets.status()));
  const auto rows = static_cast<uint64_t>(batch.header.count);
  CountTraffic(id_.table, {.written_rows = rows, .written_bytes = batch.header.size_bytes});
  co_return offsets;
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
