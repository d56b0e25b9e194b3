#include "weir/coordinator/tables.h"

#include "weir/coordinator/cluster_settings.h"
#include "weir/coordinator/partitions.h"
#include "weir/coordinator/placement.h"
#include "weir/schema/names.h"
#include "weir/schema/option_keys.h"
#include "weir/schema/table_defaults.h"
#include "weir/schema/validation.h"

namespace weir {
namespace {

constexpr ErrorCode kBadAlter = ErrorCode::kInvalidAlterTable;
constexpr LakeFormat kDefaultLakeFormat = LakeFormat::kPaimon;

TableDefaults DefaultsOf(const CatalogEdit& edit) {
  const CoordinatorOptions& options = edit.options();
  const ClusterSettings& settings = edit.catalog().settings();
  const int32_t replicas = options.default_replication_factor.value_or(edit.catalog().members().size() >= 3 ? 3 : 1);
  return {settings.default_bucket_count.value_or(options.default_bucket_count),
          settings.default_replication_factor.value_or(replicas),
          settings.lake_format ? settings.lake_format : options.lake_format};
}

Status CheckBucketCount(int32_t count, const CoordinatorOptions& options) {
  if (count < 1) return Error(ErrorCode::kInvalidArgument, "the bucket count must be at least 1, not {}", count);
  if (count <= options.max_bucket_count) return {};
  return Error(ErrorCode::kBucketMaxNum, "{} buckets are more than the server's max.bucket.num, {}", count,
               options.max_bucket_count);
}

Status CheckKindIsAllowed(const TableInfo& table, const CoordinatorOptions& options) {
  if (table.has_primary_key() ? options.allow_kv_tables : options.allow_log_tables) return {};
  return Error(ErrorCode::kInvalidTable, "the server's allow.create.{}.tables is false",
               table.has_primary_key() ? "kv" : "log");
}

// The format fixes the encoding of keys and their buckets, so only a table that has neither can be given one later.
Status SettleLakeFormat(TableInfo& draft, const TableInfo& before, std::optional<LakeFormat> default_format) {
  Properties& properties = draft.descriptor.properties;
  WEIR_ASSIGN_OR_RETURN(const TableOptions options, TableOptions::Parse(properties));
  if (before.options.lake_format || (!options.lake_enabled && !options.lake_format)) return {};
  if (before.bucket_key.empty()) {
    properties.emplace(option::kLakeFormat, format_as(default_format.value_or(kDefaultLakeFormat)));
    return {};
  }
  return Error(kBadAlter,
               "{} has a {} key and was created with no lake format, which decides how keys are encoded and bucketed: "
               "create a new table with '{}' or '{}' set, and copy the rows to it",
               before.path, before.has_primary_key() ? "primary" : "bucket", option::kLakeEnabled, option::kLakeFormat);
}

void Put(CatalogEdit& edit, const TableInfo& table) {
  edit.PutTable(table);
  if (!table.options.auto_partition.enabled) return;
  edit.Then([id = table.id](CatalogEdit& next) { return MaintainPartitionsOf(next, id); });
}

Status CheckOptionChange(const TableInfo& table, const PropertyUpdate& change) {
  if (const Status exists = CheckOptionExists(change.key); !exists.ok()) return exists.error().WithCode(kBadAlter);
  if (!IsAlterable(change.key) && (change.key != option::kLakeFormat || table.options.lake_format)) {
    return Error(kBadAlter, "'{}' is fixed when a table is created", change.key);
  }
  if ((change.key == option::kLakeDatabase || change.key == option::kLakeTable) && table.options.lake_enabled) {
    return Error(kBadAlter, "'{}' can change only while '{}' is false", change.key, option::kLakeEnabled);
  }
  if (change.key == option::kKvStandbyReplica && !table.has_primary_key()) {
    return Error(kBadAlter, "'{}' is only for tables with a primary key", change.key);
  }
  if (change.key == option::kKvTtl && change.value.has_value() != table.options.kv_ttl.has_value()) {
    return Error(kBadAlter, "'{}' can change but not be added or removed, because it decides how rows are stored",
                 change.key);
  }
  return {};
}

Status ChangeProperties(TableInfo& table, const std::vector<PropertyUpdate>& changes, int32_t default_replicas) {
  for (const PropertyUpdate& change : changes) {
    const bool is_option = change.key.starts_with(option::kPrefix);
    if (is_option) WEIR_RETURN_IF_ERROR(CheckOptionChange(table, change));
    change.ApplyTo(is_option ? table.descriptor.properties : table.descriptor.custom_properties);
  }
  table.descriptor = WithDefaults(std::move(table.descriptor), {.replication_factor = default_replicas});
  return {};
}

Status AddColumns(TableInfo& table, const std::vector<NewColumn>& columns) {
  if (table.schema_id.value >= kMaxSchemaVersions) {
    return Error(kBadAlter, "a table can have at most {} versions of its schema", kMaxSchemaVersions);
  }
  Schema& schema = table.descriptor.schema;
  table.earlier_schemas[table.schema_id] = schema;
  ++table.schema_id.value;
  for (const auto& [column, aggregate] : columns) {
    if (schema.FindColumn(column.name)) return Error(kBadAlter, "the column '{}' already exists", column.name);
    if (!column.type.nullable) {
      return Error(ErrorCode::kInvalidArgument, "the new column '{}' must be nullable, as older rows lack it",
                   column.name);
    }
    schema.AddColumn(column);
    if (aggregate) schema.aggregates[column.name] = *aggregate;
  }
  return {};
}

Status ChangeBucketCount(TableInfo& table, int32_t count, const CoordinatorOptions& options) {
  if (!table.is_partitioned()) {
    return Error(kBadAlter, "the bucket count can change only for new partitions, and {} has no partition key",
                 table.path);
  }
  WEIR_RETURN_IF_ERROR(CheckBucketCount(count, options));
  if (std::exchange(table.descriptor.bucket_count, count) != count) ++table.bucket_count_epoch;
  return {};
}

}  // namespace

Result<std::shared_ptr<const TableInfo>> DraftNewTable(const CatalogEdit& edit, const TablePath& path,
                                                       const TableDescriptor& descriptor) {
  const CoordinatorOptions& options = edit.options();
  WEIR_RETURN_IF_ERROR(CheckTablePath(path));
  TableInfo draft{.id = edit.catalog().next_ids().table,
                  .path = path,
                  .descriptor = WithDefaults(descriptor, DefaultsOf(edit)),
                  .created = edit.now(),
                  .modified = edit.now()};
  if (const auto given = TableOptions::Parse(descriptor.properties); given.ok() && given->lake_enabled) {
    draft.descriptor.properties.emplace(option::kLakeFormat, format_as(kDefaultLakeFormat));
  }
  draft.descriptor.schema.AssignFieldIds();
  WEIR_ASSIGN_OR_RETURN(auto table, ValidateTable(std::move(draft)));
  WEIR_RETURN_IF_ERROR(CheckKindIsAllowed(*table, options));
  WEIR_RETURN_IF_ERROR(CheckBucketCount(*table->descriptor.bucket_count, options));

  WEIR_RETURN_IF_ERROR(edit.catalog().GetDatabase(path.database));
  if (edit.catalog().FindTable(path) != nullptr)
    return Error(ErrorCode::kTableAlreadyExist, "the table {} already exists", path);
  return table;
}

Status CreateTable(CatalogEdit& edit, const TablePath& path, const TableDescriptor& descriptor) {
  WEIR_ASSIGN_OR_RETURN(const auto table, DraftNewTable(edit, path, descriptor));
  WEIR_CHECK(edit.NewTableId() == table->id);
  Put(edit, *table);
  return table->is_partitioned() ? Status() : AddBuckets(edit, *table, std::nullopt);
}

Result<std::shared_ptr<const TableInfo>> DraftAlteredTable(const CatalogEdit& edit, const TablePath& path,
                                                           const TableChanges& changes) {
  WEIR_RETURN_IF_ERROR(CheckTablePath(path));
  if (!changes.properties.empty() && !changes.added_columns.empty()) {
    return Error(kBadAlter, "one request can change a table's properties or its columns, but not both");
  }
  WEIR_ASSIGN_OR_RETURN(const TableEntry* entry, edit.catalog().GetTable(path));
  const TableDefaults defaults = DefaultsOf(edit);
  TableInfo draft = *entry->info;
  WEIR_RETURN_IF_ERROR(ChangeProperties(draft, changes.properties, defaults.replication_factor));
  WEIR_RETURN_IF_ERROR(SettleLakeFormat(draft, *entry->info, defaults.lake_format));
  if (!changes.added_columns.empty()) WEIR_RETURN_IF_ERROR(AddColumns(draft, changes.added_columns));
  if (changes.bucket_count) WEIR_RETURN_IF_ERROR(ChangeBucketCount(draft, *changes.bucket_count, edit.options()));
  if (draft.descriptor == entry->info->descriptor) return entry->info;

  draft.modified = std::max(draft.modified, edit.now());
  WEIR_ASSIGN_OR_RETURN(auto table, ValidateTable(std::move(draft)));
  if (const int32_t factor = table->options.replication_factor; factor != entry->info->options.replication_factor) {
    WEIR_RETURN_IF_ERROR(CheckReplicationFactor(edit.catalog(), factor));
  }
  return table;
}

Status AlterTable(CatalogEdit& edit, const TablePath& path, const TableChanges& changes) {
  WEIR_ASSIGN_OR_RETURN(const auto table, DraftAlteredTable(edit, path, changes));
  if (table != edit.catalog().FindTable(path)->info) Put(edit, *table);
  return {};
}

Status DropTable(CatalogEdit& edit, const TablePath& path) {
  WEIR_ASSIGN_OR_RETURN(const TableEntry* table, edit.catalog().GetTable(path));
  edit.DeleteTable(table->info->id);
  return {};
}

}  // namespace weir
