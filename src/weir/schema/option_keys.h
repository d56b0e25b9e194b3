// schema/option_keys.h: the table options that code other than their parser names.
#pragma once

#include <string_view>

namespace weir::option {

inline constexpr std::string_view kPrefix = "table.";

inline constexpr std::string_view kReplicationFactor = "table.replication.factor";
inline constexpr std::string_view kLogFormat = "table.log.format";
inline constexpr std::string_view kLogTtl = "table.log.ttl";
inline constexpr std::string_view kLogLocalTtl = "table.log.local-ttl";
inline constexpr std::string_view kStatisticsColumns = "table.statistics.columns";

inline constexpr std::string_view kKvFormatVersion = "table.kv.format-version";
inline constexpr std::string_view kKvValueLayoutVersion = "table.kv.value-layout-version";
inline constexpr std::string_view kKvStandbyReplica = "table.kv.standby-replica.enabled";
inline constexpr std::string_view kKvTtl = "table.kv.ttl";
inline constexpr std::string_view kKvTtlTimeColumn = "table.kv.ttl.time-column";

inline constexpr std::string_view kMergeEngine = "table.merge-engine";
inline constexpr std::string_view kVersionColumn = "table.merge-engine.versioned.ver-column";
inline constexpr std::string_view kDeleteBehavior = "table.delete.behavior";
inline constexpr std::string_view kChangelogImage = "table.changelog.image";

inline constexpr std::string_view kAutoPartition = "table.auto-partition.enabled";
inline constexpr std::string_view kAutoPartitionKey = "table.auto-partition.key";
inline constexpr std::string_view kTimeUnit = "table.auto-partition.time-unit";
inline constexpr std::string_view kTimeFormat = "table.auto-partition.time-format";
inline constexpr std::string_view kTimeZone = "table.auto-partition.time-zone";
inline constexpr std::string_view kPrecreate = "table.auto-partition.num-precreate";

inline constexpr std::string_view kLakeEnabled = "table.datalake.enabled";
inline constexpr std::string_view kLakeFormat = "table.datalake.format";
inline constexpr std::string_view kLakeDatabase = "table.datalake.database-name";
inline constexpr std::string_view kLakeTable = "table.datalake.table-name";
inline constexpr std::string_view kLakeHistoricalPartition = "table.datalake.historical-partition.enabled";

}  // namespace weir::option
