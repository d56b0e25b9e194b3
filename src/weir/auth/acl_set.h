// auth/acl_set.h: all of a cluster's ACLs at one moment, and what they allow. No I/O.
#pragma once

#include <map>
#include <vector>

#include "weir/schema/acl.h"

namespace weir {

bool IsSamePrincipal(const Principal& one, const Principal& other, bool ignores_case);

class AclSet {
 public:
  void Add(const Acl& acl);

  // In order of resource.
  std::vector<Acl> Find(const AclFilter& filter) const;
  bool Allows(const Caller& caller, Operation operation, const Resource& resource, bool ignores_case) const;

 private:
  struct Entry {
    Acl acl;
    std::string host;  // As a Caller would spell it.
  };

  std::map<Resource, std::vector<Entry>> entries_;
};

}  // namespace weir
