#include "weir/server/metrics/names.h"

#include <algorithm>
#include <string_view>
#include <utility>

namespace weir {
namespace {

using enum ApiKey;

struct NamedApi {
  ApiKey key;
  std::string_view name;
};

constexpr NamedApi kApis[] = {
    {kApiVersions, "api_versions"},
    {kCreateDatabase, "create_database"},
    {kDropDatabase, "drop_database"},
    {kListDatabases, "list_databases"},
    {kDatabaseExists, "database_exists"},
    {kCreateTable, "create_table"},
    {kDropTable, "drop_table"},
    {kGetTableInfo, "get_table_info"},
    {kListTables, "list_tables"},
    {kListPartitions, "list_partitions"},
    {kTableExists, "table_exists"},
    {kGetTableSchema, "get_table_schema"},
    {kGetMetadata, "get_metadata"},
    {kProduceLog, "produce_log"},
    {kFetchLog, "fetch_log"},
    {kPutKv, "put_kv"},
    {kLookup, "lookup"},
    {kListOffsets, "list_offsets"},
    {kGetLatestKvSnapshots, "get_latest_kv_snapshots"},
    {kGetKvSnapshotFiles, "get_kv_snapshot_files"},
    {kGetStorageToken, "get_storage_token"},
    {kInitWriter, "init_writer"},
    {kCommitLakeSnapshot, "commit_lake_snapshot"},
    {kGetLakeSnapshot, "get_lake_snapshot"},
    {kLimitScan, "limit_scan"},
    {kPrefixLookup, "prefix_lookup"},
    {kGetDatabaseInfo, "get_database_info"},
    {kCreatePartition, "create_partition"},
    {kDropPartition, "drop_partition"},
    {kAuthenticate, "authenticate"},
    {kCreateAcls, "create_acls"},
    {kListAcls, "list_acls"},
    {kDropAcls, "drop_acls"},
    {kTieringHeartbeat, "tiering_heartbeat"},
    {kAlterTable, "alter_table"},
    {kDescribeConfigs, "describe_configs"},
    {kAlterConfigs, "alter_configs"},
    {kAddServerTag, "add_server_tag"},
    {kRemoveServerTag, "remove_server_tag"},
    {kRebalance, "rebalance"},
    {kListRebalanceProgress, "list_rebalance_progress"},
    {kCancelRebalance, "cancel_rebalance"},
    {kPrepareLakeSnapshot, "prepare_lake_snapshot"},
    {kRegisterProducerOffsets, "register_producer_offsets"},
    {kGetProducerOffsets, "get_producer_offsets"},
    {kDeleteProducerOffsets, "delete_producer_offsets"},
    {kAcquireLease, "acquire_lease"},
    {kReleaseLease, "release_lease"},
    {kDropLease, "drop_lease"},
    {kGetTableStats, "get_table_stats"},
    {kAlterDatabase, "alter_database"},
    {kScanKv, "scan_kv"},
    {kGetClusterHealth, "get_cluster_health"},
    {kListLogManifests, "list_log_manifests"},
    {kListKvSnapshots, "list_kv_snapshots"},
    {kAddServerTagByRack, "add_server_tag_by_rack"},
    {kRemoveServerTagByRack, "remove_server_tag_by_rack"},
    {kListMembers, "list_members"},
    {kForgetMember, "forget_member"},
    {kTieringStatus, "tiering_status"},
    {kReadHistory, "read_history"},
    {kLakeStatus, "lake_status"},
    {kSql, "sql"},
    {kPeerCopy, "peer_copy"},
    {kPeerStanding, "peer_standing"},
    {kPeerRead, "peer_read"},
    {kPeerAwaitCatalog, "peer_await_catalog"},
    {kPeerTableStats, "peer_table_stats"},
    {kPeerActAs, "peer_act_as"},
    {kPeerAwaitAcls, "peer_await_acls"},
};

// By code, from -1, which is mostly a wrong argument.
// clang-format off
constexpr std::string_view kErrors[] = {
    "other", "none", "network", "unsupported_version", "corrupt_message", "database_not_exist", "database_not_empty",
    "database_already_exist", "table_not_exist", "table_already_exist", "schema_not_exist", "log_storage", "kv_storage",
    "not_leader_or_follower", "record_too_large", "corrupt_record", "invalid_table", "invalid_database",
    "invalid_replication_factor", "invalid_required_acks", "log_offset_out_of_range", "non_primary_key_table",
    "unknown_table_or_bucket", "invalid_update_version", "invalid_coordinator", "fenced_leader_epoch",
    "request_time_out", "storage", "operation_not_attempted", "not_enough_replicas_after_append", "not_enough_replicas",
    "security_token", "out_of_order_sequence", "duplicate_sequence", "unknown_writer_id", "invalid_column_projection",
    "invalid_target_column", "partition_not_exist", "table_not_partitioned", "invalid_timestamp", "invalid_config",
    "lake_storage_not_configured", "kv_snapshot_not_exist", "partition_already_exist", "partition_spec_invalid",
    "leader_not_available", "partition_max_num", "authenticate", "security_disabled", "authorization", "bucket_max_num",
    "fenced_tiering_epoch", "retriable_authenticate", "invalid_server_rack_info", "lake_snapshot_not_exist",
    "lake_table_already_exist", "ineligible_replica", "invalid_alter_table", "deletion_disabled", "server_not_exist",
    "server_tag_already_exist", "server_tag_not_exist", "rebalance_failure", "no_rebalance_in_progress",
    "invalid_producer_id", "config", "not_coordinator_leader", "scanner_expired", "unknown_scanner_id",
    "invalid_scan_request", "too_many_scanners", "disk_write_locked", "insufficient_kv_leader_replica_capacity",
    "storage_backpressure", "historical_partition_throttled", "invalid_bucket_routing",
};
// clang-format on
static_assert(kErrors[static_cast<int>(ErrorCode::kInvalidBucketRouting) + 1] == "invalid_bucket_routing");

}  // namespace

std::string LabelOf(ApiKey key) {
  const auto* found = std::ranges::find(kApis, key, &NamedApi::key);
  return found != std::end(kApis) ? std::string(found->name) : std::to_string(static_cast<int>(key));
}

std::string LabelOf(ErrorCode code) {
  const size_t index = static_cast<size_t>(code) + 1;
  return index < std::size(kErrors) ? std::string(kErrors[index]) : std::to_string(static_cast<int>(code));
}

}  // namespace weir
