#include "weir/cli/import/bucket_copy.h"

#include <utility>

#include "weir/cli/import/bucket_reader.h"
#include "weir/cli/import/target_batch.h"

namespace weir::cli {
namespace {

using client::LogPosition;

Error CannotGoOn(std::string_view why) {
  return Error(ErrorCode::kInvalidTable, "{}. To copy it afresh, drop the table or partition here", why);
}

std::string IdentityOf(const client::RawBucket& source) {
  return fmt::format("{}@{}", source.id(), ToEpochMillis(source.table().created));
}

// Adds records to the batch until `enough`, and returns how many it read.
Result<int64_t> Fill(TargetBatch& batch, BucketReader& reader, absl::FunctionRef<bool()> enough) {
  int64_t read = 0;
  while (!enough()) {
    const Place before = reader.place();
    const Status advanced = reader.Advance([&batch](ChangeType type, Row row) { return batch.Add(type, row); });
    if (!advanced.ok())
      return before.in_snapshot() ? advanced.error() : advanced.error().In("offset {}", before.offset);
    read += before.in_snapshot() ? int64_t{reader.place().in_snapshot()} : reader.place().offset - before.offset;
  }
  return read;
}

}  // namespace

// ---- Planning

Result<BucketCopy> BucketCopy::Plan(const Context& context, client::RawBucket source, client::RawBucket target) {
  BucketCopy copy(context, std::move(source), std::move(target));
  WEIR_ASSIGN_OR_RETURN(const std::optional<Step> last, context.ledger.LastStep(copy.target_.id()));
  WEIR_ASSIGN_OR_RETURN(copy.target_end_, copy.target_.FindOffset(LogPosition::Latest()));
  WEIR_ASSIGN_OR_RETURN(const Offset earliest, copy.source_.FindOffset(LogPosition::Earliest()));
  WEIR_RETURN_IF_ERROR(last ? copy.Resume(*last) : copy.Begin(earliest));
  if (copy.start_.offset < earliest) {
    return CannotGoOn(fmt::format("the source's offsets from {} to {} expired before they were copied",
                                  copy.start_.offset, earliest - 1));
  }
  // After the snapshot is chosen, so that the changes reach at least as far as its rows.
  WEIR_ASSIGN_OR_RETURN(copy.end_, copy.source_.FindOffset(LogPosition::Latest()));
  if (copy.end_ < (last ? last->to : copy.start_).offset) {
    return CannotGoOn(fmt::format("the source now ends at offset {}, before what was copied", copy.end_));
  }
  return copy;
}

// A changelog that is whole gives the rows with no need of the source's remote storage, unless it is tiered.
Status BucketCopy::Begin(Offset earliest) {
  if (target_end_ != Offset(0)) return CannotGoOn("it has rows here that no import wrote");
  start_.offset = earliest;
  if (!source_.table().has_primary_key() || earliest == Offset(0)) return {};
  WEIR_RETURN_IF_ERROR(ChooseSnapshot());
  start_ = {.snapshot = snapshot_->id, .offset = snapshot_->end};
  return {};
}

Status BucketCopy::Resume(const Step& last) {
  if (last.source != IdentityOf(source_)) return CannotGoOn("it was copied from another table of this name");
  const bool is_stored = target_end_ != last.target_end;
  if (is_stored) WEIR_RETURN_IF_ERROR(CheckStored(last));
  next_step_ = last.number + 1;
  start_ = is_stored ? last.to : last.from;
  if (!is_stored) in_doubt_ = last;
  if (!start_.in_snapshot()) return {};

  WEIR_RETURN_IF_ERROR(ChooseSnapshot());
  if (snapshot_->id == start_.snapshot) return {};
  // Whatever differs between the two snapshots is in the changelog after the first, so that offset stays.
  start_ = {.snapshot = snapshot_->id, .offset = start_.offset};
  in_doubt_.reset();
  return {};
}

Status BucketCopy::ChooseSnapshot() {
  WEIR_ASSIGN_OR_RETURN(snapshot_, source_.LatestSnapshot());
  if (snapshot_) return {};
  return Error(ErrorCode::kLogOffsetOutOfRange, "the source has trimmed its changelog, and offers no snapshot");
}

// ---- Copying

Status BucketCopy::Run(const Report& report) {
  BucketReader reader(source_, context_.files, start_, snapshot_);
  const auto at_end = [&] { return !reader.place().in_snapshot() && reader.place().offset >= end_; };
  if (at_end()) return {};
  WEIR_ASSIGN_OR_RETURN(const auto batch, TargetBatch::Make(target_.table()));
  if (const std::optional<Step> step = std::exchange(in_doubt_, std::nullopt)) {
    const Status resent = Resend(*step, reader, *batch, report);
    // The server has forgotten that run's writer, so the batch is not stored and never can be.
    if (!resent.ok() && resent.error().code() == ErrorCode::kOutOfOrderSequence) return Run(report);
    WEIR_RETURN_IF_ERROR(resent);
  }

  WEIR_ASSIGN_OR_RETURN(const WriterId writer, target_.NewWriterId());
  const auto enough = [&] { return at_end() || (batch->count() > 0 && batch->size_bytes() >= context_.batch_bytes); };
  for (int32_t sequence = 0; !at_end(); ++sequence) {
    const Place from = reader.place();
    WEIR_ASSIGN_OR_RETURN(const int64_t read, Fill(*batch, reader, enough));
    const Step step{next_step_++, IdentityOf(source_), from, reader.place(), batch->count(), writer,
                    sequence,     target_end_};
    if (step.records > 0) {
      WEIR_RETURN_IF_ERROR(context_.ledger.Record(target_.id(), step));
      WEIR_RETURN_IF_ERROR(Send(step, *batch));
    }
    report(read, step.records);
  }
  return {};
}

// The earlier run's own copy of the batch may yet arrive. The server stores whichever comes first.
Status BucketCopy::Resend(const Step& step, BucketReader& reader, TargetBatch& batch, const Report& report) {
  const auto enough = [&] { return reader.place() == step.to || reader.place().offset > step.to.offset; };
  WEIR_ASSIGN_OR_RETURN(const int64_t read, Fill(batch, reader, enough));
  if (reader.place() != step.to || batch.count() != step.records) {
    return CannotGoOn("the source's records are not those that an earlier run read");
  }
  WEIR_RETURN_IF_ERROR(Send(step, batch));
  report(read, step.records);
  return {};
}

Status BucketCopy::Send(const Step& step, TargetBatch& batch) {
  WEIR_ASSIGN_OR_RETURN(Buffer bytes, batch.Finish(step.writer, step.sequence));
  WEIR_RETURN_IF_ERROR(target_.Write(std::move(bytes)));
  WEIR_ASSIGN_OR_RETURN(target_end_, target_.FindOffset(LogPosition::Latest()));
  return CheckStored(step);
}

// How many offsets a put takes depends on the rows that it meets.
Status BucketCopy::CheckStored(const Step& step) const {
  const int64_t added = target_end_ - step.target_end;
  if (target_.table().has_primary_key() ? added > 0 : added == step.records) return {};
  return CannotGoOn("something other than this import has written to it");
}

}  // namespace weir::cli
