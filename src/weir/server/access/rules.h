// server/access/rules.h: what each call of the Fluss port asks of its caller. docs/access.md has the same table.
#pragma once

#include "weir/server/access/call.h"

namespace weir::access {

bool IsBetweenNodes(ApiKey key);
// Of any other call. Null if there is none.
Rule RuleFor(ApiKey key);

// ---- row_rules.cc: the calls that carry rows. The first five are refused bucket by bucket.

Answer ProduceLog(const Call& call);
Answer PutKv(const Call& call);
Answer FetchLog(const Call& call);
Answer Lookup(const Call& call);
Answer PrefixLookup(const Call& call);
Answer LimitScan(const Call& call);
Answer ScanKv(const Call& call);

// ---- listing_rules.cc: the calls that are never refused, but leave out what the caller may not see.

Answer DatabaseExists(const Call& call);
Answer TableExists(const Call& call);
Answer ListDatabases(const Call& call);
Answer ListTables(const Call& call);
Answer GetMetadata(const Call& call);
Answer LakeStatus(const Call& call);
Answer GetProducerOffsets(const Call& call);
Answer GetStorageToken(const Call& call);

// ---- record_rules.cc: the calls about leases and producers' offsets, which concern every table in the record.

Answer AcquireLease(const Call& call);
Answer ReleaseLease(const Call& call);
Answer DropLease(const Call& call);
Answer RegisterProducerOffsets(const Call& call);
Answer DeleteProducerOffsets(const Call& call);

}  // namespace weir::access
