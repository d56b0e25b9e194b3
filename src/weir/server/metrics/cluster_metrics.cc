// The metrics of replication. Those named weir_cluster_ are of the whole cluster, as this node sees it. The others are
// of the buckets that it holds or leads, so they add up over the nodes.
#include "weir/coordinator/coordinator.h"
#include "weir/coordinator/failover.h"
#include "weir/server/metrics/scrape.h"

namespace weir {
namespace {

bool IsInSync(const Catalog& catalog, const BucketPlacement& bucket, NodeId node) {
  return Contains(bucket.isr, node) && catalog.nodes().contains(node);
}

// A replica that a rebalance is still filling is not missed.
bool IsMissed(const Catalog& catalog, const BucketPlacement& bucket, NodeId node) {
  return Contains(bucket.replicas, node) && !Contains(bucket.adding, node) && !IsInSync(catalog, bucket, node);
}

void ExposeWhole(const Scrape& scrape, Exposition& out) {
  const Catalog& catalog = scrape.catalog;
  const Coordinator& coordinator = scrape.node.coordinator;
  out.Gauge("weir_metadata_reachable", "1 while this node is in touch with etcd; always, on a single node.")
      .Add(coordinator.IsInTouch());
  out.Gauge("weir_coordinator", "1 on the coordinator.").Add(catalog.coordinator() == coordinator.self());

  const auto is_dead = [&](const auto& member) { return !catalog.nodes().contains(member.first); };
  out.Gauge("weir_cluster_nodes", "Nodes that have joined and are not forgotten.")
      .Add(catalog.nodes().size(), {{"state", "alive"}})
      .Add(std::ranges::count_if(catalog.members(), is_dead), {{"state", "dead"}});

  size_t buckets = 0;
  size_t leaderless = 0;
  catalog.VisitBuckets([&](const TableInfo&, const TableBucket&, const BucketPlacement& bucket) {
    ++buckets;
    leaderless += bucket.leader && IsInSync(catalog, bucket, *bucket.leader) ? 0 : 1;
  });
  out.Gauge("weir_cluster_tables", "Tables.").Add(catalog.tables().size());
  out.Gauge("weir_cluster_buckets", "Buckets of all tables and partitions.").Add(buckets);
  out.Gauge("weir_cluster_leaderless_buckets", "Those that can be neither read nor written.").Add(leaderless);
}

void ExposeHeld(const Scrape& scrape, Exposition& out) {
  const auto count = [&](auto is_counted) {
    int64_t sum = 0;
    for (const LoopReport& loop : scrape.loops) sum += std::ranges::count_if(loop.buckets, is_counted);
    return sum;
  };
  out.Gauge("weir_buckets_held", "Buckets with a replica here.").Add(count([](const HeldBucket&) { return true; }));
  out.Gauge("weir_buckets_led", "Those that this node leads.").Add(count(&HeldBucket::is_led));
  out.Gauge("weir_buckets_open", "Those that are open.").Add(count(&HeldBucket::is_open));
  out.Gauge("weir_buckets_fenced", "Those that take no writes here, since a sync of their log has failed.")
      .Add(count(&HeldBucket::is_fenced));
  out.Gauge("weir_buckets_out_of_sync", "Those whose replica here is not in the ISR.")
      .Add(CountOutOfSync(scrape.catalog, scrape.node.coordinator.self()));
}

struct FollowerSum {
  size_t missed_buckets = 0;
  int64_t lag_records = 0;
  Milliseconds longest_lag{};
};

void ExposeFollowers(const std::map<NodeId, FollowerSum>& followers, Exposition& out) {
  const auto missed = out.Gauge("weir_follower_out_of_sync_buckets", "Buckets led here whose ISR lacks the follower.");
  const auto records = out.Gauge("weir_follower_lag_records", "Records that it lacks, over all buckets led here.");
  const auto time = out.Gauge("weir_follower_lag_seconds", "The longest that it has been behind in one of them.");
  for (const auto& [node, follower] : followers) {
    const Labels labels = {{"follower", std::to_string(node.value)}};
    missed.Add(follower.missed_buckets, labels);
    records.Add(follower.lag_records, labels);
    time.Add(follower.longest_lag, labels);
  }
}

void ExposeLed(const Scrape& scrape, Exposition& out) {
  const Catalog& catalog = scrape.catalog;
  const Coordinator& coordinator = scrape.node.coordinator;
  std::map<NodeId, FollowerSum> followers;
  size_t under_replicated = 0;
  size_t under_minimum = 0;
  catalog.VisitBuckets([&](const TableInfo&, const TableBucket&, const BucketPlacement& bucket) {
    if (bucket.leader != coordinator.self()) return;
    int32_t in_sync = 0;
    bool misses_any = false;
    for (const NodeId node : bucket.replicas) {
      const bool is_missed = IsMissed(catalog, bucket, node);
      if (node != coordinator.self()) followers[node].missed_buckets += is_missed ? 1 : 0;
      misses_any = misses_any || is_missed;
      in_sync += IsInSync(catalog, bucket, node) ? 1 : 0;
    }
    under_replicated += misses_any ? 1 : 0;
    under_minimum += in_sync < MinInSync(catalog, coordinator.options(), bucket) ? 1 : 0;
  });
  out.Gauge("weir_buckets_under_replicated", "Buckets led here with a replica outside the ISR.").Add(under_replicated);
  out.Gauge("weir_buckets_under_min_isr", "Those with too few in sync to take writes.").Add(under_minimum);

  for (const LoopReport& loop : scrape.loops) {
    for (const FollowerLag& lag : loop.lags) {
      FollowerSum& follower = followers[lag.node];
      follower.lag_records += lag.records;
      follower.longest_lag = std::max(follower.longest_lag, lag.time);
    }
  }
  ExposeFollowers(followers, out);
}

}  // namespace

size_t CountOutOfSync(const Catalog& catalog, NodeId node) {
  size_t count = 0;
  catalog.VisitBuckets([&](const TableInfo&, const TableBucket&, const BucketPlacement& bucket) {
    count += IsMissed(catalog, bucket, node) ? 1 : 0;
  });
  return count;
}

void ExposeCluster(const Scrape& scrape, Exposition& out) {
  ExposeWhole(scrape, out);
  ExposeHeld(scrape, out);
  ExposeLed(scrape, out);
}

}  // namespace weir
