// auth/authorizer.h: the one check, which every front end asks. Thread-safe, and it never blocks.
#pragma once

#include <memory>

#include "weir/auth/access_options.h"
#include "weir/auth/denial_log.h"
#include "weir/schema/acl.h"

namespace weir {

class AclStore;
class MetaStore;

class Authorizer {
 public:
  // It blocks. `store` and `clock` outlive it.
  static Result<std::unique_ptr<Authorizer>> Open(AccessOptions options, MetaStore& store, const Clock& clock);
  ~Authorizer();

  bool is_enabled() const { return options_.enabled; }
  // Fails with kSecurityDisabled.
  Result<AclStore*> store() const;
  uint64_t denials() const { return denials_.count(); }

  // False for nodes and super users, and for everyone if authorisation is off.
  bool Restricts(const Caller& caller) const;
  // For leaving things out of a listing. It logs nothing.
  bool Allows(const Caller& caller, Operation operation, const Resource& resource) const;

  // These log a denial, and give it as kAuthorization.
  Status Check(const Caller& caller, Operation operation, const Resource& resource) const;
  // `why` follows the caller's name, as in "is not a node".
  Error Deny(const Caller& caller, std::string_view why) const;

 private:
  Authorizer(AccessOptions options, const Clock& clock);

  const AccessOptions options_;
  std::unique_ptr<AclStore> store_;  // Only if it is enabled.
  mutable DenialLog denials_;
};

// The resource on which one needs ALL to add or drop the ACLs of `resource`.
Resource AuthorityOver(const Resource& resource);

}  // namespace weir
