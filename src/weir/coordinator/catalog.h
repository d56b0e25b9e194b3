// coordinator/catalog.h: every database, table, partition and node at one moment. Immutable, so any thread may read it.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "weir/base/ids.h"
#include "weir/meta/meta_store.h"
#include "weir/replication/placement.h"
#include "weir/schema/table_info.h"

namespace weir {

struct ClusterSettings;
struct Rebalance;

struct NodeInfo {
  struct Endpoint {
    std::string host;
    int32_t port = 0;

    bool operator==(const Endpoint&) const = default;
  };

  NodeId id;
  std::string host;  // With the port, of the listener that nodes use.
  int32_t port = 0;
  std::optional<std::string> rack;
  std::map<std::string, Endpoint> other_listeners;  // By name.

  bool operator==(const NodeInfo&) const = default;
};

// Random, and made with a data folder.
using FolderId = Id<struct FolderIdTag, int64_t>;

enum class ServerTag : int32_t { kPermanentOffline, kTemporaryOffline };

// A node that has joined, whether or not it is alive.
struct Member {
  Incarnation incarnation;
  std::optional<FolderId> folder;  // The one that holds all that the ISRs say this node has.
  std::optional<ServerTag> tag;
  NodeInfo last_seen;      // As it last registered.
  bool forgotten = false;  // Then it is no member, and only its incarnation is kept, so that none is used twice.
};

// A partition, or all the buckets of a table that has none: then it has no id and no name.
struct PartitionEntry {
  std::optional<PartitionId> id;
  std::string name;
  std::vector<BucketPlacement> buckets;
  bool sealed = false;  // It has expired, and takes no writes while the last of it goes to the lake.
};

struct TableEntry {
  std::shared_ptr<const TableInfo> info;
  std::map<std::optional<PartitionId>, std::shared_ptr<const PartitionEntry>> partitions;
  std::map<std::string_view, const PartitionEntry*> partitions_by_name;  // Points into `partitions`.

  const PartitionEntry* FindPartition(std::optional<PartitionId> id) const;
  // Fails with kPartitionNotExist.
  Result<const PartitionEntry*> GetPartition(std::string_view name) const;
};

struct DatabaseInfo {
  DatabaseDescriptor descriptor;
  WallTime created;
  WallTime modified;
};

struct DatabaseEntry {
  DatabaseInfo info;
  std::map<std::string, TableId, std::less<>> tables;
};

// Ids only rise, so none is used twice.
struct NextIds {
  TableId table;
  PartitionId partition;
};

class Catalog {
 public:
  using Databases = std::map<std::string, std::shared_ptr<const DatabaseEntry>, std::less<>>;
  using Tables = std::map<TableId, std::shared_ptr<const TableEntry>>;

  // The catalogue after an event of the metadata store's watch. It shares every entry that the event left alone.
  Result<Catalog> After(const MetaEvent& event) const;

  const Databases& databases() const { return databases_; }
  const Tables& tables() const { return tables_; }
  // Those that are alive.
  const std::map<NodeId, NodeInfo>& nodes() const { return nodes_; }
  // When each of them registered.
  const std::map<NodeId, Revision>& registrations() const { return registrations_; }
  // The live node that registered first.
  std::optional<NodeId> coordinator() const;
  const std::map<NodeId, Member>& members() const { return members_; }
  // Nothing if the node is not alive.
  std::optional<Incarnation> IncarnationOf(NodeId id) const;
  // Nothing until a node has joined.
  std::optional<ClusterId> cluster() const { return cluster_; }
  const ClusterSettings& settings() const;
  // The latest, or null.
  const Rebalance* rebalance() const { return rebalance_.get(); }
  const NextIds& next_ids() const { return next_ids_; }
  // Of the last change but the end of a lease; kAbsent before the first.
  Revision revision() const { return revision_; }

  // These give null if there is no such thing. What they point to lives as long as the catalogue.
  const Member* FindMember(NodeId id) const;  // Even one that is forgotten.
  const TableEntry* FindTable(TableId id) const;
  const TableEntry* FindTable(const TablePath& path) const;
  // These fail with kDatabaseNotExist and kTableNotExist.
  Result<const DatabaseEntry*> GetDatabase(std::string_view name) const;
  Result<const TableEntry*> GetTable(const TablePath& path) const;

  // In the order of their ids.
  void VisitBuckets(const std::function<void(const TableInfo& table, const TableBucket& id,
                                             const BucketPlacement& bucket)>& visit) const;

  // Whether the table, or that partition of it, existed once and is gone. An id that this catalogue has not yet given
  // out was not dropped, so files are never deleted on the word of metadata that is older than they are.
  bool WasDropped(TableId table, std::optional<PartitionId> partition) const;

 private:
  class Builder;

  Databases databases_;
  Tables tables_;
  std::map<NodeId, NodeInfo> nodes_;
  std::map<NodeId, Revision> registrations_;
  std::map<NodeId, Member> members_;
  std::map<NodeId, Member> forgotten_;
  std::optional<ClusterId> cluster_;
  std::shared_ptr<const ClusterSettings> settings_;
  std::shared_ptr<const Rebalance> rebalance_;
  NextIds next_ids_;
  Revision revision_;
};

}  // namespace weir
