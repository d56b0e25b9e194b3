// coordinator/failover.h: the rules that change who leads a bucket and who is in its ISR.
#pragma once

#include <functional>
#include <set>

#include "weir/coordinator/catalog_edit.h"

namespace weir {

inline bool IsAlive(const Catalog& catalog, NodeId node) { return catalog.nodes().contains(node); }

// How many replicas must hold a write for it to be committed.
int32_t MinInSync(const Catalog& catalog, const CoordinatorOptions& options, const BucketPlacement& bucket);

// Makes `node` the leader, under a new epoch.
void Appoint(BucketPlacement& bucket, NodeId node);
// Takes the leadership from whoever has it, and gives it to the best live member of the ISR, if there is one.
void Elect(const Catalog& catalog, BucketPlacement& bucket);

// Changes a copy of a placement, or leaves it. It must leave alone what it has already changed.
using BucketRule =
    std::function<void(CatalogEdit& edit, const TableInfo& table, const TableBucket& id, BucketPlacement& bucket)>;
// Runs `rule` on every bucket, in as many steps as that takes, raising the epoch of each that changes; and then
// `after`.
Status EditBuckets(CatalogEdit& edit, const BucketRule& rule, const CatalogEdit::Rule& after = {});

// Replaces dead leaders, takes dead nodes out of each ISR down to its minimum, and gives back to the `steady` nodes the
// buckets that they should lead.
Status MendBuckets(CatalogEdit& edit, const std::set<NodeId>& steady);
Status DecideProposals(CatalogEdit& edit, const std::vector<Proposal>& proposals);

}  // namespace weir
