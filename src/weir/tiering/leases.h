// tiering/leases.h: readers' claims on snapshots, which keep them and the changelog after them. They are records of
// the metadata store. Calls block, and are thread-safe.
#pragma once

#include <map>
#include <set>

#include "weir/meta/meta_store.h"

namespace weir {

// The snapshot that is claimed in each bucket.
using Claims = std::map<TableBucket, int64_t>;

// Adds to the lease, or makes it, and has it end at `expires`. Once this returns, a claimed snapshot that still exists
// will not be removed.
Status AcquireLease(MetaStore& store, std::string_view lease, const Claims& claims, WallTime now, WallTime expires);
// None if there is no such lease.
Result<Claims> ClaimsOf(MetaStore& store, std::string_view lease);
// A lease that is left with no claim is dropped. Neither of these minds a lease that does not exist.
Status ReleaseFromLease(MetaStore& store, std::string_view lease, const std::vector<TableBucket>& buckets);
Status DropLease(MetaStore& store, std::string_view lease);

// The claims of all leases at one moment.
struct LeasedSnapshots {
  std::set<std::pair<TableBucket, int64_t>> snapshots;
  MetaTransaction unchanged;  // Its condition holds until a claim is added.

  // It drops the leases that have ended.
  static Result<LeasedSnapshots> Read(MetaStore& store, WallTime now);
};

}  // namespace weir
