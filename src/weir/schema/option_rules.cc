#include "weir/schema/option_rules.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "weir/schema/merge_rules.h"
#include "weir/schema/option_keys.h"
#include "weir/schema/partition_calendar.h"
#include "weir/schema/table_info.h"

namespace weir {
namespace {

using enum TypeKind;

constexpr ErrorCode kBadOption = ErrorCode::kInvalidConfig;

constexpr TypeKind kVersionTypes[] = {kInt, kBigInt, kTimestamp, kTimestampLtz};
constexpr TypeKind kTtlTimeTypes[] = {kBigInt, kTimestamp, kTimestampLtz};
constexpr TypeKind kStatisticsTypes[] = {kBoolean, kTinyInt, kSmallInt, kInt,  kBigInt, kFloat,     kDouble,
                                         kChar,    kString,  kDecimal,  kDate, kTime,   kTimestamp, kTimestampLtz};

// `user` is the option or function that names the column. No `types` allows any.
Status CheckColumnType(const Schema& schema, std::string_view user, std::string_view name,
                       std::span<const TypeKind> types) {
  const std::optional<int32_t> position = schema.FindColumn(name);
  if (!position) return Error(kBadOption, "'{}' names the column '{}', which is not in the schema", user, name);
  const DataType& type = schema.columns[*position].type;
  if (types.empty() || std::ranges::count(types, type.kind) > 0) return {};
  return Error(kBadOption, "'{}' takes {}, and the column '{}' is {}", user, fmt::to_string(fmt::join(types, ", ")),
               name, type);
}

Status CheckKindOfTable(const TableInfo& table) {
  const Properties& properties = table.descriptor.properties;
  for (const auto& [key, value] : properties) WEIR_RETURN_IF_ERROR(CheckOptionExists(key));
  if (table.has_primary_key()) {
    if (!properties.contains(option::kStatisticsColumns)) return {};
    return Error(kBadOption, "'{}' is only for tables with no primary key", option::kStatisticsColumns);
  }
  for (const std::string_view key : {option::kMergeEngine, option::kDeleteBehavior, option::kKvTtl}) {
    if (properties.contains(key)) return Error(kBadOption, "'{}' is only for tables with a primary key", key);
  }
  return {};
}

Status CheckLog(const TableInfo& table) {
  const TableOptions& options = table.options;
  if (table.has_primary_key() && options.kv_format == RowFormat::kCompacted &&
      options.log_format == LogFormat::kIndexed) {
    return Error(kBadOption, "'{}' must be ARROW or COMPACTED when the KV format is COMPACTED", option::kLogFormat);
  }
  if (options.log_ttl && options.log_local_ttl > options.log_ttl) {
    return Error(kBadOption, "'{}' cannot be longer than '{}'", option::kLogLocalTtl, option::kLogTtl);
  }
  return {};
}

Status CheckStatistics(const TableInfo& table) {
  const std::vector<std::string>& names = table.options.statistics_columns;
  if (names.empty() && table.descriptor.properties.contains(option::kStatisticsColumns)) {
    return Error(kBadOption, "'{}' must be '*' or a list of columns", option::kStatisticsColumns);
  }
  if (names.size() == 1 && names.front() == "*") return {};
  for (const std::string& name : names) {
    WEIR_RETURN_IF_ERROR(CheckColumnType(table.schema(), option::kStatisticsColumns, name, kStatisticsTypes));
  }
  return {};
}

Status CheckRowTtl(const TableInfo& table) {
  const TableOptions& options = table.options;
  if (options.kv_value_layout_version != (options.kv_ttl ? 2 : 1)) {
    return Error(kBadOption, "'{}' must be 2 with '{}' and 1 without: leave it unset", option::kKvValueLayoutVersion,
                 option::kKvTtl);
  }
  if (!options.kv_ttl_time_column) return {};
  if (!options.kv_ttl) return Error(kBadOption, "'{}' needs '{}'", option::kKvTtlTimeColumn, option::kKvTtl);
  return CheckColumnType(table.schema(), option::kKvTtlTimeColumn, *options.kv_ttl_time_column, kTtlTimeTypes);
}

Status CheckAggregate(const Schema& schema, std::string_view column, const AggregateSpec& aggregate) {
  const std::span<const AggregateRule> rules = AggregateRules();
  const auto rule = std::ranges::find(rules, aggregate.function, &AggregateRule::name);
  if (rule == rules.end()) {
    std::vector<std::string_view> names;
    for (const AggregateRule& known : rules) names.push_back(known.name);
    return Error(kBadOption, "'{}', on the column '{}', is not an aggregate function: the nearest is '{}'",
                 aggregate.function, column, NearestName(aggregate.function, names));
  }
  for (const auto& [name, value] : aggregate.parameters) {
    if (std::ranges::count(rule->parameters, name) == 0) {
      return Error(kBadOption, "'{}', on the column '{}', has no parameter '{}'", rule->name, column, name);
    }
    if (value.empty())
      return Error(kBadOption, "'{}', on the column '{}', has an empty '{}'", rule->name, column, name);
  }
  return CheckColumnType(schema, rule->name, column, rule->types);
}

Status CheckMergeEngine(const TableInfo& table) {
  const TableOptions& options = table.options;
  const std::span<const MergeEngineRule> rules = MergeEngineRules();
  const auto found = std::ranges::find(rules, options.merge_engine, &MergeEngineRule::name);
  const MergeEngineRule engine = found == rules.end() ? MergeEngineRule{.allows_deletes = true} : *found;

  for (const auto& [column, aggregate] : table.schema().aggregates) {
    if (!engine.uses_aggregates) {
      return Error(kBadOption, "the column '{}' has an aggregate function, so '{}' must be aggregation", column,
                   option::kMergeEngine);
    }
    WEIR_RETURN_IF_ERROR(CheckAggregate(table.schema(), column, aggregate));
  }
  if (!engine.allows_deletes && options.delete_behavior == DeleteBehavior::kAllow) {
    return Error(kBadOption, "'{}' must be IGNORE or DISABLE with the {} merge engine", option::kDeleteBehavior,
                 engine.name);
  }
  if (!engine.allows_wal_image && options.changelog_image == ChangelogImage::kWal) {
    return Error(kBadOption, "'{}' must be FULL with the {} merge engine", option::kChangelogImage, engine.name);
  }
  if (!engine.needs_version_column) return {};
  if (!options.version_column)
    return Error(kBadOption, "the {} merge engine needs '{}'", engine.name, option::kVersionColumn);
  return CheckColumnType(table.schema(), option::kVersionColumn, *options.version_column, kVersionTypes);
}

Status CheckAutoPartition(const TableInfo& table) {
  constexpr ErrorCode kBadTable = ErrorCode::kInvalidTable;
  constexpr std::string_view kDateFormat = "yyyy-MM-dd";
  const AutoPartitionOptions& options = table.options.auto_partition;
  if (!table.is_partitioned()) {
    if (options.enabled) return Error(kBadOption, "'{}' needs a partition key", option::kAutoPartition);
    return {};
  }
  // These options are checked even while they are unused, because they cannot be mended later.
  WEIR_RETURN_IF_ERROR(PartitionCalendar::Make(options));
  const std::optional<size_t> time_key = table.FindTimePartitionKey();
  if (!time_key) return Error(kBadTable, "'{}' must name a column of the partition key", option::kAutoPartitionKey);
  if (!options.enabled) return {};

  if (table.partition_key.size() > 1) {
    if (!options.key)
      return Error(kBadTable, "with several partition keys, '{}' must say which is the time",
                   option::kAutoPartitionKey);
    if (options.precreate > 0)
      return Error(kBadTable, "with several partition keys, '{}' must be 0", option::kPrecreate);
  }
  const Field& column = table.schema().columns[table.partition_key[*time_key]];
  if (column.type.kind == kDate && options.format != kDateFormat) {
    return Error(kBadTable, "the partition key '{}' is a DATE, so '{}' must be DAY and '{}' must be {}", column.name,
                 option::kTimeUnit, option::kTimeFormat, kDateFormat);
  }
  return {};
}

Status CheckHistoricalPartition(const TableInfo& table) {
  if (!table.options.lake_historical_partition || table.options.lake_enabled) return {};
  return Error(kBadOption, "'{}' needs '{}'", option::kLakeHistoricalPartition, option::kLakeEnabled);
}

}  // namespace

Status CheckOptionRules(const TableInfo& table) {
  for (const auto check : {CheckKindOfTable, CheckLog, CheckStatistics, CheckRowTtl, CheckMergeEngine,
                           CheckAutoPartition, CheckHistoricalPartition}) {
    WEIR_RETURN_IF_ERROR(check(table));
  }
  return {};
}

}  // namespace weir
