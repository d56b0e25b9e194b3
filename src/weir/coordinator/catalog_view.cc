#include "weir/coordinator/catalog_view.h"

#include "weir/coordinator/cluster_settings.h"
#include "weir/coordinator/failover.h"

namespace weir {

Result<Assignment> CatalogView::Find(const TableBucket& id) const {
  const std::shared_ptr<const Catalog> current = catalog();
  // What the catalogue says of this node's id is then meant for another process.
  if (const Member* member = current->FindMember(self()); member == nullptr || member->incarnation != incarnation()) {
    return Error(ErrorCode::kNotLeaderOrFollower, "this process is no longer node {}", self());
  }
  const TableEntry* table = current->FindTable(id.table);
  const PartitionEntry* partition = table == nullptr ? nullptr : table->FindPartition(id.partition);
  if (partition == nullptr || id.bucket.value < 0 || id.bucket.value >= std::ssize(partition->buckets)) {
    return Error(ErrorCode::kUnknownTableOrBucket, "there is no {}", id);
  }
  const BucketPlacement& placement = partition->buckets[id.bucket.value];
  const bool alone = placement.replicas.size() == 1 && placement.leader == self();
  return Assignment{
      .spec = {id, table->info, partition->name, alone ? std::optional(placement.leader_epoch) : std::nullopt},
      .placement = {table->partitions.at(id.partition), &placement},
      .bucket_count = static_cast<int32_t>(partition->buckets.size()),
      .min_in_sync = MinInSync(*current, options(), placement),
      .sealed = partition->sealed,
  };
}

std::vector<TableBucket> CatalogView::Unsettled() const {
  const std::shared_ptr<const Catalog> current = catalog();
  std::vector<TableBucket> buckets;
  for (const auto& [table_id, table] : current->tables()) {
    for (const auto& [partition_id, partition] : table->partitions) {
      for (int32_t i = 0; i < std::ssize(partition->buckets); ++i) {
        const BucketPlacement& bucket = partition->buckets[i];
        if (bucket.leader != self() || bucket.isr.size() == bucket.replicas.size()) continue;
        buckets.push_back({table_id, partition_id, BucketId(i)});
      }
    }
  }
  return buckets;
}

size_t CatalogView::move_bytes_per_second() const {
  return catalog()->settings().move_bytes_per_second.value_or(options().move_bytes_per_second);
}

}  // namespace weir
