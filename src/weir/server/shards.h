// server/shards.h: this node's buckets, spread over its event loops, and the way from a request to its tablet.
#pragma once

#include <atomic>
#include <deque>
#include <memory>

#include "weir/replication/replicator.h"
#include "weir/server/peer_channels.h"
#include "weir/tablet/scan_cursors.h"

namespace weir {

class Archive;

struct ShardLimits {
  size_t places = 0;
  ScanLimits scans;
  ReplicationOptions replication;
};

// All that one loop owns. Used only there.
struct Shard {
  Shard(EventLoop& own_loop, std::unique_ptr<WriteBudget> write_budget, TabletContext context, CatalogView& cluster,
        const ShardLimits& limits, ChannelSecurity as_node);

  // Moves to the loop, ends the leaderships and closes the buckets.
  Task<> Stop();

  Loop& loop;
  std::unique_ptr<WriteBudget> budget;
  TabletHost tablets;
  ScanCursors cursors;
  PeerChannels peers;
  Replicator replicator;
  std::atomic<bool> must_reconcile = false;  // From any thread.
};

TableBucket BucketOf(int64_t table_id, const wire::BucketAddress& address);

// Thread-safe.
class Shards {
 public:
  Shards(const CatalogView& cluster, Archive* archive) : cluster_(cluster), archive_(archive) {}

  const CatalogView& cluster() const { return cluster_; }
  // Null if there is no remote storage.
  Archive* archive() const { return archive_; }
  // Where a bucket's log starts for readers, tiered or not.
  Offset StartOf(const TableBucket& id, const TabletSummary& local) const;
  // Filled before the server starts.
  std::deque<Shard>& all() { return shards_; }
  size_t IndexOf(const TableBucket& id) const;
  Shard& OwnerOf(const TableBucket& id) { return shards_[IndexOf(id)]; }

  // Has every loop give its buckets their new roles. It does not block.
  void CatalogChanged();

  // What the catalogue says of a bucket whose log clients may read here. Call it on the owner's loop, and hand the
  // result to the host without suspending: a drop then either comes first, or finds the bucket there and closes it.
  Result<TabletSpec> Resolve(const TableBucket& id, std::optional<int32_t> routing_bucket_count = {});

  // These move to the owner's loop and end there, once this node is sure that it leads the bucket.
  Task<Result<TabletHost::Lease>> Open(int64_t table_id, const wire::BucketAddress& address, Need need = Need::kRead);
  // With the tiered log counted in.
  Task<Result<TabletSummary>> Summarize(int64_t table_id, const wire::BucketAddress& address);

 private:
  Result<Assignment> Find(const TableBucket& id, std::optional<int32_t> routing_bucket_count) const;

  const CatalogView& cluster_;
  Archive* const archive_;
  std::deque<Shard> shards_;
};

}  // namespace weir
