// An Admin's calls about nodes and rebalances.
#include "proto/fluss.pb.h"
#include "weir/client/admin.h"
#include "weir/client/internal/cluster.h"
#include "weir/rpc/control_messages.h"

namespace weir::client {
namespace {

template <typename Enum>
Result<Enum> Decode(int32_t number, Enum last) {
  if (number >= 0 && number <= static_cast<int32_t>(last)) return static_cast<Enum>(number);
  return Error(ErrorCode::kUnsupportedVersion, "the server's answer has a status or a tag, {}, that is unknown",
               number);
}

pb::ServerTagRequest TagRequest(const std::vector<NodeId>& nodes, ServerTag tag) {
  pb::ServerTagRequest request;
  for (const NodeId node : nodes) request.add_node_ids(node.value);
  request.set_tag(static_cast<int32_t>(tag));
  return request;
}

pb::RackTagRequest TagRequest(const std::vector<std::string>& racks, ServerTag tag) {
  pb::RackTagRequest request;
  for (const std::string& rack : racks) request.add_racks(rack);
  request.set_tag(static_cast<int32_t>(tag));
  return request;
}

pb::RebalanceId IdRequest(const std::optional<std::string>& id) {
  pb::RebalanceId request;
  if (id) request.set_id(*id);
  return request;
}

Result<BucketMove> MoveOf(TableId table, const pb::RebalanceProgressResponse::Bucket& bucket) {
  const auto& plan = bucket.move();
  BucketMove move{.bucket = {.table = table, .bucket = BucketId(plan.bucket_id())}};
  if (plan.has_partition_id()) move.bucket.partition = PartitionId(plan.partition_id());
  for (const int32_t node : plan.old_replicas()) move.from.emplace_back(node);
  for (const int32_t node : plan.new_replicas()) move.to.emplace_back(node);
  WEIR_ASSIGN_OR_RETURN(move.status, Decode(bucket.status(), RebalanceStatus::kTimedOut));
  return move;
}

}  // namespace

// ---- Nodes

Result<ClusterHealth> Admin::Health() const {
  pb::ClusterHealthResponse response;
  WEIR_RETURN_IF_ERROR(cluster_->Ask(ApiKey::kGetClusterHealth, pb::Empty(), response));
  WEIR_ASSIGN_OR_RETURN(const HealthStatus status, Decode(response.status(), HealthStatus::kUnknown));
  return ClusterHealth{status, response.leaders(), response.active_leaders(), response.replicas(),
                       response.in_sync_replicas()};
}

Result<std::vector<MemberInfo>> Admin::ListMembers() const {
  pb::ListMembersResponse response;
  WEIR_RETURN_IF_ERROR(cluster_->Ask(ApiKey::kListMembers, pb::Empty(), response));
  std::vector<MemberInfo> members;
  for (const auto& listed : response.members()) {
    const auto& node = listed.node();
    MemberInfo member{.id = NodeId(node.id()),
                      .address = {node.host(), static_cast<uint16_t>(node.port())},
                      .alive = listed.alive(),
                      .is_coordinator = response.has_coordinator() && response.coordinator() == node.id(),
                      .replicas = listed.replicas(),
                      .leaders = listed.leaders()};
    if (node.has_rack()) member.rack = node.rack();
    if (listed.has_tag()) {
      WEIR_ASSIGN_OR_RETURN(member.tag, Decode(listed.tag(), ServerTag::kTemporaryOffline));
    }
    members.push_back(std::move(member));
  }
  return members;
}

Status Admin::ForgetMember(NodeId node) const {
  pb::ForgetMemberRequest request;
  request.set_node_id(node.value);
  return cluster_->Change(ApiKey::kForgetMember, request);
}

Result<std::vector<TieringInfo>> Admin::DescribeTiering() const {
  WEIR_ASSIGN_OR_RETURN(const std::vector<MemberInfo> members, ListMembers());
  std::vector<TieringInfo> nodes;
  for (const MemberInfo& member : members) {
    if (!member.alive) continue;
    WEIR_ASSIGN_OR_RETURN(const SharedBytes body,
                          cluster_->Run(cluster_->CallAt(member.address, ApiKey::kTieringStatus, {})));
    pb::TieringStatusResponse status;
    WEIR_RETURN_IF_ERROR(wire::DecodeProto(body.view, status));
    nodes.push_back({member.id, status.store(), status.rounds(), status.failed_rounds(), status.buckets_behind(),
                     status.offsets_behind(), status.failure()});
  }
  return nodes;
}

Result<std::vector<LakeInfo>> Admin::DescribeLake() const {
  pb::LakeStatusResponse response;
  WEIR_RETURN_IF_ERROR(cluster_->Ask(ApiKey::kLakeStatus, pb::Empty(), response));
  std::vector<LakeInfo> tables;
  for (const auto& table : response.tables()) {
    tables.push_back({table.path().database(),
                      table.path().table(),
                      table.format(),
                      table.tierer(),
                      table.has_snapshot_id() ? std::optional(table.snapshot_id()) : std::nullopt,
                      table.registered_ms(),
                      table.failure(),
                      {table.warnings().begin(), table.warnings().end()}});
  }
  return tables;
}

Status Admin::AddTag(const std::vector<NodeId>& nodes, ServerTag tag) const {
  return cluster_->Change(ApiKey::kAddServerTag, TagRequest(nodes, tag));
}

Status Admin::RemoveTag(const std::vector<NodeId>& nodes, ServerTag tag) const {
  return cluster_->Change(ApiKey::kRemoveServerTag, TagRequest(nodes, tag));
}

Status Admin::AddTagByRack(const std::vector<std::string>& racks, ServerTag tag) const {
  return cluster_->Change(ApiKey::kAddServerTagByRack, TagRequest(racks, tag));
}

Status Admin::RemoveTagByRack(const std::vector<std::string>& racks, ServerTag tag) const {
  return cluster_->Change(ApiKey::kRemoveServerTagByRack, TagRequest(racks, tag));
}

// ---- Rebalances

Result<std::string> Admin::StartRebalance(const std::vector<RebalanceGoal>& goals) const {
  pb::RebalanceRequest request;
  for (const RebalanceGoal goal : goals) request.add_goals(static_cast<int32_t>(goal));
  pb::RebalanceId response;
  WEIR_RETURN_IF_ERROR(cluster_->Ask(ApiKey::kRebalance, request, response));
  return response.id();
}

Result<std::optional<RebalanceProgress>> Admin::DescribeRebalance(const std::optional<std::string>& id) const {
  pb::RebalanceProgressResponse response;
  WEIR_RETURN_IF_ERROR(cluster_->Ask(ApiKey::kListRebalanceProgress, IdRequest(id), response));
  if (!response.has_id()) return std::nullopt;
  RebalanceProgress progress{response.id()};
  WEIR_ASSIGN_OR_RETURN(progress.status, Decode(response.status(), RebalanceStatus::kTimedOut));
  for (const auto& table : response.tables()) {
    for (const auto& bucket : table.buckets()) {
      WEIR_ASSIGN_OR_RETURN(progress.moves.emplace_back(), MoveOf(TableId(table.id()), bucket));
    }
  }
  return progress;
}

Status Admin::CancelRebalance(const std::optional<std::string>& id) const {
  return cluster_->Change(ApiKey::kCancelRebalance, IdRequest(id));
}

}  // namespace weir::client
