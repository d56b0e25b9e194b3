#include "weir/server/handlers/catalog.h"

#include <absl/strings/ascii.h>

#include "proto/fluss.pb.h"
#include "weir/coordinator/coordinator.h"
#include "weir/coordinator/databases.h"
#include "weir/coordinator/partitions.h"
#include "weir/coordinator/tables.h"
#include "weir/schema/json.h"
#include "weir/schema/names.h"
#include "weir/server/handlers/catalog_cluster.h"
#include "weir/server/handlers/control_call.h"
#include "weir/server/lake_ddl.h"
#include "weir/server/lake_service.h"

namespace weir {
namespace {

template <typename T>
using Repeated = google::protobuf::RepeatedPtrField<T>;

// The answer to a change whose caller may have asked for one kind of failure to be ignored.
Result<pb::Empty> Answer(const Status& status, bool ignore, ErrorCode ignored) {
  if (status.ok() || (ignore && status.error().code() == ignored)) return pb::Empty();
  return status.error();
}

pb::ExistsResponse Exists(bool exists) {
  pb::ExistsResponse response;
  response.set_exists(exists);
  return response;
}

Properties PropertiesOf(const Repeated<pb::KeyValue>& pairs) {
  Properties properties;
  for (const pb::KeyValue& pair : pairs) properties[pair.key()] = pair.value();
  return properties;
}

Result<std::vector<PropertyUpdate>> UpdatesOf(const Repeated<pb::PropertyChange>& changes) {
  std::vector<PropertyUpdate> updates;
  for (const pb::PropertyChange& change : changes) {
    WEIR_ASSIGN_OR_RETURN(updates.emplace_back(), UpdateOf(change));
  }
  return updates;
}

// ---- Databases

Result<pb::Empty> OnCreateDatabase(Coordinator& coordinator, const pb::CreateDatabaseRequest& request) {
  WEIR_ASSIGN_OR_RETURN(const auto descriptor, ParseDatabaseDescriptor(request.json().empty() ? "{}" : request.json()));
  return Answer(coordinator.Change(CreateDatabase, request.name(), descriptor), request.ignore_if_exists(),
                ErrorCode::kDatabaseAlreadyExist);
}

Result<pb::Empty> OnAlterDatabase(Coordinator& coordinator, const pb::AlterDatabaseRequest& request) {
  DatabaseChanges changes;
  WEIR_ASSIGN_OR_RETURN(changes.properties, UpdatesOf(request.changes()));
  if (request.has_comment()) changes.comment = request.comment();
  return Answer(coordinator.Change(AlterDatabase, request.name(), changes), request.ignore_if_missing(),
                ErrorCode::kDatabaseNotExist);
}

Result<pb::Empty> OnDropDatabase(Coordinator& coordinator, const pb::DropDatabaseRequest& request) {
  return Answer(coordinator.Change(DropDatabase, request.name(), request.cascade()), request.ignore_if_missing(),
                ErrorCode::kDatabaseNotExist);
}

Result<pb::ExistsResponse> OnDatabaseExists(Coordinator& coordinator, const pb::DatabaseRequest& request) {
  return Exists(coordinator.catalog()->databases().contains(request.name()));
}

Result<pb::DatabaseInfoResponse> OnGetDatabaseInfo(Coordinator& coordinator, const pb::DatabaseRequest& request) {
  const auto catalog = coordinator.catalog();
  WEIR_ASSIGN_OR_RETURN(const DatabaseEntry* database, catalog->GetDatabase(request.name()));
  pb::DatabaseInfoResponse response;
  response.set_json(ToJson(database->info.descriptor));
  response.set_created_ms(ToEpochMillis(database->info.created));
  response.set_modified_ms(ToEpochMillis(database->info.modified));
  return response;
}

Result<pb::ListDatabasesResponse> OnListDatabases(Coordinator& coordinator, const pb::ListDatabasesRequest& request) {
  const auto catalog = coordinator.catalog();
  pb::ListDatabasesResponse response;
  for (const auto& [name, database] : catalog->databases()) {
    if (!request.with_summaries()) {
      response.add_names(name);
      continue;
    }
    auto& summary = *response.add_summaries();
    summary.set_name(name);
    summary.set_created_ms(ToEpochMillis(database->info.created));
    summary.set_table_count(static_cast<int32_t>(database->tables.size()));
  }
  return response;
}

// ---- Tables

Result<pb::Empty> OnCreateTable(LakeService& lake, const pb::CreateTableRequest& request) {
  WEIR_ASSIGN_OR_RETURN(const TableDescriptor descriptor, ParseTableDescriptor(request.json()));
  return Answer(CreateTableAndLake(lake, PathOf(request.path()), descriptor), request.ignore_if_exists(),
                ErrorCode::kTableAlreadyExist);
}

Result<NewColumn> ColumnOf(const pb::AlterTableRequest::AddColumn& request) {
  constexpr int32_t kLast = 0;
  if (request.position() != kLast) {
    return Error(ErrorCode::kInvalidArgument, "the column '{}' can be added only at the end", request.name());
  }
  NewColumn added{.column = {.name = request.name()}};
  WEIR_ASSIGN_OR_RETURN(added.column.type, ParseDataType(request.type_json()));
  if (request.has_comment()) added.column.comment = request.comment();
  if (request.has_aggregate_function()) {
    added.aggregate = {absl::AsciiStrToLower(request.aggregate_function()),
                       PropertiesOf(request.aggregate_parameters())};
  }
  return added;
}

Result<pb::Empty> OnAlterTable(LakeService& lake, const pb::AlterTableRequest& request) {
  if (request.dropped_columns_size() + request.renamed_columns_size() + request.modified_columns_size() > 0) {
    return Error(ErrorCode::kInvalidArgument, "a column can be added, but not dropped, renamed or modified");
  }
  TableChanges changes;
  WEIR_ASSIGN_OR_RETURN(changes.properties, UpdatesOf(request.changes()));
  for (const auto& column : request.added_columns()) {
    WEIR_ASSIGN_OR_RETURN(changes.added_columns.emplace_back(), ColumnOf(column));
  }
  if (request.has_new_bucket_count()) changes.bucket_count = request.new_bucket_count().count();
  return Answer(AlterTableAndLake(lake, PathOf(request.path()), changes), request.ignore_if_missing(),
                ErrorCode::kTableNotExist);
}

Result<pb::Empty> OnDropTable(Coordinator& coordinator, const pb::DropTableRequest& request) {
  return Answer(coordinator.Change(DropTable, PathOf(request.path())), request.ignore_if_missing(),
                ErrorCode::kTableNotExist);
}

Result<pb::ExistsResponse> OnTableExists(Coordinator& coordinator, const pb::TableRequest& request) {
  return Exists(coordinator.catalog()->FindTable(PathOf(request.path())) != nullptr);
}

Result<pb::ListTablesResponse> OnListTables(Coordinator& coordinator, const pb::DatabaseRequest& request) {
  const auto catalog = coordinator.catalog();
  WEIR_ASSIGN_OR_RETURN(const DatabaseEntry* database, catalog->GetDatabase(request.name()));
  pb::ListTablesResponse response;
  for (const auto& [name, id] : database->tables) response.add_names(name);
  return response;
}

Result<pb::TableInfoResponse> OnGetTableInfo(LakeService& lake, const pb::TableRequest& request) {
  const auto catalog = lake.coordinator().catalog();
  WEIR_ASSIGN_OR_RETURN(const TableEntry* table, catalog->GetTable(PathOf(request.path())));
  pb::TableInfoResponse response;
  DescribeTable(*table->info, response);
  const TableOptions& options = table->info->options;
  if (!options.lake_enabled || !options.lake_format) return response;
  // A connector makes its own catalogue of the lake from these.
  TableDescriptor descriptor = table->info->descriptor;
  for (const auto& [name, value] : lake.PublicSettingsOf(*options.lake_format)) {
    descriptor.properties[fmt::format("table.datalake.{}.{}", *options.lake_format, name)] = value;
  }
  response.set_json(ToJson(descriptor));
  return response;
}

Result<pb::TableSchemaResponse> OnGetTableSchema(Coordinator& coordinator, const pb::TableSchemaRequest& request) {
  const auto catalog = coordinator.catalog();
  const Result<const TableEntry*> table = catalog->GetTable(PathOf(request.path()));
  if (!table.ok()) return table.error().WithCode(ErrorCode::kSchemaNotExist);  // As clients expect.
  const TableInfo& info = *(*table)->info;
  const SchemaId id = request.has_schema_id() ? SchemaId(request.schema_id()) : info.schema_id;
  const Schema* schema = info.FindSchema(id);
  if (schema == nullptr) return Error(ErrorCode::kSchemaNotExist, "{} has no schema with the id {}", info.path, id);
  pb::TableSchemaResponse response;
  response.set_schema_id(id.value);
  response.set_json(ToJson(*schema));
  return response;
}

// ---- Partitions

Result<pb::Empty> OnCreatePartition(Coordinator& coordinator, const pb::PartitionRequest& request) {
  return Answer(coordinator.Change(CreatePartition, PathOf(request.path()), PropertiesOf(request.spec().values())),
                request.ignore_if_done(), ErrorCode::kPartitionAlreadyExist);
}

Result<pb::Empty> OnDropPartition(Coordinator& coordinator, const pb::PartitionRequest& request) {
  return Answer(coordinator.Change(DropPartition, PathOf(request.path()), PropertiesOf(request.spec().values())),
                request.ignore_if_done(), ErrorCode::kPartitionNotExist);
}

void DescribePartition(const TableInfo& table, const PartitionEntry& partition,
                       pb::ListPartitionsResponse::Partition& out) {
  out.set_id(partition.id->value);
  out.set_bucket_count(static_cast<int32_t>(partition.buckets.size()));
  auto key = table.descriptor.partition_key.begin();
  for (const std::string_view value : SplitPartitionName(partition.name)) {
    pb::KeyValue& pair = *out.mutable_spec()->add_values();
    pair.set_key(*key++);
    pair.set_value(value);
  }
}

Result<pb::ListPartitionsResponse> OnListPartitions(Coordinator& coordinator,
                                                    const pb::ListPartitionsRequest& request) {
  const auto catalog = coordinator.catalog();
  WEIR_ASSIGN_OR_RETURN(const TableEntry* table, catalog->GetTable(PathOf(request.path())));
  WEIR_ASSIGN_OR_RETURN(const auto partitions, ListPartitions(*table, PropertiesOf(request.filter().values())));
  pb::ListPartitionsResponse response;
  for (const PartitionEntry* partition : partitions)
    DescribePartition(*table->info, *partition, *response.add_partitions());
  // There are none, and saying that none were left out saves the client a further call.
  if (request.with_system_partitions()) response.set_has_system_partitions(true);
  return response;
}

}  // namespace

void AddCatalogHandlers(Router& router, LakeService& lake, Executor& pool, Executor& table_pool) {
  Coordinator& coordinator = lake.coordinator();
  const auto add = [&](ApiKey key, auto function) { router[key] = ControlCall(function, coordinator, pool); };
  add(ApiKey::kCreateDatabase, OnCreateDatabase);
  add(ApiKey::kAlterDatabase, OnAlterDatabase);
  add(ApiKey::kDropDatabase, OnDropDatabase);
  add(ApiKey::kDatabaseExists, OnDatabaseExists);
  add(ApiKey::kGetDatabaseInfo, OnGetDatabaseInfo);
  add(ApiKey::kListDatabases, OnListDatabases);

  router[ApiKey::kCreateTable] = ControlCall(OnCreateTable, lake, table_pool);
  router[ApiKey::kAlterTable] = ControlCall(OnAlterTable, lake, table_pool);
  router[ApiKey::kGetTableInfo] = ControlCall(OnGetTableInfo, lake, pool);
  add(ApiKey::kDropTable, OnDropTable);
  add(ApiKey::kTableExists, OnTableExists);
  add(ApiKey::kListTables, OnListTables);
  add(ApiKey::kGetTableSchema, OnGetTableSchema);

  add(ApiKey::kCreatePartition, OnCreatePartition);
  add(ApiKey::kDropPartition, OnDropPartition);
  add(ApiKey::kListPartitions, OnListPartitions);

  add(ApiKey::kGetMetadata, OnGetMetadata);
  add(ApiKey::kGetClusterHealth, OnGetClusterHealth);
  add(ApiKey::kInitWriter, OnInitWriter);
}

}  // namespace weir
