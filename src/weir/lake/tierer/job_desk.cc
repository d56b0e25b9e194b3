#include "weir/lake/tierer/job_desk.h"

#include <algorithm>

namespace weir::lake {
namespace {

constexpr ErrorCode kFenced = ErrorCode::kFencedTieringEpoch;

Status CheckHeldByJob(TableId table, const Ledger& ledger) {
  if (ledger.holder.kind == Holder::Kind::kJob) return {};
  return Error(kFenced, "table {} is not leased to a tiering job", table);
}

Status CheckLease(const JobLease& lease, const Ledger& ledger) {
  WEIR_RETURN_IF_ERROR(CheckHeldByJob(lease.table, ledger));
  if (ledger.epoch == lease.epoch) return {};
  return Error(kFenced, "the tiering epoch of table {} is {}, not {}", lease.table, ledger.epoch, lease.epoch);
}

}  // namespace

Result<std::optional<JobLease>> JobDesk::Lease(std::span<const TableId> tables, const IsAlive& is_alive) const {
  const WallTime now = parts_.clock.Now();
  const auto is_free = [&](const Holder& holder) {
    return holder.kind == Holder::Kind::kNode ? !is_alive(holder) : holder.until <= now;
  };
  std::vector<std::pair<WallTime, TableId>> due;
  for (const TableId table : tables) {
    const Holder holder = parts_.registry.Find(table)->holder;
    if (is_free(holder)) due.emplace_back(holder.until, table);
  }
  std::ranges::sort(due);
  for (const auto& [since, table] : due) {
    const Result<Registry::Entry> taken = parts_.registry.Update(table, [&](Ledger& ledger) -> Status {
      if (!is_free(ledger.holder)) return Error(kFenced, "another tierer has taken the table");
      ledger.holder = Holder::OfJob(now + parts_.lease_time);
      ledger.failure.clear();
      ++ledger.epoch;
      return {};
    });
    if (taken.ok()) return JobLease{table, (*taken)->epoch};
    if (taken.error().code() != kFenced) return taken.error();
  }
  return std::nullopt;
}

Status JobDesk::Renew(const JobLease& lease) const {
  const WallTime now = parts_.clock.Now();
  const Registry::Entry known = parts_.registry.Find(lease.table);
  if (CheckLease(lease, *known).ok() && known->holder.until - now > parts_.lease_time * 9 / 10) return {};
  const auto renew = [&](Ledger& ledger) -> Status {
    WEIR_RETURN_IF_ERROR(CheckLease(lease, ledger));
    ledger.holder.until = now + parts_.lease_time;
    return {};
  };
  return parts_.registry.Update(lease.table, renew).status();
}

Status JobDesk::Return(const JobLease& lease, Milliseconds rest) const {
  const WallTime now = parts_.clock.Now();
  const auto give_back = [&](Ledger& ledger) -> Status {
    WEIR_RETURN_IF_ERROR(CheckLease(lease, ledger));
    ledger.holder = Holder::Nobody(now + std::min(rest, WallTime::max() - now));
    return {};
  };
  return parts_.registry.Update(lease.table, give_back).status();
}

Result<std::string> JobDesk::Prepare(TableId table, LakeOffsets offsets,
                                     const std::function<bool(const TableBucket&)>& keeps) const {
  WEIR_ASSIGN_OR_RETURN(const Registry::Entry ledger, parts_.registry.Refresh(table));
  WEIR_RETURN_IF_ERROR(CheckHeldByJob(table, *ledger));
  // The job commits to the lake next, and no node may take the table meanwhile.
  WEIR_RETURN_IF_ERROR(Renew({table, ledger->epoch}));
  for (const auto& known : ledger->offsets) {
    if (keeps(known.first)) offsets.insert(known);
  }
  return parts_.offset_files.Write(table, ledger->generation, offsets);
}

Status JobDesk::Register(TableId table, const TieredSnapshot& snapshot) const {
  WEIR_ASSIGN_OR_RETURN(const int64_t generation, OffsetFiles::GenerationOf(table, snapshot.offsets_path));
  WEIR_ASSIGN_OR_RETURN(const LakeOffsets offsets, parts_.offset_files.Read(table, snapshot.offsets_path));
  WEIR_ASSIGN_OR_RETURN(const Registry::Entry after, parts_.registry.Update(table, [&](Ledger& ledger) -> Status {
    WEIR_RETURN_IF_ERROR(CheckHeldByJob(table, ledger));
    const bool is_repeat = ledger.snapshot && ledger.snapshot->offsets_path == snapshot.offsets_path;
    if (!is_repeat && generation != ledger.generation) {
      return Error(kFenced, "a later snapshot of table {} has been registered since those offsets were prepared",
                   table);
    }
    ledger.Register(snapshot, offsets, parts_.clock.Now());
    return {};
  }));
  // The snapshot is registered whatever comes of this, and the next one tries again.
  std::ignore = parts_.offset_files.RemoveBefore(table, after->generation, snapshot.offsets_path);
  return {};
}

}  // namespace weir::lake
