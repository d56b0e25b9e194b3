// server/credential_changes.h: changes to `security.sasl.plain.credentials` while a cluster runs. The cluster's
// metadata is given only hashes.
#pragma once

#include <vector>

#include "weir/auth/passwords.h"
#include "weir/coordinator/property_update.h"

namespace weir {

class CredentialChanges {
 public:
  // As ALTER_CLUSTER_CONFIGS numbers them.
  enum class Operation { kSet, kDelete, kAppend, kSubtract };

  // Until the cluster has a value, changes start from `started_with`, which outlives this.
  explicit CredentialChanges(const PasswordList& started_with) : started_with_(started_with) {}

  // kSubtract goes by name alone. It hashes, which is slow, and fails with kConfig.
  Status Add(Operation operation, std::string_view value);
  // What they make of the cluster's settings, if anything. Removing a user who is not there is an error.
  Result<std::vector<PropertyUpdate>> UpdatesOf(const Properties& of_cluster) const;

 private:
  struct Change {
    Operation operation;
    PasswordList users;
  };

  const PasswordList& started_with_;
  mutable std::optional<PasswordList> hashed_start_;
  std::vector<Change> changes_;
};

}  // namespace weir
