#include "weir/server/lake_chores.h"

#include <set>

#include "weir/base/logging.h"
#include "weir/client/admin.h"
#include "weir/coordinator/coordinator.h"
#include "weir/coordinator/partitions.h"
#include "weir/server/config.h"
#include "weir/server/lake_service.h"

namespace weir {
namespace {

// Also the time that writes have to land, between the sealing of a partition and the last look at its log.
constexpr Milliseconds kSoon = std::chrono::seconds(1);

}  // namespace

void LakeChores::CatalogChanged() {
  const std::scoped_lock lock(mutex_);
  catalog_changed_ = true;
  changed_.notify_all();
}

void LakeChores::Run(const std::stop_token& stop) {
  const Coordinator& coordinator = lake_.coordinator();
  while (!stop.stop_requested()) {
    bool has_more = LeaveMarkers();
    const std::shared_ptr<const Catalog> catalog = coordinator.catalog();
    const auto note = [&stop](const Status& done) {
      if (!done.ok() && !stop.stop_requested()) LogWarning("{}", done.error().message());
    };
    if (catalog->coordinator() == coordinator.self()) {
      for (const auto& [id, table] : catalog->tables()) {
        if (!table->info->options.lake_enabled || stop.stop_requested()) continue;
        const Result<bool> more = ExpirePartitions(*table);
        note(more.ok() ? Status() : more.error().In("cannot expire the partitions of {}", table->info->path));
        has_more = has_more || (more.ok() && *more);
      }
      note(ForgetDropped());
    }
    const Milliseconds interval = lake_.parts().config.intervals.partitions;
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, stop, kSoon, [] { return false; });
    if (!has_more) changed_.wait_for(lock, stop, interval - kSoon, [this] { return catalog_changed_; });
    catalog_changed_ = false;
  }
}

bool LakeChores::LeaveMarkers() {
  if (!lake_.parts().config.in_cluster()) return false;
  bool has_failed = false;
  for (const LakeFormat format : kLakeFormats) {
    has_failed |= lake_.CatalogOf(format).ok() && !lake_.CheckShared(format).ok();
  }
  return has_failed;
}

// A partition that is all in the lake is sealed, and dropped if that is still so the next time.
Result<bool> LakeChores::ExpirePartitions(const TableEntry& table) {
  const TableInfo& info = *table.info;
  WEIR_ASSIGN_OR_RETURN(const auto expired, ListExpiredPartitions(table, lake_.parts().clock.Now()));
  if (expired.empty()) return false;
  WEIR_ASSIGN_OR_RETURN(const client::Connection connection, connect_());
  WEIR_ASSIGN_OR_RETURN(const client::BucketOffsets ends,
                        client::Admin(connection).ListOffsets(info.path, client::LogPosition::Latest()));
  const lake::Registry::Entry ledger = lake_.registry().Find(info.id);
  bool has_sealed = false;
  for (const PartitionEntry* partition : expired) {
    bool is_tiered = true;
    for (int32_t bucket = 0; bucket < std::ssize(partition->buckets); ++bucket) {
      const auto end = ends.find({info.id, partition->id, BucketId(bucket)});
      is_tiered = is_tiered && end != ends.end() && end->second == ledger->EndOf(end->first);
    }
    if (!is_tiered) continue;
    has_sealed = has_sealed || !partition->sealed;
    WEIR_RETURN_IF_ERROR(
        lake_.coordinator().Change(partition->sealed ? DropSealedPartition : SealPartition, info.id, partition->id));
  }
  return has_sealed;
}

Status LakeChores::ForgetDropped() {
  const std::shared_ptr<const Catalog> catalog = lake_.coordinator().catalog();
  for (const TableId table : lake_.registry().Tables()) {
    if (!catalog->WasDropped(table, std::nullopt)) continue;
    if (lake_.job_desk().ok()) WEIR_RETURN_IF_ERROR(lake_.offset_files().RemoveTable(table));
    WEIR_RETURN_IF_ERROR(lake_.registry().Remove(table));
  }
  return {};
}

}  // namespace weir
