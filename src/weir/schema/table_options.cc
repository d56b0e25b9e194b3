#include "weir/schema/table_options.h"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include "weir/schema/merge_rules.h"
#include "weir/schema/option_keys.h"

namespace weir {
namespace {

// Each in the order of its enum.
constexpr std::string_view kLogFormats[] = {"ARROW", "INDEXED", "COMPACTED"};
constexpr std::string_view kRowFormats[] = {"COMPACTED", "INDEXED"};
constexpr std::string_view kCodecs[] = {"NONE", "LZ4_FRAME", "ZSTD"};
constexpr std::string_view kDeleteBehaviors[] = {"ALLOW", "IGNORE", "DISABLE"};
constexpr std::string_view kChangelogImages[] = {"FULL", "WAL"};
constexpr std::string_view kLakeFormats[] = {"paimon", "iceberg", "lance", "hudi"};
constexpr std::string_view kTimeUnits[] = {"YEAR", "QUARTER", "MONTH", "DAY", "HOUR"};

template <typename Target, typename Value>
Status Set(Target& target, const Result<Value>& parsed) {
  if (parsed.ok()) target = static_cast<Target>(*parsed);
  return parsed.status();
}

Result<std::string> ParseText(std::string_view text) { return std::string(text); }

Result<std::optional<Milliseconds>> ParseRetention(std::string_view text) {
  const bool negative = text.starts_with('-');
  WEIR_ASSIGN_OR_RETURN(const Milliseconds duration, ParseDuration(text.substr(negative ? 1 : 0)));
  return negative || duration == Milliseconds(0) ? std::nullopt : std::optional(duration);
}

Result<Milliseconds> ParsePositiveDuration(std::string_view text) {
  WEIR_ASSIGN_OR_RETURN(const Milliseconds duration, ParseDuration(text));
  if (duration == Milliseconds(0)) return Error(ErrorCode::kInvalidConfig, "'{}' is less than 1ms", text);
  return duration;
}

Result<int64_t> ParseReplicationFactor(std::string_view text) {
  WEIR_ASSIGN_OR_RETURN(const int64_t factor, ParseInteger(text, INT32_MIN, INT32_MAX));
  if (factor < 1) return Error(ErrorCode::kInvalidReplicationFactor, "{} is below the minimum, 1", factor);
  return factor;
}

Result<std::vector<std::string>> ParseNames(std::string_view text) {
  std::vector<std::string> names = absl::StrSplit(text, ',', absl::SkipWhitespace());
  for (std::string& name : names) absl::StripAsciiWhitespace(&name);
  return names;
}

Result<std::string> ParseMergeEngine(std::string_view text) {
  std::vector<std::string_view> names;
  for (const MergeEngineRule& engine : MergeEngineRules()) names.push_back(engine.name);
  WEIR_ASSIGN_OR_RETURN(const size_t choice, ParseChoice(text, names));
  return std::string(names[choice]);
}

enum class Change { kFixed, kAlterable };
using enum Change;

struct Option {
  std::string_view key;
  Change change;
  Status (*parse)(std::string_view text, TableOptions& options);
};

// A row's parser: `parsed` is an expression of `text`. OPTION_ONLY_CHECKED is for options that nothing here acts on.
#define OPTION_SETS(member, parsed) \
  [](std::string_view text, TableOptions& options) { return Set(options.member, parsed); }
#define OPTION_ONLY_CHECKED(parsed) [](std::string_view text, TableOptions&) { return Status((parsed).status()); }

constexpr Option kOptions[] = {
    {option::kReplicationFactor, kAlterable, OPTION_SETS(replication_factor, ParseReplicationFactor(text))},

    {option::kLogFormat, kFixed, OPTION_SETS(log_format, ParseChoice(text, kLogFormats))},
    {"table.log.arrow.compression.type", kFixed, OPTION_SETS(compression.codec, ParseChoice(text, kCodecs))},
    {"table.log.arrow.compression.zstd.level", kFixed, OPTION_SETS(compression.zstd_level, ParseInteger(text, 1, 22))},
    {option::kLogTtl, kAlterable, OPTION_SETS(log_ttl, ParseRetention(text))},
    {option::kLogLocalTtl, kAlterable, OPTION_SETS(log_local_ttl, ParseDuration(text))},
    {"table.log.tiered.local-segments", kAlterable, OPTION_SETS(log_local_segments, ParseInteger(text, 1, INT32_MAX))},
    {option::kStatisticsColumns, kAlterable, OPTION_SETS(statistics_columns, ParseNames(text))},

    {"table.kv.format", kFixed, OPTION_SETS(kv_format, ParseChoice(text, kRowFormats))},
    {option::kKvFormatVersion, kFixed, OPTION_SETS(kv_format_version, ParseInteger(text, 1, 2))},
    {option::kKvValueLayoutVersion, kFixed, OPTION_SETS(kv_value_layout_version, ParseInteger(text, 1, 2))},
    {option::kKvStandbyReplica, kAlterable, OPTION_ONLY_CHECKED(ParseBool(text))},
    {option::kKvTtl, kAlterable, OPTION_SETS(kv_ttl, ParsePositiveDuration(text))},
    {option::kKvTtlTimeColumn, kFixed, OPTION_SETS(kv_ttl_time_column, ParseText(text))},

    {option::kMergeEngine, kFixed, OPTION_SETS(merge_engine, ParseMergeEngine(text))},
    {option::kVersionColumn, kFixed, OPTION_SETS(version_column, ParseText(text))},
    {option::kDeleteBehavior, kFixed, OPTION_SETS(delete_behavior, ParseChoice(text, kDeleteBehaviors))},
    {option::kChangelogImage, kFixed, OPTION_SETS(changelog_image, ParseChoice(text, kChangelogImages))},
    {"table.auto-increment.cache-size", kFixed, OPTION_SETS(auto_increment_cache_size, ParseInteger(text, 1))},

    {option::kAutoPartition, kAlterable, OPTION_SETS(auto_partition.enabled, ParseBool(text))},
    {option::kAutoPartitionKey, kFixed, OPTION_SETS(auto_partition.key, ParseText(text))},
    {option::kTimeUnit, kFixed, OPTION_SETS(auto_partition.unit, ParseChoice(text, kTimeUnits))},
    {option::kTimeFormat, kFixed, OPTION_SETS(auto_partition.format, ParseText(text))},
    {option::kTimeZone, kFixed, OPTION_SETS(auto_partition.time_zone, ParseText(text))},
    {option::kPrecreate, kAlterable, OPTION_SETS(auto_partition.precreate, ParseInteger(text, INT32_MIN, INT32_MAX))},
    {"table.auto-partition.num-retention", kAlterable,
     OPTION_SETS(auto_partition.retention, ParseInteger(text, INT32_MIN, INT32_MAX))},

    {option::kLakeEnabled, kAlterable, OPTION_SETS(lake_enabled, ParseBool(text))},
    {option::kLakeFormat, kFixed, OPTION_SETS(lake_format, ParseLakeFormat(text))},
    {option::kLakeHistoricalPartition, kAlterable, OPTION_SETS(lake_historical_partition, ParseBool(text))},
    {option::kLakeDatabase, kAlterable, OPTION_SETS(lake_database, ParseText(text))},
    {option::kLakeTable, kAlterable, OPTION_SETS(lake_table, ParseText(text))},
    {"table.datalake.freshness", kAlterable, OPTION_SETS(lake_freshness, ParseDuration(text))},
    {"table.datalake.auto-compaction", kAlterable, OPTION_SETS(lake_auto_compaction, ParseBool(text))},
    {"table.datalake.auto-expire-snapshot", kAlterable, OPTION_SETS(lake_auto_expire, ParseBool(text))},
};

const Option* FindOption(std::string_view key) {
  const Option* found = std::ranges::find(kOptions, key, &Option::key);
  return found == std::end(kOptions) ? nullptr : found;
}

}  // namespace

std::string_view format_as(LakeFormat format) { return kLakeFormats[static_cast<size_t>(format)]; }

std::string_view format_as(TimeUnit unit) { return kTimeUnits[static_cast<size_t>(unit)]; }

Result<LakeFormat> ParseLakeFormat(std::string_view text) {
  WEIR_ASSIGN_OR_RETURN(const size_t choice, ParseChoice(text, kLakeFormats));
  return static_cast<LakeFormat>(choice);
}

Result<TableOptions> TableOptions::Parse(const Properties& properties) {
  TableOptions options;
  for (const auto& [key, value] : properties) {
    const Option* option = FindOption(key);
    if (option == nullptr) continue;
    if (const Status parsed = option->parse(value, options); !parsed.ok()) return parsed.error().In("'{}'", key);
  }
  return options;
}

Status CheckOptionExists(std::string_view key) {
  if (FindOption(key) != nullptr) return {};
  return Error(ErrorCode::kInvalidConfig, "'{}' is not a table option: the nearest is '{}'{}", key,
               NearestName(key, AllOptionKeys()),
               key.starts_with(option::kPrefix) ? "" : ", and other keys go in the custom properties");
}

bool IsAlterable(std::string_view key) {
  const Option* option = FindOption(key);
  return option != nullptr && option->change == kAlterable;
}

std::vector<std::string_view> AllOptionKeys() {
  std::vector<std::string_view> keys;
  for (const Option& option : kOptions) keys.push_back(option.key);
  return keys;
}

}  // namespace weir
