#include "weir/auth/authorizer.h"

#include <algorithm>

#include "weir/auth/acl_store.h"
#include "weir/base/logging.h"

namespace weir {

Authorizer::Authorizer(AccessOptions options, const Clock& clock) : options_(std::move(options)), denials_(clock) {}

Authorizer::~Authorizer() = default;

Result<std::unique_ptr<Authorizer>> Authorizer::Open(AccessOptions options, MetaStore& store, const Clock& clock) {
  std::unique_ptr<Authorizer> opened(new Authorizer(std::move(options), clock));
  if (!opened->is_enabled()) return opened;
  WEIR_ASSIGN_OR_RETURN(opened->store_, AclStore::Open(store));
  if (opened->options_.super_users.empty() && opened->store_->acls()->Find({}).empty()) {
    LogWarning("authorizer.enabled is set with no super.users and no ACLs, so clients can do nothing");
  }
  return opened;
}

Result<AclStore*> Authorizer::store() const {
  if (store_) return store_.get();
  return Error(ErrorCode::kSecurityDisabled, "this server has no ACLs, since authorizer.enabled is not true");
}

bool Authorizer::Restricts(const Caller& caller) const {
  const auto is_caller = [&](const Principal& user) {
    return IsSamePrincipal(user, caller.principal, options_.ignores_case);
  };
  return options_.enabled && !caller.internal && std::ranges::none_of(options_.super_users, is_caller);
}

bool Authorizer::Allows(const Caller& caller, Operation operation, const Resource& resource) const {
  return !Restricts(caller) || store_->acls()->Allows(caller, operation, resource, options_.ignores_case);
}

Status Authorizer::Check(const Caller& caller, Operation operation, const Resource& resource) const {
  if (Allows(caller, operation, resource)) return {};
  return Deny(caller, fmt::format("has no {} permission on {}", operation, resource));
}

Error Authorizer::Deny(const Caller& caller, std::string_view why) const {
  Error denial(ErrorCode::kAuthorization, "{} from {} {}", ForLog(format_as(caller.principal)), caller.host, why);
  denials_.Add(denial.message());
  return denial;
}

Resource AuthorityOver(const Resource& resource) {
  return resource.kind == Resource::Kind::kTable ? resource.Parent() : resource;
}

}  // namespace weir
