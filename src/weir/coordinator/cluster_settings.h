// coordinator/cluster_settings.h: the settings that can change while a cluster runs. Each that is set overrides what
// every node was started with. A new one takes a field here and a row in cluster_settings.cc.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "weir/coordinator/property_update.h"
#include "weir/schema/table_options.h"

namespace weir {

class CatalogEdit;

struct ClusterSettings {
  std::optional<int32_t> default_bucket_count;
  std::optional<int32_t> default_replication_factor;
  std::optional<LakeFormat> lake_format;
  std::optional<bool> lake_by_flink;
  std::optional<Milliseconds> snapshot_interval;
  std::optional<int32_t> min_in_sync;
  std::optional<double> disk_limit_ratio;
  std::optional<double> disk_recover_ratio;
  std::optional<size_t> move_bytes_per_second;
  std::optional<int32_t> moves_at_once;

  std::map<LakeFormat, Properties> lake;  // Each format's `datalake.FORMAT.*`, without that prefix.

  Properties given;  // As they were written.

  // It passes over the names that only a later release knows.
  static Result<ClusterSettings> Parse(Properties given);
};

// Of `datalake.FORMAT.NAME`, where the names are each format's own.
std::optional<std::pair<LakeFormat, std::string>> SplitLakeSetting(std::string_view name);
// Of `weir.lake.tierer`: whether it names Fluss's Flink job.
Result<bool> ParseLakeTierer(std::string_view text);

bool IsClusterSetting(std::string_view name);

// Judges the settings that a change would leave, as a server judges those that it starts with.
using SettingsCheck = std::function<Status(const Properties& settings)>;
// Makes all of the updates, or fails with kConfig.
Status AlterSettings(CatalogEdit& edit, const std::vector<PropertyUpdate>& updates, const SettingsCheck& check);

}  // namespace weir
