// replication/cluster_view.h: the rest of the cluster, as replication sees it. A simulation replaces both parts.
#pragma once

#include <memory>

#include "weir/base/payload.h"
#include "weir/replication/placement.h"
#include "weir/rpc/api_key.h"
#include "weir/tablet/tablet_context.h"

namespace weir {

// One bucket, as the catalogue has it at one moment.
struct Assignment {
  TabletSpec spec;
  std::shared_ptr<const BucketPlacement> placement;
  int32_t bucket_count = 0;  // Of its partition.
  int32_t min_in_sync = 1;
  bool sealed = false;  // Its partition takes no writes.
};

// It may be out of date, but never goes back. Thread-safe, and nothing blocks.
class ClusterView {
 public:
  virtual ~ClusterView() = default;

  virtual ClusterId cluster() const = 0;
  virtual NodeId self() const = 0;
  virtual Incarnation incarnation() const = 0;
  // False while this node cannot reach the metadata store, and so may be missing news.
  virtual bool IsInTouch() const = 0;

  // Whoever holds it. kUnknownTableOrBucket if there is no such bucket.
  virtual Result<Assignment> Find(const TableBucket& id) const = 0;
  // The buckets that this node leads, and that have a replica outside the ISR.
  virtual std::vector<TableBucket> Unsettled() const = 0;
  // Nothing if the node is not alive.
  virtual std::optional<Incarnation> IncarnationOf(NodeId node) const = 0;
  // The most that this node may send in a second to replicas that are being added.
  virtual size_t move_bytes_per_second() const = 0;

  // It is pressed until it has been answered.
  virtual void Propose(const Proposal& proposal) = 0;
};

// Calls to other nodes, from one loop.
class Peers {
 public:
  virtual ~Peers() = default;
  // Always ends, on the same loop. After a failure the request may still arrive, at any later time.
  virtual Task<Result<SharedBytes>> Call(NodeId node, ApiKey key, Payload request) = 0;
};

}  // namespace weir
