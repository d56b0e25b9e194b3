// replication/replicator.h: gives each bucket of one loop the role that the catalogue has for it, and is the way to its
// tablet for clients and for other nodes.
//
// Used only on its loop. Stop() must end before it is destroyed.
#pragma once

#include <map>

#include "weir/replication/follower.h"
#include "weir/replication/leadership.h"

namespace weir {

class Replicator {
 public:
  Replicator(TabletHost& host, ClusterView& cluster, Peers& peers, ReplicationOptions options)
      : context_(host, cluster, peers, options) {}

  Loop& loop() const { return context_.loop(); }
  const ClusterView& cluster() const { return context_.cluster; }

  // ---- For clients. `assignment` was found with no suspension since. These fail unless this node leads the bucket.

  Task<Result<TabletHost::Lease>> Admit(const Assignment& assignment, Need need);
  // For a reader of the log, who may then use the host: what is below any high watermark is final.
  Status AdmitReader(const Assignment& assignment);

  // ---- For other nodes

  Task<Result<wire::CopyResponse>> OnCopy(wire::CopyRequest request);
  Task<Result<wire::Standing>> OnStanding(TableBucket id);
  Task<Result<Payload>> OnRead(TableBucket id, Offset offset);

  // ---- Upkeep

  // Follows a change of the catalogue. `owns` picks the buckets of this loop.
  void Reconcile(const std::function<bool(const TableBucket&)>& owns);
  // Removes the files of a bucket, if this node is not one of its replicas.
  Task<Status> Release(TableBucket id);
  // Has the bucket checked for damage, and mended from its other replicas.
  void Suspect(const TableBucket& id) { RolesOf(id).copy->Suspect(); }
  // Of each follower of each bucket that this node has begun to lead. It opens none.
  std::vector<FollowerLag> Lags() const;
  // Ends every leadership. What is in flight to other nodes must end too, before this does.
  Task<> Stop();

 private:
  struct Roles {
    std::shared_ptr<LocalCopy> copy;
    std::shared_ptr<Follower> follower;
    std::shared_ptr<Leadership> leadership;
    std::shared_ptr<const BucketPlacement> placement;  // The last that was acted on.
    std::shared_ptr<const TableInfo> table;
    int32_t surveyed_epoch = -1;

    void EndLeadership(const Error& reason);
  };

  Roles& RolesOf(const TableBucket& id);
  void Assume(Roles& roles, const Assignment& assignment);
  Result<std::shared_ptr<Leadership>> LeadershipOf(const Assignment& assignment);

  ReplicationContext context_;
  std::map<TableBucket, Roles> buckets_;
};

// Decodes another node's call, has it answered by the replicator that `owner_of` gives, and ends on that one's loop.
Task<Result<Payload>> AnswerPeer(ApiKey key, SharedBytes body, std::function<Replicator&(const TableBucket&)> owner_of);

}  // namespace weir
