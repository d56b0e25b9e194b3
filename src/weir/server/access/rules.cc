#include "weir/server/access/rules.h"

#include <algorithm>

#include "proto/fluss.pb.h"
#include "weir/server/handlers/catalog_cluster.h"

namespace weir::access {
namespace {

using enum Operation;

template <Operation kNeeded>
Answer OnCluster(const Call& call) {
  return call.PassIf(call.Check(kNeeded, Resource::Cluster()));
}

template <typename In>
Answer PassIf(const Call& call, Status (*check)(const Call& call, const In& in)) {
  const Result<In> in = call.Decode<In>();
  return call.PassIf(in.ok() ? check(call, *in) : in.status());
}

template <auto kCheck>
Answer If(const Call& call) {
  return PassIf(call, kCheck);
}

template <Operation kNeeded, typename In>
Status OnDatabase(const Call& call, const In& in) {
  return call.Check(kNeeded, Resource::Database(in.name()));
}

template <Operation kNeeded, typename In>
Status OnTable(const Call& call, const In& in) {
  if constexpr (requires { in.table_id(); }) {
    return call.Check(kNeeded, TableId(in.table_id()));
  } else {
    return call.Check(kNeeded, Resource::Table(PathOf(in.path())));
  }
}

Status MayCreateTable(const Call& call, const pb::CreateTableRequest& in) {
  return call.Check(kCreate, Resource::Database(in.path().database()));
}

// Whoever can set a super user's password is as good as one.
Status MayAlterSettings(const Call& call, const pb::AlterConfigsRequest& in) {
  const auto is_of_security = [](const pb::PropertyChange& change) { return change.key().starts_with("security."); };
  return call.Check(std::ranges::any_of(in.changes(), is_of_security) ? kAll : kAlter, Resource::Cluster());
}

Status MayWriteOne(const Call& call, const pb::InitWriterRequest& in) {
  if (in.tables().empty()) return call.Deny("asked for a writer id, and named no table to write");
  const auto may_write = [&](const pb::TablePath& path) { return call.May(kWrite, Resource::Table(PathOf(path))); };
  if (std::ranges::any_of(in.tables(), may_write)) return {};
  return call.Check(kWrite, Resource::Table(PathOf(in.tables(0))));
}

// A cursor's id cannot be guessed, and only a start gives one.
Status MayReadHistory(const Call& call, const pb::ReadHistoryRequest& in) {
  return in.has_start() ? call.Check(kRead, TableId(in.start().table_id())) : Status();
}

// What these need depends on a statement, or on the ACLs that a filter finds.
Answer HandlerAsksAuthorizer(const Call& call) { return call.Pass(); }

constexpr std::pair<ApiKey, Rule> kRules[] = {
    {ApiKey::kGetMetadata, GetMetadata},
    {ApiKey::kGetClusterHealth, OnCluster<kDescribe>},
    {ApiKey::kDescribeConfigs, OnCluster<kDescribe>},
    {ApiKey::kAlterConfigs, If<MayAlterSettings>},
    {ApiKey::kListMembers, OnCluster<kDescribe>},
    {ApiKey::kForgetMember, OnCluster<kAlter>},
    {ApiKey::kAddServerTag, OnCluster<kAlter>},
    {ApiKey::kRemoveServerTag, OnCluster<kAlter>},
    {ApiKey::kAddServerTagByRack, OnCluster<kAlter>},
    {ApiKey::kRemoveServerTagByRack, OnCluster<kAlter>},
    {ApiKey::kRebalance, OnCluster<kWrite>},
    {ApiKey::kCancelRebalance, OnCluster<kWrite>},
    {ApiKey::kListRebalanceProgress, OnCluster<kDescribe>},

    {ApiKey::kCreateAcls, HandlerAsksAuthorizer},
    {ApiKey::kListAcls, HandlerAsksAuthorizer},
    {ApiKey::kDropAcls, HandlerAsksAuthorizer},
    {ApiKey::kSql, HandlerAsksAuthorizer},

    {ApiKey::kListDatabases, ListDatabases},
    {ApiKey::kDatabaseExists, DatabaseExists},
    {ApiKey::kGetDatabaseInfo, If<OnDatabase<kDescribe, pb::DatabaseRequest>>},
    {ApiKey::kCreateDatabase, OnCluster<kCreate>},
    {ApiKey::kAlterDatabase, If<OnDatabase<kAlter, pb::AlterDatabaseRequest>>},
    {ApiKey::kDropDatabase, If<OnDatabase<kDrop, pb::DropDatabaseRequest>>},

    {ApiKey::kListTables, ListTables},
    {ApiKey::kTableExists, TableExists},
    {ApiKey::kGetTableInfo, If<OnTable<kDescribe, pb::TableRequest>>},
    {ApiKey::kGetTableSchema, If<OnTable<kDescribe, pb::TableSchemaRequest>>},
    {ApiKey::kCreateTable, If<MayCreateTable>},
    {ApiKey::kAlterTable, If<OnTable<kAlter, pb::AlterTableRequest>>},
    {ApiKey::kDropTable, If<OnTable<kDrop, pb::DropTableRequest>>},
    {ApiKey::kListPartitions, If<OnTable<kDescribe, pb::ListPartitionsRequest>>},
    {ApiKey::kCreatePartition, If<OnTable<kWrite, pb::PartitionRequest>>},
    {ApiKey::kDropPartition, If<OnTable<kWrite, pb::PartitionRequest>>},

    {ApiKey::kInitWriter, If<MayWriteOne>},
    {ApiKey::kProduceLog, ProduceLog},
    {ApiKey::kPutKv, PutKv},
    {ApiKey::kFetchLog, FetchLog},
    {ApiKey::kLookup, Lookup},
    {ApiKey::kPrefixLookup, PrefixLookup},
    {ApiKey::kLimitScan, LimitScan},
    {ApiKey::kScanKv, ScanKv},
    {ApiKey::kListOffsets, If<OnTable<kDescribe, pb::ListOffsetsRequest>>},
    {ApiKey::kGetTableStats, If<OnTable<kRead, pb::TableStatsRequest>>},
    {ApiKey::kRegisterProducerOffsets, RegisterProducerOffsets},
    {ApiKey::kGetProducerOffsets, GetProducerOffsets},
    {ApiKey::kDeleteProducerOffsets, DeleteProducerOffsets},

    {ApiKey::kGetStorageToken, GetStorageToken},
    {ApiKey::kGetLatestKvSnapshots, If<OnTable<kDescribe, pb::LatestKvSnapshotsRequest>>},
    {ApiKey::kListKvSnapshots, If<OnTable<kDescribe, pb::ArchiveRequest>>},
    {ApiKey::kGetKvSnapshotFiles, If<OnTable<kDescribe, pb::KvSnapshotFilesRequest>>},
    {ApiKey::kListLogManifests, If<OnTable<kDescribe, pb::ArchiveRequest>>},
    {ApiKey::kAcquireLease, AcquireLease},
    {ApiKey::kReleaseLease, ReleaseLease},
    {ApiKey::kDropLease, DropLease},
    {ApiKey::kTieringStatus, OnCluster<kDescribe>},

    {ApiKey::kGetLakeSnapshot, If<OnTable<kDescribe, pb::LakeSnapshotRequest>>},
    {ApiKey::kReadHistory, If<MayReadHistory>},
    {ApiKey::kLakeStatus, LakeStatus},
    // A tiering job is handed any table, and its word lets that table's log be deleted.
    {ApiKey::kTieringHeartbeat, OnCluster<kWrite>},
    {ApiKey::kPrepareLakeSnapshot, OnCluster<kWrite>},
    {ApiKey::kCommitLakeSnapshot, OnCluster<kWrite>},
};

constexpr ApiKey kBetweenNodes[] = {ApiKey::kPeerCopy,         ApiKey::kPeerStanding,   ApiKey::kPeerRead,
                                    ApiKey::kPeerAwaitCatalog, ApiKey::kPeerTableStats, ApiKey::kPeerAwaitAcls};

}  // namespace

bool IsBetweenNodes(ApiKey key) { return std::ranges::count(kBetweenNodes, key) > 0; }

Rule RuleFor(ApiKey key) {
  const auto* found = std::ranges::find(kRules, key, &std::pair<ApiKey, Rule>::first);
  return found == std::end(kRules) ? nullptr : found->second;
}

}  // namespace weir::access
