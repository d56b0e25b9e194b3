// An Admin's calls about ACLs.
#include <algorithm>

#include "proto/fluss.pb.h"
#include "weir/client/admin.h"
#include "weir/client/internal/cluster.h"
#include "weir/rpc/acl_messages.h"

namespace weir::client {
namespace {

// Apache Fluss sends a code of 0 with a success.
template <typename Outcome>
Status StatusOf(const Outcome& outcome) {
  if (outcome.error_code() == 0) return {};
  return Error(static_cast<ErrorCode>(outcome.error_code()), "{}", outcome.error_message());
}

}  // namespace

Status Admin::CreateAcls(const std::vector<Acl>& acls) const {
  pb::Acls request;
  for (const Acl& acl : acls) wire::SetAcl(acl, *request.add_acls());
  pb::CreateAclsResponse response;
  WEIR_RETURN_IF_ERROR(cluster_->Ask(ApiKey::kCreateAcls, request, response));
  for (const pb::AclOutcome& outcome : response.outcomes()) WEIR_RETURN_IF_ERROR(StatusOf(outcome));
  return {};
}

Result<std::vector<Acl>> Admin::ListAcls(const AclFilter& filter) const {
  pb::ListAclsRequest request;
  wire::SetFilter(filter, *request.mutable_filter());
  pb::Acls response;
  WEIR_RETURN_IF_ERROR(cluster_->Ask(ApiKey::kListAcls, request, response));
  std::vector<Acl> acls;
  for (const pb::Acl& acl : response.acls()) {
    WEIR_ASSIGN_OR_RETURN(acls.emplace_back(), wire::AclOf(acl));
  }
  std::ranges::sort(acls);
  return acls;
}

Result<std::vector<Acl>> Admin::DropAcls(const AclFilter& filter) const {
  pb::DropAclsRequest request;
  wire::SetFilter(filter, *request.add_filters());
  pb::DropAclsResponse response;
  WEIR_RETURN_IF_ERROR(cluster_->Ask(ApiKey::kDropAcls, request, response));
  std::vector<Acl> dropped;
  for (const auto& matched : response.filters()) {
    WEIR_RETURN_IF_ERROR(StatusOf(matched));
    for (const pb::AclOutcome& outcome : matched.dropped()) {
      WEIR_RETURN_IF_ERROR(StatusOf(outcome));
      WEIR_ASSIGN_OR_RETURN(dropped.emplace_back(), wire::AclOf(outcome.acl()));
    }
  }
  std::ranges::sort(dropped);
  return dropped;
}

}  // namespace weir::client
