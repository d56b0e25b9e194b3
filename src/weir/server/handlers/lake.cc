// The calls about lake snapshots: those of readers, of operators and of Fluss's Flink tiering job.
#include <set>

#include "proto/fluss.pb.h"
#include "weir/coordinator/coordinator.h"
#include "weir/lake/formats.h"
#include "weir/server/handlers/catalog_cluster.h"
#include "weir/server/handlers/control_call.h"
#include "weir/server/handlers/handlers.h"
#include "weir/server/lake_service.h"

namespace weir {
namespace {

using Heartbeat = pb::TieringHeartbeatRequest;
template <typename T>
using Repeated = google::protobuf::RepeatedPtrField<T>;

// A job reads this once, and fails if it changes. Its leases are in the metadata store, and outlast any coordinator.
constexpr int32_t kCoordinatorEpoch = 0;

template <typename Out>
void SetOutcome(const Status& status, Out& out) {
  if (status.ok()) return;
  out.set_error_code(static_cast<int32_t>(status.error().code()));
  out.set_error_message(status.error().message());
}

Result<const TableEntry*> GetTable(const Catalog& catalog, int64_t id) {
  const TableEntry* table = catalog.FindTable(TableId(id));
  if (table == nullptr) return Error(ErrorCode::kTableNotExist, "there is no table {}", id);
  return table;
}

// ---- Readers and operators

// Flink's batch read of a log never ends if an empty bucket has no offset. A bucket that has none is still whole: a log
// that was trimmed before it was tiered is in the first commit, and no other is trimmed until it has an offset.
lake::LakeOffsets OffsetsForReaders(const TableEntry& table, lake::LakeOffsets offsets) {
  const TableInfo& info = *table.info;
  if (info.has_primary_key() || !info.options.lake_enabled) return offsets;
  for (const auto& [id, partition] : table.partitions) {
    for (int32_t bucket = 0; bucket < std::ssize(partition->buckets); ++bucket) {
      offsets.try_emplace({info.id, id, BucketId(bucket)});
    }
  }
  return offsets;
}

// No table has deletion vectors, so every snapshot is readable.
Result<pb::LakeSnapshotResponse> OnGetSnapshot(LakeService& lake, const pb::LakeSnapshotRequest& request) {
  if (request.has_snapshot_id() && request.readable()) {
    return Error(ErrorCode::kInvalidArgument, "ask for a lake snapshot by its id or for the readable one, not both");
  }
  const auto catalog = lake.coordinator().catalog();
  WEIR_ASSIGN_OR_RETURN(const TableEntry* table, catalog->GetTable(PathOf(request.path())));
  const TableInfo& info = *table->info;
  WEIR_ASSIGN_OR_RETURN(const lake::Registry::Entry ledger, lake.registry().Refresh(info.id));
  if (!ledger->snapshot) return Error(ErrorCode::kLakeSnapshotNotExist, "{} has no lake snapshot", info.path);
  if (request.has_snapshot_id() && request.snapshot_id() != ledger->snapshot->id.value) {
    return Error(ErrorCode::kLakeSnapshotNotExist, "the lake snapshot of {} is {}, not {}", info.path,
                 ledger->snapshot->id, request.snapshot_id());
  }
  pb::LakeSnapshotResponse response;
  response.set_table_id(info.id.value);
  response.set_snapshot_id(ledger->snapshot->id.value);
  for (const auto& [id, offset] : request.readable() ? OffsetsForReaders(*table, ledger->offsets) : ledger->offsets) {
    auto& bucket = *response.add_buckets();
    bucket.set_id(id.bucket.value);
    bucket.set_log_offset(offset.value);
    if (!id.partition) continue;
    bucket.set_partition_id(id.partition->value);
    if (const PartitionEntry* partition = table->FindPartition(id.partition))
      bucket.set_partition_name(partition->name);
  }
  return response;
}

std::string NameOf(const lake::Holder& holder) {
  if (holder.kind == lake::Holder::Kind::kNode) return fmt::format("node {}", holder.node);
  return holder.kind == lake::Holder::Kind::kJob ? "flink" : "";
}

Result<pb::LakeStatusResponse> OnStatus(LakeService& lake, const pb::Empty& /*request*/) {
  const auto catalog = lake.coordinator().catalog();
  pb::LakeStatusResponse response;
  for (const auto& [id, table] : catalog->tables()) {
    const TableInfo& info = *table->info;
    if (!info.options.lake_enabled) continue;
    const lake::Registry::Entry ledger = lake.registry().Find(id);
    auto& out = *response.add_tables();
    out.mutable_path()->set_database(info.path.database);
    out.mutable_path()->set_table(info.path.table);
    out.set_format(format_as(info.options.lake_format.value_or(LakeFormat::kPaimon)));
    out.set_tierer(lake.IsForJob(*catalog, info) ? "flink" : NameOf(ledger->holder));
    out.set_failure(ledger->failure);
    for (const std::string& warning : lake::ConnectorWarnings(info)) out.add_warnings(warning);
    if (!ledger->snapshot) continue;
    out.set_snapshot_id(ledger->snapshot->id.value);
    out.set_registered_ms(ToEpochMillis(ledger->registered));
  }
  return response;
}

// ---- The job

template <typename Act>
void Answer(const Catalog& catalog, const Repeated<Heartbeat::Lease>& leases,
            Repeated<pb::TieringHeartbeatResponse::Outcome>& outcomes, Act act) {
  for (const Heartbeat::Lease& lease : leases) {
    auto& outcome = *outcomes.Add();
    outcome.set_table_id(lease.table_id());
    const Result<const TableEntry*> table = GetTable(catalog, lease.table_id());
    const Status done = table.ok()
                            ? act(*(*table)->info, lake::JobLease{TableId(lease.table_id()), lease.tiering_epoch()})
                            : table.status();
    if (!done.ok()) SetOutcome(done, *outcome.mutable_error());
  }
}

Result<pb::TieringHeartbeatResponse> OnHeartbeat(LakeService& lake, const Heartbeat& request) {
  WEIR_ASSIGN_OR_RETURN(const lake::JobDesk desk, lake.job_desk());
  const auto catalog = lake.coordinator().catalog();
  pb::TieringHeartbeatResponse response;
  response.set_coordinator_epoch(kCoordinatorEpoch);
  const std::set<int64_t> cut_short(request.cut_short().begin(), request.cut_short().end());
  Answer(*catalog, request.failed(), *response.mutable_failed(),
         [&](const TableInfo& /*table*/, const lake::JobLease& lease) { return desk.Return(lease, {}); });
  Answer(*catalog, request.tiering(), *response.mutable_tiering(),
         [&](const TableInfo& /*table*/, const lake::JobLease& lease) { return desk.Renew(lease); });
  Answer(*catalog, request.finished(), *response.mutable_finished(),
         [&](const TableInfo& table, const lake::JobLease& lease) {
           return desk.Return(lease,
                              cut_short.contains(table.id.value) ? Milliseconds() : table.options.lake_freshness);
         });
  if (!request.wants_table()) return response;

  std::vector<TableId> tables;
  for (const auto& [id, table] : catalog->tables()) {
    const bool is_in_lake = lake.registry().Find(id)->revision != kAbsent;
    if (is_in_lake && lake.IsForJob(*catalog, *table->info)) tables.push_back(id);
  }
  const auto is_alive = [&](const lake::Holder& holder) {
    return catalog->IncarnationOf(holder.node) == Incarnation(holder.incarnation);
  };
  WEIR_ASSIGN_OR_RETURN(const std::optional<lake::JobLease> lease, desk.Lease(tables, is_alive));
  if (!lease) return response;
  const TablePath& path = catalog->FindTable(lease->table)->info->path;
  auto& granted = *response.mutable_granted();
  granted.set_table_id(lease->table.value);
  granted.mutable_path()->set_database(path.database);
  granted.mutable_path()->set_table(path.table);
  granted.set_tiering_epoch(lease->epoch);
  return response;
}

Result<std::string> Prepare(const LakeService& lake, const pb::PrepareLakeSnapshotRequest::Table& request,
                            bool ignore_previous) {
  WEIR_ASSIGN_OR_RETURN(const lake::JobDesk desk, lake.job_desk());
  const auto catalog = lake.coordinator().catalog();
  WEIR_ASSIGN_OR_RETURN(const TableEntry* table, GetTable(*catalog, request.table_id()));
  lake::LakeOffsets offsets;
  for (const auto& bucket : request.buckets()) {
    TableBucket id{table->info->id, std::nullopt, BucketId(bucket.id())};
    if (bucket.has_partition_id()) id.partition = PartitionId(bucket.partition_id());
    if (id.partition && catalog->WasDropped(id.table, id.partition)) continue;
    const PartitionEntry* partition = table->FindPartition(id.partition);
    if (partition == nullptr || bucket.id() < 0 || bucket.id() >= std::ssize(partition->buckets)) {
      return Error(ErrorCode::kUnknownTableOrBucket, "there is no {}", id);
    }
    if (bucket.has_log_end_offset() && bucket.log_end_offset() >= 0) offsets[id] = Offset(bucket.log_end_offset());
  }
  const auto keeps = [&](const TableBucket& id) {
    return !ignore_previous && !catalog->WasDropped(id.table, id.partition);
  };
  return desk.Prepare(table->info->id, std::move(offsets), keeps);
}

Result<pb::PrepareLakeSnapshotResponse> OnPrepare(LakeService& lake, const pb::PrepareLakeSnapshotRequest& request) {
  pb::PrepareLakeSnapshotResponse response;
  for (const auto& table : request.tables()) {
    auto& out = *response.add_tables();
    out.set_table_id(table.table_id());
    const Result<std::string> path = Prepare(lake, table, request.ignore_previous());
    SetOutcome(path.status(), out);
    if (path.ok()) out.set_offsets_path(*path);
  }
  return response;
}

Status Register(const LakeService& lake, const pb::CommitLakeSnapshotRequest::Snapshot& snapshot) {
  WEIR_ASSIGN_OR_RETURN(const lake::JobDesk desk, lake.job_desk());
  WEIR_RETURN_IF_ERROR(GetTable(*lake.coordinator().catalog(), snapshot.table_id()));
  return desk.Register(TableId(snapshot.table_id()),
                       {lake::SnapshotId(snapshot.snapshot_id()), snapshot.offsets_path()});
}

Result<pb::CommitLakeSnapshotResponse> OnCommit(LakeService& lake, const pb::CommitLakeSnapshotRequest& request) {
  if (request.snapshots().empty() && !request.inline_offsets().empty()) {
    return Error(ErrorCode::kUnsupportedVersion, "the tiering job of Fluss 0.8 is not served; use 0.9 or later");
  }
  pb::CommitLakeSnapshotResponse response;
  for (const auto& snapshot : request.snapshots()) {
    auto& out = *response.add_tables();
    out.set_table_id(snapshot.table_id());
    SetOutcome(Register(lake, snapshot), out);
  }
  return response;
}

}  // namespace

void AddLakeHandlers(Router& router, LakeService& lake, Executor& control_pool) {
  router[ApiKey::kGetLakeSnapshot] = ControlCall(OnGetSnapshot, lake, control_pool);
  router[ApiKey::kLakeStatus] = ControlCall(OnStatus, lake, control_pool);
  router[ApiKey::kTieringHeartbeat] = ControlCall(OnHeartbeat, lake, control_pool);
  router[ApiKey::kPrepareLakeSnapshot] = ControlCall(OnPrepare, lake, lake.pool());
  router[ApiKey::kCommitLakeSnapshot] = ControlCall(OnCommit, lake, lake.pool());
}

}  // namespace weir
