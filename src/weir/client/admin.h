// client/admin.h: databases, tables and partitions; nodes, rebalances and settings. Every call blocks. Thread-safe.
//
// A failure carries the server's code, so "unless it exists" is a test for kTableAlreadyExist and the like.
// A change is never sent twice: after kNetwork it may or may not have been made.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "weir/client/cluster_state.h"
#include "weir/client/connection.h"
#include "weir/client/offsets.h"
#include "weir/rpc/address.h"
#include "weir/schema/acl.h"
#include "weir/schema/table_info.h"

namespace weir::client {

// A key with no value goes back to its default.
using PropertyChanges = std::map<std::string, std::optional<std::string>>;

// The value of each partition key, spelt as in a partition's name.
using PartitionSpec = std::map<std::string, std::string>;

struct PartitionInfo {
  PartitionId id;
  std::string name;  // The values in the order of the partition key, joined by "$".
  int32_t bucket_count = 0;
};

struct BucketInfo {
  TableBucket id;
  std::string partition_name;  // Empty if the table has no partitions.
  Address leader;
};

class Admin {
 public:
  explicit Admin(const Connection& connection) : cluster_(connection.cluster_) {}

  Result<std::vector<std::string>> ListDatabases() const;
  Result<DatabaseDescriptor> DescribeDatabase(const std::string& name) const;
  Status CreateDatabase(const std::string& name, const DatabaseDescriptor& database = {}) const;
  Status AlterDatabase(const std::string& name, const PropertyChanges& changes,
                       const std::optional<std::string>& comment = {}) const;
  // `cascade` drops its tables too.
  Status DropDatabase(const std::string& name, bool cascade = false) const;

  Result<std::vector<std::string>> ListTables(const std::string& database) const;
  Result<std::shared_ptr<const TableInfo>> DescribeTable(const TablePath& path) const;
  // The columns need no field ids.
  Status CreateTable(const TablePath& path, const TableDescriptor& table) const;
  Status AlterTable(const TablePath& path, const PropertyChanges& changes) const;
  // The column must be nullable, and goes last.
  Status AddColumn(const TablePath& path, const Field& column,
                   const std::optional<AggregateSpec>& aggregate = {}) const;
  // For partitions that are created from now on.
  Status SetBucketCount(const TablePath& path, int32_t bucket_count) const;
  Status DropTable(const TablePath& path) const;

  // In order of name.
  Result<std::vector<PartitionInfo>> ListPartitions(const TablePath& path) const;
  Status CreatePartition(const TablePath& path, const PartitionSpec& spec) const;
  Status DropPartition(const TablePath& path, const PartitionSpec& spec) const;

  // These cover every bucket of every partition, and wait until each has a leader that answers.
  Result<std::vector<BucketInfo>> ListBuckets(const TablePath& path) const;
  Result<BucketOffsets> ListOffsets(const TablePath& path, LogPosition position) const;
  // The rows that a primary-key table holds, or that a log retains.
  Result<int64_t> CountRows(const TablePath& path) const;

  Result<ClusterHealth> Health() const;
  // Alive or dead, in order of id. Apache Fluss has neither this call nor the next.
  Result<std::vector<MemberInfo>> ListMembers() const;
  // It must be dead and hold no replica.
  Status ForgetMember(NodeId node) const;
  // Of each live node. It is Weir's own too.
  Result<std::vector<TieringInfo>> DescribeTiering() const;
  // Weir's own as well.
  Result<std::vector<LakeInfo>> DescribeLake() const;
  Status AddTag(const std::vector<NodeId>& nodes, ServerTag tag) const;
  Status RemoveTag(const std::vector<NodeId>& nodes, ServerTag tag) const;
  Status AddTagByRack(const std::vector<std::string>& racks, ServerTag tag) const;
  Status RemoveTagByRack(const std::vector<std::string>& racks, ServerTag tag) const;

  // Returns its id at once. Unlike other changes it is sent again after kNetwork, and may then find itself running.
  Result<std::string> StartRebalance(const std::vector<RebalanceGoal>& goals) const;
  // With no id, the latest. Nothing if there has been none.
  Result<std::optional<RebalanceProgress>> DescribeRebalance(const std::optional<std::string>& id = {}) const;
  Status CancelRebalance(const std::optional<std::string>& id = {}) const;

  // Those of the cluster, and those that the answering node was started with, in order of name.
  Result<std::vector<SettingInfo>> ListSettings() const;
  // All or none.
  Status AlterSettings(const PropertyChanges& changes) const;

  // These fail with kSecurityDisabled unless the server has `authorizer.enabled`. Creating an entry twice is no error.
  Status CreateAcls(const std::vector<Acl>& acls) const;
  // In order, and only those of resources that the caller may describe.
  Result<std::vector<Acl>> ListAcls(const AclFilter& filter = {}) const;
  // Returns what it dropped.
  Result<std::vector<Acl>> DropAcls(const AclFilter& filter) const;

 private:
  std::shared_ptr<Cluster> cluster_;
};

}  // namespace weir::client
