// The calls between the nodes of a cluster.
#include "weir/coordinator/coordinator.h"
#include "weir/server/handlers/handlers.h"
#include "weir/server/shards.h"

namespace weir {
namespace {

constexpr Milliseconds kLongestCatalogWait = std::chrono::seconds(2);

// The request is a revision, in 8 bytes.
Task<Result<Payload>> AwaitCatalog(Coordinator& coordinator, Executor& pool, const Request& request) {
  const auto revision = ByteReader(request.body.view).Fixed<Revision>();
  if (coordinator.catalog()->revision() >= revision) co_return Payload();
  co_await ResumeOn(pool);
  WEIR_CO_RETURN_IF_ERROR(coordinator.AwaitRevision(revision, kLongestCatalogWait));
  co_return Payload();
}

Task<> AnnounceTo(Shard& shard, NodeId node, ApiKey await, Revision revision) {
  co_await Enter(shard.loop);
  Payload request;
  request.tail().AppendFixed(revision);
  // A node that does not answer is not serving clients either.
  std::ignore = co_await shard.peers.Call(node, await, std::move(request));
}

}  // namespace

void AddPeerHandlers(Router& router, Shards& shards, Coordinator& coordinator, Executor& pool) {
  const auto owner_of = [&shards](const TableBucket& id) -> Replicator& { return shards.OwnerOf(id).replicator; };
  for (const ApiKey key : {ApiKey::kPeerCopy, ApiKey::kPeerStanding, ApiKey::kPeerRead}) {
    router[key] = [key, owner_of](const Request& request) { return AnswerPeer(key, request.body, owner_of); };
  }
  router[ApiKey::kPeerTableStats] = ForwardedStatsHandler(shards);
  router[ApiKey::kPeerAwaitCatalog] = [&](const Request& request) { return AwaitCatalog(coordinator, pool, request); };
}

Task<> AnnounceRevision(Shards& shards, ApiKey await, Revision revision) {
  const std::shared_ptr<const Catalog> catalog = shards.cluster().catalog();
  std::vector<Task<>> calls;
  for (const auto& [node, info] : catalog->nodes()) {
    if (node != shards.cluster().self()) calls.push_back(AnnounceTo(shards.all().front(), node, await, revision));
  }
  co_await WhenAll(std::move(calls));
}

}  // namespace weir
