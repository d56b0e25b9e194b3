#include "weir/server/upkeep.h"

#include <thread>

#include "weir/coordinator/coordinator.h"
#include "weir/coordinator/producer_offsets.h"
#include "weir/log/scrub.h"
#include "weir/server/data_folder.h"
#include "weir/server/shards.h"
#include "weir/tablet/disk_guard.h"
#include "weir/tablet/traffic.h"
#include "weir/tiering/leases.h"

namespace weir {
namespace {

// The scrub reads at most about 64 MB a second.
constexpr size_t kScrubStepBytes = kMiB;
constexpr Milliseconds kScrubPause{16};

std::vector<TableBucket> BucketsOf(const Catalog& catalog) {
  std::vector<TableBucket> buckets;
  for (const auto& [table_id, table] : catalog.tables()) {
    for (const auto& [partition_id, partition] : table->partitions) {
      for (int32_t i = 0; i < std::ssize(partition->buckets); ++i)
        buckets.push_back({table_id, partition_id, BucketId(i)});
    }
  }
  return buckets;
}

}  // namespace

Upkeep::Upkeep(Parts parts) : parts_(parts), changed_(parts.runtime.loop) {}

void Upkeep::Start() {
  parts_.runtime.loop.Post([this] {
    const UpkeepIntervals& every = parts_.intervals;
    Spawn(Repeat(&Upkeep::Checkpoint, std::min(every.checkpoint, every.bucket_idle), /*at_once=*/false));
    Spawn(Repeat(&Upkeep::Expire, every.retention, /*at_once=*/false));
    Spawn(Repeat(&Upkeep::MaintainPartitions, every.partitions, /*at_once=*/true));
    Spawn(Repeat(&Upkeep::ExpireRecords, every.producers, /*at_once=*/false));
    Spawn(Repeat(&Upkeep::MeasureDisk, every.disk, /*at_once=*/false));
    Spawn(Repeat(&Upkeep::Scrub, every.scrub, /*at_once=*/false));
    Spawn(FollowCatalog());
  });
}

void Upkeep::CatalogChanged() {
  parts_.runtime.loop.Post([this] {
    catalog_changed_ = true;
    changed_.NotifyAll();
  });
}

Task<> Upkeep::Stop() {
  stopping_ = true;
  co_await ResumeOn(parts_.runtime.loop);
  changed_.NotifyAll();
  while (running_ > 0) co_await changed_.Wait();
}

Task<> Upkeep::Run(Chore chore) {
  const Status done = co_await (this->*chore)();
  if (!done.ok() && !stopping_) LogError("{}", done.error().message());
  co_await Enter(parts_.runtime.loop);
}

Task<> Upkeep::Repeat(Chore chore, Milliseconds interval, bool at_once) {
  ++running_;
  for (bool due = at_once; !stopping_; due = false) {
    const auto timer = parts_.runtime.loop.PostAfter(interval, [&] {
      due = true;
      changed_.NotifyAll();
    });
    while (!due && !stopping_) co_await changed_.Wait();
    if (!stopping_) co_await Run(chore);
  }
  --running_;
  changed_.NotifyAll();
}

Task<> Upkeep::FollowCatalog() {
  ++running_;
  while (!stopping_) {
    if (std::exchange(catalog_changed_, false)) {
      co_await Run(&Upkeep::ClearDropped);
      co_await Run(&Upkeep::ClearMoved);
    } else {
      co_await changed_.Wait();
    }
  }
  --running_;
  changed_.NotifyAll();
}

// ---- The chores

Task<Status> Upkeep::Checkpoint() {
  for (Shard& shard : parts_.shards.all()) {
    co_await Enter(shard.loop);
    shard.cursors.ExpireIdle();
    co_await shard.tablets.Checkpoint(parts_.intervals.bucket_idle);
  }
  co_return Status();
}

Task<Status> Upkeep::Expire() {
  for (const TableBucket& id : BucketsOf(*parts_.coordinator.catalog())) {
    if (stopping_) break;
    Shard& owner = parts_.shards.OwnerOf(id);
    co_await ResumeOn(owner.loop);
    const Result<Assignment> assignment = parts_.shards.cluster().Find(id);
    if (!assignment.ok() || !Contains(assignment->placement->replicas, parts_.coordinator.self())) continue;
    const Status expired = co_await owner.tablets.Expire(assignment->spec);
    if (!expired.ok() && !NeedsMetadataRefresh(expired.error().code())) {
      LogWarning("cannot apply the TTL of {}: {}", id, expired.error().message());
    }
  }
  co_return Status();
}

Task<Status> Upkeep::MaintainPartitions() {
  return parts_.runtime.Blocking([this] { return parts_.coordinator.MaintainPartitions(); });
}

Task<Status> Upkeep::ExpireRecords() {
  return parts_.runtime.Blocking([this]() -> Status {
    if (parts_.coordinator.catalog()->coordinator() != parts_.coordinator.self()) return {};
    const WallTime now = parts_.runtime.clock.Now();
    WEIR_RETURN_IF_ERROR(LeasedSnapshots::Read(parts_.meta, now));
    return DeleteExpiredProducers(parts_.meta, now);
  });
}

Task<Status> Upkeep::MeasureDisk() {
  return parts_.runtime.Blocking([this] { return parts_.disk.Measure(); });
}

Task<Status> Upkeep::Scrub() {
  return parts_.runtime.Blocking([this]() -> Status {
    size_t read_bytes = 0;
    const auto pace = [&](size_t size_bytes) {
      for (read_bytes += size_bytes; read_bytes >= kScrubStepBytes && !stopping_; read_bytes -= kScrubStepBytes) {
        std::this_thread::sleep_for(kScrubPause);
      }
      return !stopping_;
    };
    WEIR_ASSIGN_OR_RETURN(const auto buckets, parts_.folder.ListBuckets());
    for (const TableBucket& id : buckets) {
      if (stopping_) break;
      const auto faults = ScrubLog(parts_.runtime.files, BucketFolder(parts_.folder.tables(), id), pace);
      for (const Error& fault : faults) LogError("scrub: {}", fault.message());
      Shard& owner = parts_.shards.OwnerOf(id);
      if (!faults.empty()) owner.loop.Post([&owner, id] { owner.replicator.Suspect(id); });
    }
    return {};
  });
}

Task<Status> Upkeep::ClearDropped() {
  const std::shared_ptr<const Catalog> catalog = parts_.coordinator.catalog();
  const auto dropped = [&catalog](const TableBucket& id) { return catalog->WasDropped(id.table, id.partition); };
  for (Shard& shard : parts_.shards.all()) {
    co_await Enter(shard.loop);
    co_await shard.tablets.Forget(dropped);
    ForgetTraffic([&catalog](TableId table) { return catalog->WasDropped(table, std::nullopt); });
  }
  co_return co_await parts_.runtime.Blocking([&] { return parts_.folder.RemoveDropped(*catalog); });
}

Task<Status> Upkeep::ClearMoved() {
  if (parts_.coordinator.catalog()->members().size() == 1) co_return Status();
  const auto list = [this] { return parts_.folder.ListBuckets(); };
  WEIR_CO_ASSIGN_OR_RETURN(const std::vector<TableBucket> buckets, co_await parts_.runtime.Blocking(list));
  for (const TableBucket& id : buckets) {
    const Result<Assignment> assignment = parts_.shards.cluster().Find(id);
    if (!assignment.ok() || Contains(assignment->placement->replicas, parts_.coordinator.self())) continue;
    Shard& owner = parts_.shards.OwnerOf(id);
    co_await Enter(owner.loop);
    WEIR_CO_RETURN_IF_ERROR(co_await owner.replicator.Release(id));
  }
  co_return Status();
}

}  // namespace weir
