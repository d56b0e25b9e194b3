#include "weir/coordinator/rebalance.h"

#include "weir/coordinator/cluster_settings.h"
#include "weir/coordinator/failover.h"

namespace weir {
namespace {

using enum RebalanceStatus;

const Rebalance* Running(const Catalog& catalog) {
  const Rebalance* rebalance = catalog.rebalance();
  return rebalance != nullptr && rebalance->status == kRunning ? rebalance : nullptr;
}

const Move* FindRunningMove(const Catalog& catalog, const TableBucket& id) {
  const Rebalance* rebalance = Running(catalog);
  if (rebalance == nullptr) return nullptr;
  const auto move = rebalance->moves.find(id);
  return move == rebalance->moves.end() ? nullptr : &move->second;
}

const BucketPlacement* FindBucket(const Catalog& catalog, const TableBucket& id) {
  const TableEntry* table = catalog.FindTable(id.table);
  const PartitionEntry* partition = table == nullptr ? nullptr : table->FindPartition(id.partition);
  return partition == nullptr ? nullptr : &partition->buckets[id.bucket.value];
}

Nodes Except(Nodes nodes, const Nodes& unwanted) {
  std::erase_if(nodes, [&](NodeId node) { return Contains(unwanted, node); });
  return nodes;
}

bool IsInSync(const Catalog& catalog, const BucketPlacement& bucket, NodeId node) {
  return IsAlive(catalog, node) && Contains(bucket.isr, node);
}

bool IsFitToLead(const Catalog& catalog, const BucketPlacement& bucket, NodeId node) {
  return IsInSync(catalog, bucket, node) && !catalog.FindMember(node)->tag;
}

// Whether the node has been forgotten, or tagged as leaving, since the plan was made.
bool HasLeft(const Catalog& catalog, NodeId node) {
  return !catalog.members().contains(node) || catalog.FindMember(node)->tag == ServerTag::kPermanentOffline;
}

// ---- One bucket

// Ends a move with `kept` as the replicas. Some of them are in the ISR.
void Settle(const Catalog& catalog, Nodes kept, BucketPlacement& bucket) {
  std::erase_if(bucket.isr, [&](NodeId node) { return !Contains(kept, node); });
  WEIR_CHECK(!bucket.isr.empty());
  bucket.replicas = std::move(kept);
  bucket.target.clear();
  bucket.adding.clear();
  // A sole replica keeps its epoch through a crash that loses its last batches, so that must be an epoch of which no
  // other node still has any.
  if (bucket.leader && (!Contains(bucket.replicas, *bucket.leader) || bucket.replicas.size() == 1)) {
    Elect(catalog, bucket);
  }
}

void FinishIfInSync(const Catalog& catalog, const Move& move, BucketPlacement& bucket) {
  if (!std::ranges::all_of(move.to, [&](NodeId node) { return IsInSync(catalog, bucket, node); })) return;
  Settle(catalog, move.to, bucket);
  const NodeId preferred = move.to.front();
  if (bucket.leader != preferred && IsFitToLead(catalog, bucket, preferred)) Appoint(bucket, preferred);
}

bool CanBeginCopying(const Catalog& catalog, const BucketPlacement& bucket, const Move& move) {
  return bucket.leader && IsInSync(catalog, bucket, *bucket.leader) &&
         std::ranges::all_of(move.to, [&](NodeId node) { return IsAlive(catalog, node); });
}

void BeginCopying(const Move& move, BucketPlacement& bucket) {
  bucket.target = move.to;
  bucket.adding = Except(move.to, bucket.replicas);
  bucket.replicas.insert(bucket.replicas.end(), bucket.adding.begin(), bucket.adding.end());
}

// Goes back to the old replicas. A new one that the ISR cannot spare stays, in the place of one that is not in sync.
void TakeBack(const CatalogEdit& edit, BucketPlacement& bucket) {
  if (bucket.isr.empty()) return;  // Any replica may be the one with the most.
  const Catalog& catalog = edit.catalog();
  Nodes needed = bucket.isr;
  std::ranges::stable_sort(
      needed, {}, [&](NodeId node) { return std::pair(!IsAlive(catalog, node), Contains(bucket.adding, node)); });
  needed.resize(std::min<size_t>(needed.size(), MinInSync(catalog, edit.options(), bucket)));

  Nodes kept = Except(bucket.replicas, bucket.adding);
  for (const NodeId node : Except(needed, kept)) {
    const auto worth = [&](NodeId old) { return std::pair(Contains(needed, old), IsAlive(catalog, old)); };
    *std::ranges::min_element(kept, {}, worth) = node;
  }
  Settle(catalog, std::move(kept), bucket);
}

void TakeBackIfCancelled(CatalogEdit& edit, const TableInfo& /*table*/, const TableBucket& id,
                         BucketPlacement& bucket) {
  if (!bucket.target.empty() && FindRunningMove(edit.catalog(), id) == nullptr) TakeBack(edit, bucket);
}

// ---- The whole

Status Plan(CatalogEdit& edit, int64_t id, const RebalanceGoals& goals) {
  WEIR_ASSIGN_OR_RETURN(Moves moves, PlanRebalance(edit.catalog(), goals));
  edit.PutRebalance({id, moves.empty() ? kCompleted : kRunning, goals, std::move(moves)});
  return {};
}

void End(CatalogEdit& edit, Rebalance rebalance, RebalanceStatus status) {
  rebalance.status = status;
  edit.PutRebalance(rebalance);
}

void EndIfThrough(CatalogEdit& edit, const Rebalance& rebalance) {
  bool failed = false;
  for (const auto& [id, move] : rebalance.moves) {
    const RebalanceStatus status = StatusOfMove(edit.catalog(), id, move);
    if (status == kNotStarted || status == kRunning) return;
    failed |= status == kFailed;
  }
  if (!failed && rebalance.moves.size() < kMostMovesInPlan) return End(edit, rebalance, kCompleted);
  if (failed || !Plan(edit, rebalance.id, rebalance.goals).ok()) End(edit, rebalance, kFailed);
}

}  // namespace

Result<int64_t> StartRebalance(CatalogEdit& edit, const RebalanceGoals& goals) {
  const Rebalance* last = edit.catalog().rebalance();
  if (Running(edit.catalog()) != nullptr) {
    return Error(ErrorCode::kRebalanceFailure, "rebalance {} is still running: wait for it, or cancel it", last->id);
  }
  const int64_t id = last == nullptr ? 1 : last->id + 1;
  WEIR_RETURN_IF_ERROR(Plan(edit, id, goals));
  return id;
}

Status CancelRebalance(CatalogEdit& edit) {
  const Rebalance* rebalance = Running(edit.catalog());
  if (rebalance == nullptr) return {};
  End(edit, *rebalance, kCancelled);
  edit.Then([](CatalogEdit& next) { return EditBuckets(next, TakeBackIfCancelled); });
  return {};
}

Status AdvanceRebalance(CatalogEdit& edit) {
  const Catalog& catalog = edit.catalog();
  if (catalog.rebalance() == nullptr) return {};
  int32_t copying = 0;
  catalog.VisitBuckets([&](const TableInfo&, const TableBucket&, const BucketPlacement& bucket) {
    copying += bucket.target.empty() ? 0 : 1;
  });
  const Rebalance* rebalance = Running(catalog);
  if (rebalance == nullptr && copying == 0) return {};

  const int32_t most_copying = catalog.settings().moves_at_once.value_or(edit.options().moves_at_once);
  const auto advance = [&](CatalogEdit& step, const TableInfo& table, const TableBucket& id, BucketPlacement& bucket) {
    const Move* move = FindRunningMove(catalog, id);
    if (move == nullptr) return TakeBackIfCancelled(step, table, id, bucket);
    const RebalanceStatus status = StatusOfMove(catalog, id, *move);
    if (status != kNotStarted && status != kRunning) return;
    if (Except(move->to, bucket.replicas).empty()) return FinishIfInSync(catalog, *move, bucket);
    if (copying >= most_copying || !CanBeginCopying(catalog, bucket, *move)) return;
    ++copying;
    BeginCopying(*move, bucket);
  };
  WEIR_RETURN_IF_ERROR(EditBuckets(edit, advance));
  edit.Then({});  // `advance` is good for this step alone.
  if (rebalance != nullptr && !edit.has_writes()) EndIfThrough(edit, *rebalance);
  return {};
}

RebalanceStatus StatusOfMove(const Catalog& catalog, const TableBucket& id, const Move& move) {
  const RebalanceStatus whole = catalog.rebalance()->status;
  const BucketPlacement* bucket = FindBucket(catalog, id);
  if (bucket == nullptr) return kCompleted;  // It was dropped.
  if (bucket->target.empty() && bucket->replicas == move.to) {
    const bool is_to_hand_over = bucket->leader != move.to.front() && IsFitToLead(catalog, *bucket, move.to.front());
    return whole == kRunning && is_to_hand_over ? kNotStarted : kCompleted;
  }
  if (whole != kRunning) return whole;
  if (!bucket->target.empty()) return kRunning;
  const auto has_left = [&](NodeId node) { return HasLeft(catalog, node); };
  return std::ranges::any_of(Except(move.to, bucket->replicas), has_left) ? kFailed : kNotStarted;
}

}  // namespace weir
