#include "weir/server/shards.h"

#include "weir/base/threads.h"
#include "weir/tiering/archive.h"

namespace weir {

Shard::Shard(EventLoop& own_loop, std::unique_ptr<WriteBudget> write_budget, TabletContext context,
             CatalogView& cluster, const ShardLimits& limits, ChannelSecurity as_node)
    : loop(own_loop),
      budget(std::move(write_budget)),
      tablets(std::move(context), limits.places, [this](const TableBucket& id) { cursors.Revoke(id); }),
      cursors(tablets, limits.scans),
      peers(own_loop, tablets.runtime().clock, cluster, std::move(as_node)),
      replicator(tablets, cluster, peers, limits.replication) {}

Task<> Shard::Stop() {
  co_await Enter(loop);
  peers.Stop();
  std::vector<Task<>> stopping;
  stopping.push_back(replicator.Stop());
  stopping.push_back(tablets.Stop());
  co_await WhenAll(std::move(stopping));
}

TableBucket BucketOf(int64_t table_id, const wire::BucketAddress& address) {
  return {TableId(table_id), std::optional<PartitionId>(address.partition_id), BucketId(address.bucket_id)};
}

size_t Shards::IndexOf(const TableBucket& id) const {
  // A sum, not a hash, so that a table's buckets are dealt out evenly.
  const uint64_t partition = id.partition.value_or(PartitionId()).value;
  return (static_cast<uint64_t>(id.table.value) + partition + static_cast<uint64_t>(id.bucket.value)) % shards_.size();
}

Offset Shards::StartOf(const TableBucket& id, const TabletSummary& local) const {
  return archive_ == nullptr ? local.start : archive_->StartOf(id, local.start);
}

void Shards::CatalogChanged() {
  for (Shard& shard : shards_) {
    if (shard.must_reconcile.exchange(true)) continue;
    shard.loop.Post([this, &shard] {
      shard.must_reconcile = false;
      shard.peers.DropDeparted();
      shard.replicator.Reconcile([&](const TableBucket& id) { return &OwnerOf(id) == &shard; });
    });
  }
}

Result<Assignment> Shards::Find(const TableBucket& id, std::optional<int32_t> routing_bucket_count) const {
  Result<Assignment> assignment = cluster_.Find(id);
  if (routing_bucket_count.value_or(0) <= 0) return assignment;
  if (assignment.ok() && assignment->bucket_count == routing_bucket_count) return assignment;
  // A client that counts too many buckets may have chosen one that is not there.
  const Result<Assignment> sibling = cluster_.Find({id.table, id.partition, {}});
  if (!sibling.ok() || sibling->bucket_count == routing_bucket_count) return assignment;
  return Error(ErrorCode::kInvalidBucketRouting, "{} is one of {}, but the request was routed among {}", id,
               sibling->bucket_count, *routing_bucket_count);
}

Result<TabletSpec> Shards::Resolve(const TableBucket& id, std::optional<int32_t> routing_bucket_count) {
  WEIR_ASSIGN_OR_RETURN(Assignment assignment, Find(id, routing_bucket_count));
  WEIR_RETURN_IF_ERROR(OwnerOf(id).replicator.AdmitReader(assignment));
  return std::move(assignment.spec);
}

Task<Result<TabletHost::Lease>> Shards::Open(int64_t table_id, const wire::BucketAddress& address, Need need) {
  const TableBucket id = BucketOf(table_id, address);
  Shard& owner = OwnerOf(id);
  co_await Enter(owner.loop);
  WEIR_CO_ASSIGN_OR_RETURN(const Assignment assignment, Find(id, address.routing_bucket_count));
  if (need == Need::kWrite && assignment.sealed) {
    co_return Error(ErrorCode::kPartitionNotExist, "the partition '{}' has expired", assignment.spec.partition_name);
  }
  co_return co_await owner.replicator.Admit(assignment, need);
}

Task<Result<TabletSummary>> Shards::Summarize(int64_t table_id, const wire::BucketAddress& address) {
  const TableBucket id = BucketOf(table_id, address);
  Shard& owner = OwnerOf(id);
  co_await Enter(owner.loop);
  WEIR_CO_ASSIGN_OR_RETURN(const Assignment assignment, Find(id, address.routing_bucket_count));
  TabletSummary summary;
  if (assignment.spec.sole_epoch) {  // What the only replica remembers of a closed bucket cannot be stale.
    WEIR_CO_ASSIGN_OR_RETURN(summary, co_await owner.tablets.Summarize(assignment.spec));
  } else {
    WEIR_CO_ASSIGN_OR_RETURN(const auto tablet, co_await owner.replicator.Admit(assignment, Need::kRead));
    summary = tablet->summary();
  }
  summary.start = StartOf(id, summary);
  if (!assignment.spec.table->has_primary_key()) summary.row_count = summary.high_watermark - summary.start;
  co_return summary;
}

}  // namespace weir
