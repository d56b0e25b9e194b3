// auth/acl_store.h: keeps the ACLs in the metadata store, a record for each, and follows what any node does to them.
#pragma once

#include <condition_variable>
#include <mutex>

#include "weir/auth/acl_set.h"
#include "weir/meta/meta_store.h"

namespace weir {

// Thread-safe. Every call but acls() may block.
class AclStore {
 public:
  // `store` outlives it.
  static Result<std::unique_ptr<AclStore>> Open(MetaStore& store);

  std::shared_ptr<const AclSet> acls() const;

  // When these return, the change is durable and acls() shows it. Another node shows it once it has the revision.
  // Neither minds an entry that is already there, or already gone. A failure may leave a large change half made.
  Result<Revision> Add(std::span<const Acl> acls);
  Result<Revision> Remove(std::span<const Acl> acls);
  Status AwaitRevision(Revision lowest, Milliseconds longest) const;

 private:
  explicit AclStore(MetaStore& store) : store_(store) {}

  Result<Revision> Write(std::span<const Acl> acls, bool removes);
  void OnEvent(const MetaEvent& event);

  MetaStore& store_;
  std::map<std::string, Acl, std::less<>> by_key_;  // The watcher's own.

  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  std::shared_ptr<const AclSet> acls_;
  Revision revision_;

  std::unique_ptr<MetaWatch> watch_;
};

}  // namespace weir
