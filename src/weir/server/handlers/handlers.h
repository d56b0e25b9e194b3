// server/handlers/handlers.h: the families of calls, each in a file of its own.
#pragma once

#include "weir/base/settings.h"
#include "weir/meta/meta_store.h"
#include "weir/server/handlers/catalog.h"

namespace weir {

class Authorizer;
class Coordinator;
class LakeService;
class RemoteStorage;
class Shards;
class TieringWork;

void AddWriteHandlers(Router& router, Shards& shards);   // PRODUCE_LOG, PUT_KV
void AddFetchHandler(Router& router, Shards& shards);    // FETCH_LOG
void AddLookupHandlers(Router& router, Shards& shards);  // LOOKUP, PREFIX_LOOKUP
void AddScanHandlers(Router& router, Shards& shards);    // LIMIT_SCAN, SCAN_KV
void AddOffsetHandlers(Router& router, Shards& shards);  // LIST_OFFSETS, GET_TABLE_STATS
// DESCRIBE_CLUSTER_CONFIGS, ALTER_CLUSTER_CONFIGS
void AddNodeHandlers(Router& router, Coordinator& coordinator, const Properties& settings,
                     const Properties& credentials, Executor& pool);
// Snapshots, their leases, and the storage token.
void AddSnapshotHandlers(Router& router, Coordinator& coordinator, RemoteStorage& remote, Executor& control_pool);
void AddHistoryHandler(Router& router, LakeService& lake);  // Weir's own: the rows of a lake snapshot.
// `work` is null if the node does not tier.
void AddTieringStatusHandler(Router& router, const RemoteStorage& remote, const TieringWork* work, Executor& pool);
// Lake snapshots, and the calls of Fluss's tiering job.
void AddLakeHandlers(Router& router, LakeService& lake, Executor& control_pool);

struct ProducerRecords {
  MetaStore& store;
  const Clock& clock;
  Milliseconds default_ttl;
};
void AddProducerHandlers(Router& router, const ProducerRecords& records, Executor& pool);

// Members, their tags, and rebalances.
void AddOperationHandlers(Router& router, Coordinator& coordinator, Executor& pool);
// GET_TABLE_STATS from a node that forwards it, and so is not forwarded again.
Handler ForwardedStatsHandler(Shards& shards);
// Weir's own calls. `pool` is not the one that catalogue calls run in, since those wait for these on other nodes.
void AddPeerHandlers(Router& router, Shards& shards, Coordinator& coordinator, Executor& pool);
// `peer_pool` is as that `pool`.
void AddAclHandlers(Router& router, const Authorizer& authorizer, Shards& shards, Executor& pool, Executor& peer_pool);
// Ends when every other live node shows the revision, or has failed to answer. `await` is the call that asks one to.
Task<> AnnounceRevision(Shards& shards, ApiKey await, Revision revision);

}  // namespace weir
