#include "weir/auth/acl_set.h"

#include <algorithm>

#include <absl/strings/match.h>

namespace weir {
namespace {

bool Implies(Operation granted, Operation wanted) {
  return granted == wanted || granted == Operation::kAll || wanted == Operation::kDescribe;
}

bool IsEveryone(const Principal& principal) { return principal.type == kWildcard && principal.name == kWildcard; }

}  // namespace

bool IsSamePrincipal(const Principal& one, const Principal& other, bool ignores_case) {
  if (!ignores_case) return one == other;
  return absl::EqualsIgnoreCase(one.type, other.type) && absl::EqualsIgnoreCase(one.name, other.name);
}

void AclSet::Add(const Acl& acl) {
  entries_[acl.resource].push_back({acl, CanonicalHost(acl.host).value_or(acl.host)});
}

std::vector<Acl> AclSet::Find(const AclFilter& filter) const {
  std::vector<Acl> found;
  for (const auto& [resource, entries] : entries_) {
    for (const Entry& entry : entries) {
      if (filter.Matches(entry.acl)) found.push_back(entry.acl);
    }
  }
  return found;
}

bool AclSet::Allows(const Caller& caller, Operation operation, const Resource& resource, bool ignores_case) const {
  const auto applies = [&](const Entry& entry) {
    const Acl& acl = entry.acl;
    return Implies(acl.operation, operation) && (entry.host == kWildcard || entry.host == caller.host) &&
           (IsEveryone(acl.principal) || IsSamePrincipal(acl.principal, caller.principal, ignores_case));
  };
  const auto is_granted_on = [&](const Resource& place) {
    const auto entries = entries_.find(place);
    return entries != entries_.end() && std::ranges::any_of(entries->second, applies);
  };
  // A wildcard stands only for its own kind: one for databases does not reach their tables.
  return is_granted_on(resource) || is_granted_on({resource.kind, kWildcard}) || is_granted_on(resource.Parent()) ||
         is_granted_on(Resource::Cluster());
}

}  // namespace weir
