#include "weir/lake/tierer/table_tierer.h"

#include <algorithm>

#include "weir/base/logging.h"
#include "weir/lake/tierer/rota.h"

namespace weir::lake {
namespace {

// A primary-key bucket that comes to the lake with a longer changelog starts from its rows, which are fewer.
constexpr Offset kLongestFirstReplay{1'000'000};
constexpr auto kSweepInterval = std::chrono::hours(1);
constexpr size_t kLongestFailure = 1000;

}  // namespace

// What a round does for one bucket.
struct TableTierer::Step {
  BucketEnd bucket;
  std::optional<Offset> from;  // Absent to load its rows.
  // Without it the snapshot would send readers to a part of the log that has gone, so it cannot wait for the next
  // round.
  bool is_needed = false;
};

// Ends a bucket's changes early when the turn is over, though never before the first.
class TableTierer::Pieces final : public ChangeReader {
 public:
  Pieces(ChangeReader& reader, const Turn& turn, bool may_end_early)
      : reader_(reader), turn_(turn), may_end_early_(may_end_early) {}

  Result<std::optional<Changes>> Next() override {
    if (turn_.stop.stop_requested()) return Error(ErrorCode::kNetwork, "the server is stopping");
    ended_ = ended_ || (std::exchange(started_, true) && may_end_early_ && turn_.is_over());
    if (ended_) return std::nullopt;
    return reader_.Next();
  }

