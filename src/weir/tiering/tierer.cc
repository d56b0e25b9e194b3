#include "weir/tiering/tierer.h"

#include "weir/base/logging.h"

namespace weir {
namespace {

// A commit for each would double the requests for small segments, and one for all would free no disk until the end.
constexpr size_t kPiecesInACommit = 8;

Error Overtaken(const TableBucket& id) {
  return Error(ErrorCode::kNotLeaderOrFollower, "the archive of {}, or a lease on it, changed meanwhile", id);
}

Status Commit(ArchiveEdit& edit, const TableBucket& id, MetaTransaction transaction = {}) {
  WEIR_ASSIGN_OR_RETURN(const bool committed, edit.Commit(std::move(transaction)));
  return committed ? Status() : Overtaken(id);
}

}  // namespace

void Tierer::BeginRound() {
  const std::scoped_lock lock(mutex_);
  leased_.reset();
}

Result<std::shared_ptr<const LeasedSnapshots>> Tierer::Leased() {
  const std::scoped_lock lock(mutex_);
  if (!leased_) {
    WEIR_ASSIGN_OR_RETURN(LeasedSnapshots leased, LeasedSnapshots::Read(parts_.meta, parts_.clock.Now()));
    leased_ = std::make_shared<const LeasedSnapshots>(std::move(leased));
  }
  return leased_;
}

Result<std::unique_ptr<ArchiveEdit>> Tierer::Begin(const Job& job) {
  return ArchiveEdit::Begin(archive_, job.id, archive_.heads().Find(job.id), job.stop, parts_.allowance);
}

Status Tierer::Tend(const Job& job, const TabletSummary& local) {
  Status added = TierSegments(job, local);
  if (added.ok() && IsSnapshotDue(job, local)) {
    const std::string folder = JoinPath(parts_.staging_folder, NewObjectName(0, ""));
    added = TakeSnapshot(job, local, folder);
    WEIR_RETURN_IF_ERROR(archive_.files().Remove(folder));
  }
  // Also after a failure, which may have been for want of the room that this makes.
  if (!job.stop.stop_requested()) {
    WEIR_RETURN_IF_ERROR(Expire(job));
    WEIR_RETURN_IF_ERROR(CollectGarbage(job));
  }
  return added;
}

// ---- Adding

Status Tierer::AddLog(const Job& job, ArchiveEdit& edit, const TabletSummary& local, Offset wanted_end,
                      size_t most_pieces) {
  Manifest& manifest = edit.manifest();
  if (manifest.log_end() < local.start) {
    if (job.table.has_primary_key()) return Overtaken(job.id);
    // The batches between expired while nothing was tiered, so those before them have too.
    manifest = {local.start};
  }
  const auto damage = job.has_other_replicas ? ArchiveEdit::Damage::kRefuse : ArchiveEdit::Damage::kKeep;
  for (; manifest.log_end() < wanted_end && most_pieces > 0; --most_pieces) {
    WEIR_ASSIGN_OR_RETURN(const LogSpan span, job.bucket.Locate(manifest.log_end()));
    WEIR_RETURN_IF_ERROR(edit.AddPiece(span, span.end_offset <= local.closed_end, damage));
  }
  return {};
}

Status Tierer::TierSegments(const Job& job, const TabletSummary& local) {
  const Offset wanted_end = local.tierable_end();
  while (std::max(archive_.EndOf(job.id), local.start) < wanted_end) {
    WEIR_ASSIGN_OR_RETURN(const auto edit, Begin(job));
    WEIR_RETURN_IF_ERROR(AddLog(job, *edit, local, wanted_end, kPiecesInACommit));
    WEIR_RETURN_IF_ERROR(Commit(*edit, job.id));
    WEIR_RETURN_IF_ERROR(job.bucket.Trim(archive_.EndOf(job.id)));
  }
  return {};
}

bool Tierer::IsSnapshotDue(const Job& job, const TabletSummary& local) const {
  if (!job.table.has_primary_key() || job.policy.interval.count() == 0) return false;
  const std::vector<SnapshotMark> snapshots = archive_.SnapshotsOf(job.id);
  const SnapshotMark last = snapshots.empty() ? SnapshotMark{.taken = job.table.created} : snapshots.back();
  if (archive_.IsSpoilt(job.id, last.id)) return true;
  return local.high_watermark > last.offset && parts_.clock.Now() - last.taken >= job.policy.interval;
}

// The changelog is tiered as far as the snapshot, so that the archive alone is a whole bucket.
Status Tierer::TakeSnapshot(const Job& job, const TabletSummary& local, const std::string& folder) {
  WEIR_ASSIGN_OR_RETURN(const auto edit, Begin(job));
  WEIR_RETURN_IF_ERROR(parts_.allowance());
  WEIR_ASSIGN_OR_RETURN(const Offset offset, job.bucket.ExportRows(folder));
  std::vector<Snapshot>& snapshots = edit->manifest().snapshots;
  if (!snapshots.empty() && offset < snapshots.back().mark.offset) return Overtaken(job.id);
  WEIR_RETURN_IF_ERROR(AddLog(job, *edit, local, offset, SIZE_MAX));
  WEIR_RETURN_IF_ERROR(edit->AddSnapshot(folder, offset, parts_.clock.Now()));
  snapshots.back().mark.taken = parts_.clock.Now();  // The grace of the one before it runs from the commit.
  std::erase_if(snapshots, [&](const Snapshot& one) { return archive_.IsSpoilt(job.id, one.mark.id); });
  return Commit(*edit, job.id);
}

// ---- Removing

Status Tierer::Expire(const Job& job) {
  const Heads::Head head = archive_.heads().Find(job.id);
  const Retention retention{job.policy, job.table.has_primary_key(), job.table.options.log_ttl, parts_.clock.Now(),
                            job.held_from};
  std::vector<int64_t> spent = retention.SpentSnapshots(head->snapshots);
  MetaTransaction conditions;
  if (!spent.empty()) {
    WEIR_ASSIGN_OR_RETURN(const auto leased, Leased());
    std::erase_if(spent, [&](int64_t snapshot) { return leased->snapshots.contains({job.id, snapshot}); });
    if (!spent.empty()) conditions = leased->unchanged;
  }
  const auto is_spent = [&](int64_t snapshot) { return std::ranges::count(spent, snapshot) > 0; };
  std::vector<SnapshotMark> staying = head->snapshots;
  std::erase_if(staying, [&](const SnapshotMark& mark) { return is_spent(mark.id); });
  const bool has_pieces = head->log_start < head->log_end;
  if (spent.empty() && !(has_pieces && retention.HasExpired(head->first_piece_end, staying))) return {};

  WEIR_ASSIGN_OR_RETURN(const auto edit, ArchiveEdit::Begin(archive_, job.id, head, job.stop, parts_.allowance));
  Manifest& manifest = edit->manifest();
  std::erase_if(manifest.snapshots, [&](const Snapshot& one) { return is_spent(one.mark.id); });
  const auto has_expired = [&](const LogPiece& piece) { return retention.HasExpired(piece.extent.end, staying); };
  const auto first_kept = std::ranges::find_if_not(manifest.pieces, has_expired);
  manifest.log_start = first_kept == manifest.pieces.end() ? manifest.log_end() : first_kept->extent.base;
  manifest.pieces.erase(manifest.pieces.begin(), first_kept);
  return Commit(*edit, job.id, std::move(conditions));
}

Status Tierer::CollectGarbage(const Job& job) {
  const Heads::Head head = archive_.heads().Find(job.id);
  std::unique_lock lock(mutex_);
  if (head->generation == 0 || collected_[job.id] == head->generation) return {};
  lock.unlock();

  WEIR_ASSIGN_OR_RETURN(const auto manifest, archive_.ManifestOf(job.id, *head));
  WEIR_ASSIGN_OR_RETURN(const std::vector<ObjectInfo> stored, archive_.store().List(archive_.FolderOf(job.id)));
  for (const std::string& name : FindGarbage(*head, *manifest, stored)) {
    if (job.stop.stop_requested()) return {};
    WEIR_RETURN_IF_ERROR(archive_.store().Remove(archive_.PathOf(job.id, name)));
  }
  lock.lock();
  collected_[job.id] = head->generation;
  return {};
}

Status Tierer::RemoveDropped(const std::function<bool(const TableBucket&)>& dropped) {
  for (const TableBucket& id : archive_.heads().Buckets()) {
    if (!dropped(id) || archive_.heads().Find(id)->generation == 0) continue;
    WEIR_RETURN_IF_ERROR(archive_.heads().Remove(id.table, id.partition));
  }
  WEIR_ASSIGN_OR_RETURN(const std::vector<ObjectInfo> folders, archive_.store().List(archive_.root()));
  for (const ObjectInfo& folder : folders) {
    const std::optional<TableBucket> id = ParseTableFolderName(folder.name);
    if (id && dropped(*id)) WEIR_RETURN_IF_ERROR(archive_.store().RemoveFolder(JoinPath(archive_.root(), folder.name)));
  }
  const std::scoped_lock lock(mutex_);
  std::erase_if(collected_, [&](const auto& entry) { return dropped(entry.first); });
  return {};
}

}  // namespace weir
