#include "weir/coordinator/cluster_settings.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include "weir/coordinator/catalog_edit.h"

namespace weir {
namespace {

struct Setting {
  std::string_view name;
  Status (*apply)(ClusterSettings& settings, std::string_view text);
};

Result<int32_t> ParseCount(std::string_view text) {
  WEIR_ASSIGN_OR_RETURN(const int64_t count, ParseInteger(text, 1, INT32_MAX));
  return static_cast<int32_t>(count);
}

template <auto Field, auto Parser>
Status Set(ClusterSettings& settings, std::string_view text) {
  WEIR_ASSIGN_OR_RETURN(settings.*Field, Parser(text));
  return {};
}

constexpr Setting kSettings[] = {
    {"datalake.format", Set<&ClusterSettings::lake_format, ParseLakeFormat>},
    {"default.bucket.number", Set<&ClusterSettings::default_bucket_count, ParseCount>},
    {"default.replication.factor", Set<&ClusterSettings::default_replication_factor, ParseCount>},
    {"kv.snapshot.interval", Set<&ClusterSettings::snapshot_interval, ParseDuration>},
    {"log.replica.min-in-sync-replicas-number", Set<&ClusterSettings::min_in_sync, ParseCount>},
    {"security.sasl.plain.credentials", [](ClusterSettings&, std::string_view) { return Status(); }},  // Used as given.
    {"server.data-disk.write-limit-ratio", Set<&ClusterSettings::disk_limit_ratio, ParseDouble>},
    {"server.data-disk.write-recover-ratio", Set<&ClusterSettings::disk_recover_ratio, ParseDouble>},
    {"weir.lake.tierer", Set<&ClusterSettings::lake_by_flink, ParseLakeTierer>},
    {"weir.rebalance.concurrent-moves", Set<&ClusterSettings::moves_at_once, ParseCount>},
    {"weir.rebalance.throttle", Set<&ClusterSettings::move_bytes_per_second, ParseMemorySize>},
};

Error NotDynamic(std::string_view name) {
  const auto append_name = [](std::string* out, const Setting& setting) { out->append(setting.name); };
  return Error(ErrorCode::kConfig,
               "{} is not a setting that can change while the cluster runs; these are: {}, datalake.FORMAT.*", name,
               absl::StrJoin(kSettings, ", ", append_name));
}

// The tables that are there would seem to have lost their snapshots.
Status CheckLakeStays(const Catalog& catalog, std::string_view name) {
  const auto setting = SplitLakeSetting(name);
  if (!setting || (setting->second != "warehouse" && setting->second != "uri" && setting->second != "catalog.path")) {
    return {};
  }
  for (const auto& [id, table] : catalog.tables()) {
    const TableOptions& options = table->info->options;
    if (!options.lake_enabled || options.lake_format != setting->first) continue;
    return Error(ErrorCode::kConfig, "{} cannot change while {} is tiered there", name, table->info->path);
  }
  return {};
}

}  // namespace

Result<ClusterSettings> ClusterSettings::Parse(Properties given) {
  ClusterSettings settings{.given = std::move(given)};
  for (const Setting& setting : kSettings) {
    const auto text = settings.given.find(setting.name);
    if (text == settings.given.end()) continue;
    const Status applied = setting.apply(settings, text->second);
    if (!applied.ok()) return applied.error().In("{}", setting.name);
  }
  for (const auto& [name, text] : settings.given) {
    if (const auto split = SplitLakeSetting(name)) settings.lake[split->first][split->second] = text;
  }
  return settings;
}

std::optional<std::pair<LakeFormat, std::string>> SplitLakeSetting(std::string_view name) {
  const std::vector<std::string_view> parts = absl::StrSplit(name, absl::MaxSplits('.', 2));
  if (parts.size() < 3 || parts[0] != "datalake") return std::nullopt;
  const Result<LakeFormat> format = ParseLakeFormat(parts[1]);
  if (!format.ok()) return std::nullopt;
  return std::pair(*format, std::string(parts[2]));
}

Result<bool> ParseLakeTierer(std::string_view text) {
  constexpr std::string_view kTierers[] = {"builtin", "flink"};
  WEIR_ASSIGN_OR_RETURN(const size_t choice, ParseChoice(text, kTierers));
  return choice == 1;
}

bool IsClusterSetting(std::string_view name) {
  return std::ranges::count(kSettings, name, &Setting::name) > 0 || SplitLakeSetting(name);
}

Status AlterSettings(CatalogEdit& edit, const std::vector<PropertyUpdate>& updates, const SettingsCheck& check) {
  Properties given = edit.catalog().settings().given;
  for (const PropertyUpdate& update : updates) {
    if (!IsClusterSetting(update.key)) return NotDynamic(update.key);
    const Properties before = given;
    update.ApplyTo(given);
    if (given != before) WEIR_RETURN_IF_ERROR(CheckLakeStays(edit.catalog(), update.key));
  }
  if (given == edit.catalog().settings().given) return {};
  const Result<ClusterSettings> settings = ClusterSettings::Parse(given);
  const Status valid = settings.ok() ? check(given) : settings.status();
  if (!valid.ok()) return valid.error().WithCode(ErrorCode::kConfig);
  edit.PutSettings(*settings);
  return {};
}

}  // namespace weir
