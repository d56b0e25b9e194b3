#include "weir/server/tiering_work.h"

#include <random>

#include "weir/base/logging.h"
#include "weir/coordinator/cluster_settings.h"
#include "weir/coordinator/coordinator.h"
#include "weir/server/remote_storage.h"
#include "weir/server/shards.h"
#include "weir/tablet/disk_guard.h"

namespace weir {
namespace {

// After this many in a row it is the store that has failed, and every other bucket would wait as long to find that out.
constexpr size_t kMostFailuresInARow = 8;

}  // namespace

TieringWork::TieringWork(Parts parts)
    : parts_(std::move(parts)),
      archive_(*parts_.remote.archive()),
      tierer_({archive_, parts_.remote.meta(), parts_.remote.clock(), parts_.staging_folder,
               [this] { return parts_.remote.options().is_default_folder ? parts_.disk.CheckWritable() : Status(); }}),
      sharing_(archive_.store(), archive_.root(), parts_.coordinator.self(), parts_.coordinator.incarnation().value),
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

TieringStatus TieringWork::status() const {
  const std::scoped_lock lock(mutex_);
  return status_;
}

void TieringWork::CatalogChanged() {
  const std::scoped_lock lock(mutex_);
  changed_.notify_all();
}

SnapshotPolicy TieringWork::Policy() const {
  SnapshotPolicy policy = parts_.remote.options().snapshots;
  policy.interval = parts_.coordinator.catalog()->settings().snapshot_interval.value_or(policy.interval);
  return policy;
}

Milliseconds TieringWork::Interval() const {
  const Milliseconds longest = std::min(parts_.remote.options().interval, parts_.retention_interval);
  const Milliseconds snapshots = Policy().interval;
  return snapshots.count() > 0 ? std::min(longest, snapshots) : longest;
}

void TieringWork::Run(const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "weir-tier");
  const Status cleared = archive_.files().Remove(parts_.staging_folder);
  if (!cleared.ok()) LogWarning("{}", cleared.error().message());
  std::ignore = CheckShared();  // The other nodes wait for this one's marker.

  while (true) {
    const MonotonicTime rest_began = std::chrono::steady_clock::now();
    std::unique_lock lock(mutex_);
    for (Milliseconds interval = Interval();; interval = Interval()) {
      if (!changed_.wait_until(lock, stop, rest_began + interval, [&] { return Interval() != interval; })) break;
    }
    lock.unlock();
    if (stop.stop_requested()) return;

    const TieringStatus before = status();
    TieringStatus after{before.rounds + 1, before.failed_rounds};
    after.last_round = DoRound(stop, after);
    if (stop.stop_requested()) return;
    if (!after.last_round.ok()) {
      ++after.failed_rounds;
      LogWarning("tiering will be tried again, and nothing is deleted meanwhile: {}",
                 after.last_round.error().message());
    } else if (!before.last_round.ok()) {
      LogInfo("tiering works again");
    }
    lock.lock();
    status_ = after;
  }
}

Status TieringWork::CheckShared() {
  if (parts_.coordinator.options().stands_alone) return {};
  if (!parts_.coordinator.IsInTouch()) return Error(ErrorCode::kNetwork, "this node cannot reach etcd");
  SharingProof::Starts starts;
  const std::shared_ptr<const Catalog> catalog = parts_.coordinator.catalog();
  for (const auto& [node, member] : catalog->members()) starts[node] = member.incarnation.value;
  return sharing_.Check(starts);
}

Status TieringWork::DoRound(const std::stop_token& stop, TieringStatus& tally) {
  const std::shared_ptr<const Catalog> catalog = parts_.coordinator.catalog();
  std::vector<TableBucket> buckets;
  catalog->VisitBuckets([&](const TableInfo& /*table*/, const TableBucket& id, const BucketPlacement& placement) {
    if (Contains(placement.replicas, parts_.coordinator.self())) buckets.push_back(id);
  });
  // Buckets that fail for reasons of their own must not always come before the same others.
  std::ranges::shuffle(buckets, std::minstd_rand(std::random_device()()));
  tierer_.BeginRound();

  std::mutex mutex;  // Guards these.
  Status first_failure = CheckShared();
  const bool is_shared = first_failure.ok();
  size_t failures_in_a_row = 0;
  const auto work = [&] {
    for (std::unique_lock lock(mutex); !buckets.empty() && !stop.stop_requested();) {
      const TableBucket id = buckets.back();
      buckets.pop_back();
      const bool may_tier = is_shared && failures_in_a_row < kMostFailuresInARow;
      lock.unlock();
      int64_t offsets_behind = 0;
      const Status served = Serve(id, may_tier, stop, offsets_behind);
      lock.lock();
      tally.buckets_behind += offsets_behind > 0 ? 1 : 0;
      tally.offsets_behind += offsets_behind;
      const bool failed = !served.ok() && !NeedsMetadataRefresh(served.error().code());
      if (failed && first_failure.ok()) first_failure = served.error().In("{}", id);
      if (may_tier) failures_in_a_row = failed ? failures_in_a_row + 1 : 0;
    }
  };
  std::vector<std::jthread> helpers(std::min(buckets.size(), parts_.remote.options().upload_threads));
  for (std::jthread& helper : helpers) helper = std::jthread(work);
  helpers.clear();

  if (!is_shared || stop.stop_requested() || catalog->coordinator() != parts_.coordinator.self()) return first_failure;
  const Status removed =
      tierer_.RemoveDropped([&](const TableBucket& id) { return catalog->WasDropped(id.table, id.partition); });
  return first_failure.ok() ? removed : first_failure;
}

Status TieringWork::Serve(const TableBucket& id, bool may_tier, const std::stop_token& stop, int64_t& offsets_behind) {
  const CatalogView& cluster = parts_.shards.cluster();
  const auto find_spec = [&]() -> Result<TabletSpec> {
    WEIR_ASSIGN_OR_RETURN(Assignment assignment, cluster.Find(id));
    if (!Contains(assignment.placement->replicas, cluster.self())) return NotLeader(id);
    return std::move(assignment.spec);
  };
  Shard& owner = parts_.shards.OwnerOf(id);
  LiveBucket bucket(owner.tablets, find_spec);
  WEIR_RETURN_IF_ERROR(bucket.Trim(archive_.EndOf(id)));

  WEIR_ASSIGN_OR_RETURN(const Assignment assignment, cluster.Find(id));
  const BucketPlacement& placement = *assignment.placement;
  if (placement.leader != cluster.self() || !Contains(placement.isr, cluster.self())) return {};
  WEIR_ASSIGN_OR_RETURN(const TabletSummary local, bucket.Summarize());
  const Tierer::Job job{id,
                        *assignment.spec.table,
                        bucket,
                        placement.replicas.size() > 1,
                        Policy(),
                        stop,
                        parts_.held_from(*assignment.spec.table, id)};
  const Status tended = may_tier ? tierer_.Tend(job, local) : Status();
  offsets_behind = std::max<int64_t>(0, local.tierable_end() - std::max(local.start, archive_.EndOf(id)));
  if (!tended.ok() && tended.error().code() == ErrorCode::kCorruptRecord) {
    owner.loop.Post([&owner, id] { owner.replicator.Suspect(id); });
  }
  WEIR_RETURN_IF_ERROR(tended);
  return bucket.Trim(archive_.EndOf(id));
}

}  // namespace weir
