#include "weir/replication/replicator.h"

#include "weir/log/surgery.h"
#include "weir/replication/repair.h"
#include "weir/replication/survey.h"

namespace weir {
namespace {

Error Stopping() { return Error(ErrorCode::kNotLeaderOrFollower, "the server is stopping"); }

// Ends on the owner's loop.
Task<Result<Replicator*>> Reach(const wire::PeerAddress& address,
                                const std::function<Replicator&(const TableBucket&)>& owner_of) {
  Replicator& owner = owner_of(address.bucket());
  if (ClusterId(address.cluster) != owner.cluster().cluster() || NodeId(address.node) != owner.cluster().self()) {
    co_return Error(ErrorCode::kUnknownTableOrBucket, "this is not node {} of the caller's cluster", address.node);
  }
  co_await Enter(owner.loop());
  WEIR_CO_ASSIGN_OR_RETURN(const Assignment assignment, owner.cluster().Find(address.bucket()));
  if (Contains(assignment.placement->replicas, owner.cluster().self())) co_return &owner;
  co_return Error(ErrorCode::kUnknownTableOrBucket, "node {} is no replica of {}", address.node, address.bucket());
}

}  // namespace

void Replicator::Roles::EndLeadership(const Error& reason) {
  if (leadership) std::exchange(leadership, nullptr)->End(reason);
}

Replicator::Roles& Replicator::RolesOf(const TableBucket& id) {
  Roles& roles = buckets_[id];
  if (!roles.copy) roles.copy = std::make_shared<LocalCopy>(context_, id);
  return roles;
}

void Replicator::Assume(Roles& roles, const Assignment& assignment) {
  roles.placement = assignment.placement;
  roles.table = assignment.spec.table;
  const BucketPlacement& placement = *assignment.placement;
  LocalCopy& copy = *roles.copy;
  std::ignore = copy.CheckFitToServe(assignment);

  const bool appointed = placement.leader == context_.cluster.self() && placement.leader_epoch >= copy.highest_epoch;
  const bool leads = appointed && !placement.isr.empty();
  if (roles.leadership && (!leads || roles.leadership->epoch() != placement.leader_epoch)) {
    roles.EndLeadership(NotLeader(copy.id));
  }
  if (leads) {
    copy.highest_epoch = placement.leader_epoch;
    if (!roles.leadership) roles.leadership = std::make_shared<Leadership>(roles.copy, assignment);
    roles.leadership->Update(assignment);
  } else if (appointed && std::exchange(roles.surveyed_epoch, placement.bucket_epoch) != placement.bucket_epoch) {
    context_.Launch(Survey(roles.copy, placement.bucket_epoch));
  }
}

// ---- For clients

Result<std::shared_ptr<Leadership>> Replicator::LeadershipOf(const Assignment& assignment) {
  if (context_.stopping()) return Stopping();
  if (assignment.placement->leader != context_.cluster.self()) return NotLeader(assignment.spec.id);
  Roles& roles = RolesOf(assignment.spec.id);
  if (roles.placement != assignment.placement || roles.table != assignment.spec.table) Assume(roles, assignment);
  if (!roles.leadership) return NotLeader(assignment.spec.id);
  return roles.leadership;
}

Task<Result<TabletHost::Lease>> Replicator::Admit(const Assignment& assignment, Need need) {
  WEIR_CO_ASSIGN_OR_RETURN(const std::shared_ptr<Leadership> leadership, LeadershipOf(assignment));
  co_return co_await leadership->Admit(need);
}

Status Replicator::AdmitReader(const Assignment& assignment) {
  WEIR_ASSIGN_OR_RETURN(const std::shared_ptr<Leadership> leadership, LeadershipOf(assignment));
  return leadership->AdmitReader();
}

// ---- For other nodes

Task<Result<wire::CopyResponse>> Replicator::OnCopy(wire::CopyRequest request) {
  if (context_.stopping()) co_return Stopping();
  const TableBucket id = request.to.bucket();
  WEIR_CO_ASSIGN_OR_RETURN(const Assignment assignment, context_.cluster.Find(id));
  const BucketPlacement& placement = *assignment.placement;
  Roles& roles = RolesOf(id);
  const LeaderEpoch epoch(request.leader_epoch);
  const LeaderEpoch known = std::max(roles.copy->highest_epoch, placement.leader_epoch);
  if (epoch < known || (epoch == placement.leader_epoch && placement.leader == context_.cluster.self())) {
    co_return Error(ErrorCode::kFencedLeaderEpoch, "{} has gone on to leader epoch {}", id, known);
  }
  roles.copy->highest_epoch = epoch;
  roles.copy->followed_at = context_.Now();
  if (roles.leadership) roles.EndLeadership(NotLeader(id));

  if (!roles.follower) roles.follower = std::make_shared<Follower>(roles.copy);
  const std::shared_ptr<Follower> follower = roles.follower;
  co_return co_await follower->Answer(std::move(request));
}

Task<Result<wire::Standing>> Replicator::OnStanding(TableBucket id) {
  const std::shared_ptr<LocalCopy> copy = RolesOf(id).copy;
  co_return co_await StandingOf(*copy);
}

Task<Result<Payload>> Replicator::OnRead(TableBucket id, Offset offset) {
  const std::shared_ptr<LocalCopy> copy = RolesOf(id).copy;
  co_return co_await ReadBatch(*copy, offset);
}

Task<Result<Payload>> AnswerPeer(ApiKey key, SharedBytes body,
                                 std::function<Replicator&(const TableBucket&)> owner_of) {
  if (key == ApiKey::kPeerCopy) {
    WEIR_CO_ASSIGN_OR_RETURN(auto request, wire::Decode<wire::CopyRequest>(body));
    WEIR_CO_ASSIGN_OR_RETURN(Replicator* const owner, co_await Reach(request.to, owner_of));
    WEIR_CO_ASSIGN_OR_RETURN(const wire::CopyResponse response, co_await owner->OnCopy(std::move(request)));
    co_return Encode(response);
  }
  if (key == ApiKey::kPeerStanding) {
    WEIR_CO_ASSIGN_OR_RETURN(const auto address, wire::Decode<wire::PeerAddress>(body));
    WEIR_CO_ASSIGN_OR_RETURN(Replicator* const owner, co_await Reach(address, owner_of));
    WEIR_CO_ASSIGN_OR_RETURN(const wire::Standing standing, co_await owner->OnStanding(address.bucket()));
    co_return Encode(standing);
  }
  WEIR_CHECK(key == ApiKey::kPeerRead);
  WEIR_CO_ASSIGN_OR_RETURN(const auto request, wire::Decode<wire::ReadRequest>(body));
  WEIR_CO_ASSIGN_OR_RETURN(Replicator* const owner, co_await Reach(request.to, owner_of));
  co_return co_await owner->OnRead(request.to.bucket(), Offset(request.offset));
}

// ---- Upkeep

void Replicator::Reconcile(const std::function<bool(const TableBucket&)>& owns) {
  if (context_.stopping()) return;
  for (const TableBucket& id : context_.cluster.Unsettled()) {
    if (owns(id)) RolesOf(id);
  }
  for (auto entry = buckets_.begin(); entry != buckets_.end();) {
    const Result<Assignment> assignment = context_.cluster.Find(entry->first);
    if (assignment.ok()) {
      Assume((entry++)->second, *assignment);
    } else {
      entry->second.EndLeadership(assignment.error());
      entry = buckets_.erase(entry);
    }
  }
}

Task<Status> Replicator::Release(TableBucket id) {
  const std::shared_ptr<LocalCopy> copy = RolesOf(id).copy;
  const Turn turn = co_await copy->turns.Take();
  const Result<Assignment> assignment = context_.cluster.Find(id);
  if (!assignment.ok() || Contains(assignment->placement->replicas, context_.cluster.self())) co_return Status();
  RolesOf(id).EndLeadership(NotLeader(id));
  const auto discard = [this](const std::string& folder) { return DiscardLog(context_.host.runtime().files, folder); };
  co_return co_await context_.host.Rework(assignment->spec, discard);
}

std::vector<FollowerLag> Replicator::Lags() const {
  const MonotonicTime now = context_.Now();
  std::vector<FollowerLag> lags;
  for (const auto& [id, roles] : buckets_) {
    if (!roles.leadership) continue;
    const LeaderState& state = roles.leadership->state();
    for (const FollowerState& follower : state.followers()) lags.push_back(state.LagOf(follower, now));
  }
  return lags;
}

Task<> Replicator::Stop() {
  for (auto& [id, roles] : buckets_) roles.EndLeadership(Stopping());
  return context_.Stop();
}

}  // namespace weir
