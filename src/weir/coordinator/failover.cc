#include "weir/coordinator/failover.h"

#include "weir/coordinator/cluster_settings.h"

namespace weir {
namespace {

// Whether it is alive, and no operator has said that it is going away.
bool IsWilling(const Catalog& catalog, NodeId node) {
  const Member* member = catalog.FindMember(node);
  return IsAlive(catalog, node) && member != nullptr && !member->tag;
}

bool MayLead(const BucketPlacement& bucket, NodeId node) { return bucket.isr.empty() || Contains(bucket.isr, node); }

void Mend(const Catalog& catalog, int32_t min_in_sync, const std::set<NodeId>& steady, BucketPlacement& bucket) {
  if (!bucket.leader || !IsAlive(catalog, *bucket.leader)) Elect(catalog, bucket);
  // With no leader nothing is committed, and whichever member returns first can lead.
  if (!bucket.leader || bucket.isr.empty()) return;

  for (const NodeId node : bucket.replicas) {
    if (!IsAlive(catalog, node) && std::ssize(bucket.isr) > min_in_sync) std::erase(bucket.isr, node);
  }
  const NodeId preferred = bucket.replicas.front();
  const bool fit = steady.contains(preferred) && IsWilling(catalog, preferred) && Contains(bucket.isr, preferred);
  if (fit && bucket.leader != preferred && bucket.target.empty()) Appoint(bucket, preferred);
}

void Grant(const Catalog& catalog, int32_t min_in_sync, const Proposal& proposal, BucketPlacement& bucket) {
  const NodeId node = proposal.node;
  const bool unchanged = Contains(bucket.replicas, node) && catalog.IncarnationOf(node) == proposal.incarnation;
  switch (proposal.kind) {
    case Proposal::Kind::kAdmit:
      if (unchanged && !bucket.isr.empty() && !Contains(bucket.isr, node)) bucket.isr.push_back(node);
      return;
    case Proposal::Kind::kDrop:
      if (std::ssize(bucket.isr) > min_in_sync && bucket.leader != node) std::erase(bucket.isr, node);
      return;
    case Proposal::Kind::kCrown:
      if (!unchanged || !bucket.isr.empty()) return;
      bucket.isr = {node};
      return Appoint(bucket, node);
    case Proposal::Kind::kResign:
      if (bucket.isr.size() < 2) return;  // A faulty copy is better than none.
      [[fallthrough]];
    case Proposal::Kind::kForfeit:
      std::erase(bucket.isr, node);
      if (bucket.leader == node) Elect(catalog, bucket);
      return;
  }
}

void CheckSound(const BucketPlacement& before, const BucketPlacement& after) {
  WEIR_CHECK(std::ranges::all_of(after.isr, [&](NodeId node) { return Contains(after.replicas, node); }));
  WEIR_CHECK(!after.leader || (Contains(after.replicas, *after.leader) && MayLead(after, *after.leader)));
  WEIR_CHECK(!after.leader || after.leader == before.leader || after.leader_epoch > before.leader_epoch);
}

// Nothing if the rule changes none of its buckets.
std::optional<PartitionEntry> EditPartition(CatalogEdit& edit, const BucketRule& rule, const TableInfo& table,
                                            const PartitionEntry& partition) {
  std::optional<PartitionEntry> edited;
  BucketPlacement bucket;
  for (int32_t i = 0; i < std::ssize(partition.buckets); ++i) {
    const BucketPlacement& before = partition.buckets[i];
    bucket = before;
    rule(edit, table, {table.id, partition.id, BucketId(i)}, bucket);
    if (bucket == before) continue;
    CheckSound(before, bucket);
    bucket.bucket_epoch = before.bucket_epoch + 1;
    if (!edited) edited = partition;
    edited->buckets[i] = bucket;
  }
  return edited;
}

}  // namespace

int32_t MinInSync(const Catalog& catalog, const CoordinatorOptions& options, const BucketPlacement& bucket) {
  const auto replicas = static_cast<int32_t>(bucket.replicas.size() - bucket.adding.size());
  const int32_t unless_altered = options.min_in_sync.value_or(replicas >= 3 ? 2 : 1);
  return std::min(replicas, catalog.settings().min_in_sync.value_or(unless_altered));
}

void Appoint(BucketPlacement& bucket, NodeId node) {
  bucket.leader = node;
  ++bucket.leader_epoch.value;
}

void Elect(const Catalog& catalog, BucketPlacement& bucket) {
  bucket.leader.reset();
  for (const auto is_fit : {IsWilling, IsAlive}) {
    for (const NodeId node : bucket.replicas) {
      if (is_fit(catalog, node) && MayLead(bucket, node)) return Appoint(bucket, node);
    }
  }
}

Status EditBuckets(CatalogEdit& edit, const BucketRule& rule, const CatalogEdit::Rule& after) {
  for (const auto& [table_id, table] : edit.catalog().tables()) {
    for (const auto& [partition_id, partition] : table->partitions) {
      if (edit.IsFull()) {
        edit.Then([rule, after](CatalogEdit& next) { return EditBuckets(next, rule, after); });
        return {};
      }
      if (const auto edited = EditPartition(edit, rule, *table->info, *partition)) edit.PutPartition(table_id, *edited);
    }
  }
  edit.Then(after);
  return {};
}

Status MendBuckets(CatalogEdit& edit, const std::set<NodeId>& steady) {
  const auto mend = [steady](CatalogEdit& step, const TableInfo&, const TableBucket&, BucketPlacement& bucket) {
    // The only replica of a bucket keeps it through its restarts: there is nobody to take over, or to differ from it.
    if (bucket.replicas.size() == 1 && bucket.leader) return;
    Mend(step.catalog(), MinInSync(step.catalog(), step.options(), bucket), steady, bucket);
  };
  return EditBuckets(edit, mend);
}

Status DecideProposals(CatalogEdit& edit, const std::vector<Proposal>& proposals) {
  // Of two that a bucket has for one epoch, the first is answered and that voids the other.
  std::map<std::pair<TableBucket, int32_t>, Proposal> open;
  for (const Proposal& proposal : proposals) open.try_emplace({proposal.bucket, proposal.bucket_epoch}, proposal);
  return EditBuckets(edit, [open = std::move(open)](CatalogEdit& step, const TableInfo&, const TableBucket& id,
                                                    BucketPlacement& bucket) {
    const auto found = open.find({id, bucket.bucket_epoch});
    if (found == open.end()) return;
    Grant(step.catalog(), MinInSync(step.catalog(), step.options(), bucket), found->second, bucket);
    ++bucket.bucket_epoch;
  });
}

}  // namespace weir