 private:
  ChangeReader& reader_;
  const Turn& turn_;
  const bool may_end_early_;
  bool started_ = false;
  bool ended_ = false;
};

Result<TableTierer::Outcome> TableTierer::Round(const Turn& turn) {
  Result<Outcome> outcome = TryRound(turn);
  const bool is_sound = outcome.ok() && (*outcome == Outcome::kLeased || MaintainIfDue(turn));
  if (!turn.stop.stop_requested()) Report(outcome.ok() ? upkeep_.status : outcome.status());
  if (!is_sound) ledger_.reset();
  return outcome;
}

Result<TableTierer::Outcome> TableTierer::TryRound(const Turn& turn) {
  WEIR_ASSIGN_OR_RETURN(const bool is_held, Take());
  if (!is_held) return Outcome::kLeased;
  WEIR_RETURN_IF_ERROR(turn.check_ready());
  WEIR_RETURN_IF_ERROR(Follow(turn.table));
  WEIR_RETURN_IF_ERROR(Recover());
  return Tier(turn);
}

// ---- Holding the table

Status TableTierer::CheckHeld(const Ledger& ledger) const {
  if (ledger.holder == parts_.self && ledger.epoch == ledger_->epoch) return {};
  return Error(ErrorCode::kFencedTieringEpoch, "another tierer has taken the table");
}

Result<bool> TableTierer::Take() {
  const Registry::Entry known = parts_.registry.Find(parts_.id);
  if (ledger_ && known->revision == ledger_->revision) return true;
  ledger_.reset();
  lake_.reset();
  const WallTime now = parts_.clock.Now();
  if (known->holder.IsLiveJob(now)) return false;
  if (known->holder == parts_.self) {  // Being out of date is found out before anything is committed.
    ledger_ = known;
    return true;
  }
  WEIR_ASSIGN_OR_RETURN(ledger_, parts_.registry.Update(parts_.id, [&](Ledger& ledger) -> Status {
    if (ledger.holder.IsLiveJob(now)) return Error(ErrorCode::kFencedTieringEpoch, "a job has taken the table");
    ledger.holder = parts_.self;
    ++ledger.epoch;
    return {};
  }));
  return true;
}

Status TableTierer::Release() {
  ledger_.reset();
  lake_.reset();
  if (parts_.registry.Find(parts_.id)->holder != parts_.self) return {};
  const auto release = [this](Ledger& ledger) -> Status {
    if (ledger.holder == parts_.self) ledger.holder = Holder::Nobody();
    return {};
  };
  return parts_.registry.Update(parts_.id, release).status();
}

void TableTierer::Report(const Status& outcome) {
  const std::string failure = outcome.ok() ? "" : outcome.error().message().substr(0, kLongestFailure);
  if (!ledger_ || ledger_->failure == failure) return;
  const Result<Registry::Entry> updated = parts_.registry.Update(parts_.id, [&](Ledger& ledger) {
    ledger.failure = failure;
    return CheckHeld(ledger);
  });
  if (updated.ok()) ledger_ = *updated;
}

Status TableTierer::Follow(const std::shared_ptr<const TableInfo>& table) {
  if (lake_ && table == table_) return {};
  // The node that took the ALTER may have got there first, which is no fault.
  if (!lake_ || !lake_->Evolve(table).ok()) {
    lake_.reset();
    WEIR_ASSIGN_OR_RETURN(lake_, parts_.catalog.Open(table));
    swept_.reset();
    has_committed_ = false;
  }
  WEIR_ASSIGN_OR_RETURN(source_, parts_.open_source(*table));
  table_ = table;
  return {};
}

// ---- Registering

Status TableTierer::Recover() {
  const std::optional<TieredSnapshot> last = lake_->last_tiered();
  if (last == ledger_->snapshot) return {};
  if (!last) {
    return Error(
        ErrorCode::kCorruptRecord,
        "the lake table has lost its snapshots: restore it, or switch the table's lake off and on to begin again");
  }
  WEIR_ASSIGN_OR_RETURN(const LakeOffsets offsets, parts_.offset_files.Read(parts_.id, last->offsets_path));
  return Register(*last, offsets);
}

Status TableTierer::Register(const TieredSnapshot& snapshot, const LakeOffsets& offsets) {
  const std::optional<TieredSnapshot> before = ledger_->snapshot;
  WEIR_ASSIGN_OR_RETURN(ledger_, parts_.registry.Update(parts_.id, [&](Ledger& ledger) -> Status {
    WEIR_RETURN_IF_ERROR(CheckHeld(ledger));
    if (ledger.snapshot != before) return Error(ErrorCode::kStorage, "another snapshot was registered meanwhile");
    ledger.Register(snapshot, offsets, parts_.clock.Now());
    return {};
  }));
  if (!before || before->offsets_path == snapshot.offsets_path) return {};
  // A file that stays is left to a sweep, which reports the cause if it lasts.
  if (!parts_.offset_files.Remove(parts_.id, before->offsets_path).ok()) swept_.reset();
  return {};
}

Status TableTierer::Publish(Commit& commit, const LakeOffsets& offsets) {
  WEIR_ASSIGN_OR_RETURN(std::string path, parts_.offset_files.Write(parts_.id, ledger_->generation, offsets));
  WEIR_ASSIGN_OR_RETURN(const Registry::Entry latest, parts_.registry.Refresh(parts_.id));
  WEIR_RETURN_IF_ERROR(CheckHeld(*latest));
  WEIR_ASSIGN_OR_RETURN(const SnapshotId id, commit.Finish(path));
  has_committed_ = true;
  return Register({id, std::move(path)}, offsets);
}

// ---- Tiering

Result<std::vector<TableTierer::Step>> TableTierer::Plan(const std::vector<BucketEnd>& buckets) {
  std::vector<Step> steps;
  for (const BucketEnd& bucket : buckets) {
    const Offset tiered = ledger_->EndOf(bucket.id);
    if (tiered == bucket.end) continue;
    // A log that is behind the lake has lost its end, and what was written since has offsets that were used before.
    const bool went_back = bucket.end < tiered;
    WEIR_ASSIGN_OR_RETURN(const Offset first,
                          source_->FindByTime(bucket, went_back ? ledger_->registered : WallTime()));
    const bool has_gap = went_back || first > tiered;
    Step& step = steps.emplace_back(bucket, has_gap ? first : tiered, has_gap);
    if (table_->has_primary_key()) {
      if (has_gap || (tiered == Offset() && bucket.end > kLongestFirstReplay)) step.from.reset();
      step.bucket.place.replaces = has_gap && tiered > Offset();
    } else if (has_gap && tiered > Offset()) {
      LogWarning("the lake of {} ends at offset {} of {}, which its log no longer has; it goes on from offset {}",
                 table_->path, tiered, bucket.id, first);
    }
  }
  const auto first =
      std::ranges::lower_bound(steps, first_in_turn_, {}, [](const Step& step) { return step.bucket.id; });
  std::ranges::rotate(steps, first);
  return steps;
}

Result<Offset> TableTierer::Copy(const Step& step, Commit& commit, const Turn& turn) {
  if (step.from >= step.bucket.end) return *step.from;
  WEIR_ASSIGN_OR_RETURN(const std::unique_ptr<BucketReader> reader,
                        step.from ? source_->ReadLog(step.bucket, *step.from) : source_->ReadRows(step.bucket));
  Pieces pieces(*reader, turn, /*may_end_early=*/step.from.has_value());
  WEIR_RETURN_IF_ERROR(commit.Write(step.bucket.place, pieces));
  return reader->position();
}

Result<TableTierer::Outcome> TableTierer::Tier(const Turn& turn) {
  WEIR_ASSIGN_OR_RETURN(const std::vector<BucketEnd> buckets, source_->ListEnds());
  WEIR_ASSIGN_OR_RETURN(const std::vector<Step> steps, Plan(buckets));
  // Even an empty table gets a snapshot, since Flink's batch read fails without one.
  if (steps.empty() && ledger_->snapshot) return Outcome::kCaughtUp;

  LakeOffsets offsets;  // Without those of dropped partitions.
  for (const BucketEnd& bucket : buckets) {
    if (const auto known = ledger_->offsets.find(bucket.id); known != ledger_->offsets.end()) offsets.insert(*known);
  }
  WEIR_ASSIGN_OR_RETURN(const std::unique_ptr<Commit> commit, lake_->Begin());
  Outcome outcome = Outcome::kCaughtUp;
  for (const Step& step : steps) {
    const TableBucket& id = step.bucket.id;
    if (&step != &steps.front() && !step.is_needed && turn.is_over()) {
      outcome = Outcome::kBehind;
      continue;
    }
    const Result<Offset> reached = Copy(step, *commit, turn);
    if (!reached.ok()) return reached.error().In("{}", id);
    offsets[id] = *reached;
    if (outcome == Outcome::kCaughtUp) first_in_turn_ = {id.table, id.partition, BucketId(id.bucket.value + 1)};
    if (*reached < step.bucket.end) outcome = Outcome::kBehind;
  }
  WEIR_RETURN_IF_ERROR(Publish(*commit, offsets));
  return outcome;
}

// ---- Upkeep

// Returns false if it was tried and failed.
bool TableTierer::MaintainIfDue(const Turn& turn) {
  if (turn.stop.stop_requested() || parts_.clock.Monotonic() < upkeep_.due) return true;
  const Status done = Maintain(turn);
  if (done.ok()) {
    if (!std::exchange(upkeep_, {}).status.ok()) LogInfo("the upkeep of the lake of {} works again", table_->path);
    return true;
  }
  LogWarning("the upkeep of the lake of {} will be tried again, and tiering goes on meanwhile: {}", table_->path,
             done.error().message());
  upkeep_.status = done.error().In("upkeep");
  upkeep_.pause = RetryPauseAfter(upkeep_.pause);
  upkeep_.due = parts_.clock.Monotonic() + upkeep_.pause;
  return false;
}

Status TableTierer::Maintain(const Turn& turn) {
  if (table_->options.lake_auto_compaction) {
    WEIR_RETURN_IF_ERROR(lake_->Compact());
    const std::optional<TieredSnapshot> last = lake_->last_tiered();
    if (last && last != ledger_->snapshot) WEIR_RETURN_IF_ERROR(Register(*last, ledger_->offsets));
  }
  const std::optional<TieredSnapshot>& registered = ledger_->snapshot;
  if (!registered) return {};
  if (turn.expires) WEIR_RETURN_IF_ERROR(lake_->Expire(registered->id));

  // What an earlier tierer left becomes garbage with the next commit.
  const MonotonicTime now = parts_.clock.Monotonic();
  if (!has_committed_ || (swept_ && now - *swept_ < kSweepInterval)) return {};
  WEIR_RETURN_IF_ERROR(lake_->RemoveOrphans());
  WEIR_RETURN_IF_ERROR(parts_.offset_files.RemoveBefore(parts_.id, ledger_->generation, registered->offsets_path));
  swept_ = now;
  has_committed_ = false;
  return {};
}

}  // namespace weir::lake
