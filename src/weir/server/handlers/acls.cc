// The calls about ACLs. What each needs of its caller depends on the entries that it touches, so they ask the
// authorizer.
#include <algorithm>

#include "proto/fluss.pb.h"
#include "weir/auth/acl_store.h"
#include "weir/auth/authorizer.h"
#include "weir/base/logging.h"
#include "weir/base/sync_wait.h"
#include "weir/rpc/acl_messages.h"
#include "weir/server/handlers/control_call.h"
#include "weir/server/handlers/handlers.h"

namespace weir {
namespace {

constexpr Milliseconds kLongestAnnouncement = std::chrono::seconds(2);

struct AclCall {
  const Authorizer& authorizer;
  Shards& shards;
  const Caller& caller;

  Status CheckManages(const Resource& resource) const {
    return authorizer.Check(caller, Operation::kAll, AuthorityOver(resource));
  }

  // Clients count on every node applying a change once it is answered.
  Status Announce(const Result<Revision>& changed, std::string_view verb, const std::vector<Acl>& acls) const {
    WEIR_RETURN_IF_ERROR(changed);
    for (const Acl& acl : acls) LogInfo("{} {} an ACL: {}", ForLog(format_as(caller.principal)), verb, acl);
    if (!acls.empty()) SyncWait(AnnounceRevision(shards, ApiKey::kPeerAwaitAcls, *changed));
    return {};
  }
};

Result<pb::CreateAclsResponse> Create(const AclCall& call, const pb::Acls& request) {
  WEIR_ASSIGN_OR_RETURN(AclStore* const store, call.authorizer.store());
  pb::CreateAclsResponse response;
  std::vector<Acl> valid;
  for (const pb::Acl& message : request.acls()) {
    WEIR_ASSIGN_OR_RETURN(Acl acl, wire::AclOf(message));
    WEIR_RETURN_IF_ERROR(call.CheckManages(acl.resource));
    pb::AclOutcome& outcome = *response.add_outcomes();
    *outcome.mutable_acl() = message;
    if (const Status checked = acl.Check(); checked.ok()) {
      valid.push_back(std::move(acl));
    } else {
      outcome.set_error_code(static_cast<int32_t>(checked.error().code()));
      outcome.set_error_message(checked.error().message());
    }
  }
  WEIR_RETURN_IF_ERROR(call.Announce(store->Add(valid), "added", valid));
  return response;
}

Result<pb::Acls> List(const AclCall& call, const pb::ListAclsRequest& request) {
  WEIR_ASSIGN_OR_RETURN(AclStore* const store, call.authorizer.store());
  WEIR_ASSIGN_OR_RETURN(const AclFilter filter, wire::FilterOf(request.filter()));
  pb::Acls response;
  for (const Acl& acl : store->acls()->Find(filter)) {
    if (call.authorizer.Allows(call.caller, Operation::kDescribe, acl.resource))
      wire::SetAcl(acl, *response.add_acls());
  }
  return response;
}

// The refusal names no resource but the filter's own, since the caller may not know of the others.
Status CheckMayDrop(const AclCall& call, const AclFilter& filter, const std::vector<Acl>& matched) {
  if (filter.kind && filter.name) return call.CheckManages({*filter.kind, *filter.name});
  const auto manages = [&](const Acl& acl) {
    return call.authorizer.Allows(call.caller, Operation::kAll, AuthorityOver(acl.resource));
  };
  return std::ranges::all_of(matched, manages) ? Status() : call.CheckManages(Resource::Cluster());
}

Result<pb::DropAclsResponse> Drop(const AclCall& call, const pb::DropAclsRequest& request) {
  WEIR_ASSIGN_OR_RETURN(AclStore* const store, call.authorizer.store());
  const std::shared_ptr<const AclSet> acls = store->acls();
  pb::DropAclsResponse response;
  std::set<Acl> dropped;
  for (const pb::AclFilter& message : request.filters()) {
    WEIR_ASSIGN_OR_RETURN(const AclFilter filter, wire::FilterOf(message));
    const std::vector<Acl> matched = acls->Find(filter);
    WEIR_RETURN_IF_ERROR(CheckMayDrop(call, filter, matched));
    auto& out = *response.add_filters();
    for (const Acl& acl : matched) {
      if (dropped.insert(acl).second) wire::SetAcl(acl, *out.add_dropped()->mutable_acl());
    }
  }
  const std::vector<Acl> all(dropped.begin(), dropped.end());
  WEIR_RETURN_IF_ERROR(call.Announce(store->Remove(all), "dropped", all));
  return response;
}

template <typename In, typename Out>
Task<Result<Payload>> Answer(ControlFunction<const AclCall, In, Out> function, const AclCall call, Executor& pool,
                             const Request& request) {
  co_return co_await AnswerControlCall(function, call, pool, request);
}

// The request is a revision, in 8 bytes.
Task<Result<Payload>> AwaitAcls(const Authorizer& authorizer, Executor& pool, const Request& request) {
  WEIR_CO_ASSIGN_OR_RETURN(AclStore* const store, authorizer.store());
  co_await ResumeOn(pool);
  WEIR_CO_RETURN_IF_ERROR(store->AwaitRevision(ByteReader(request.body.view).Fixed<Revision>(), kLongestAnnouncement));
  co_return Payload();
}

}  // namespace

void AddAclHandlers(Router& router, const Authorizer& authorizer, Shards& shards, Executor& pool, Executor& peer_pool) {
  const auto add = [&](ApiKey key, auto function) {
    router[key] = [function, &authorizer, &shards, &pool](const Request& request) {
      return Answer(function, {authorizer, shards, request.caller}, pool, request);
    };
  };
  add(ApiKey::kCreateAcls, Create);
  add(ApiKey::kListAcls, List);
  add(ApiKey::kDropAcls, Drop);
  router[ApiKey::kPeerAwaitAcls] = [&](const Request& request) { return AwaitAcls(authorizer, peer_pool, request); };
}

}  // namespace weir
