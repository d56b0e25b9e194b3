#include "weir/lake/iceberg/options.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/strip.h>

#include "weir/lake/files/parquet.h"

namespace weir::lake::iceberg {
namespace {

// Settings that Weir writes in one way only.
constexpr std::pair<std::string_view, std::string_view> kFixed[] = {
    {"format-version", "2"},
    {"write.format.default", "parquet"},
    {"write.delete.format.default", "parquet"},
    {"write.metadata.compression-codec", "none"},
    {"write.object-storage.enabled", "false"},
    {"commit.manifest-merge.enabled", "true"},
};
// These begin the names that only steer another engine's jobs.
constexpr std::string_view kOfOtherEngines[] = {
    "write.spark.",      "write.distribution-mode",      "write.delete.mode", "write.delete.distribution-mode",
    "write.update.",     "write.delete.isolation-level", "write.merge.",      "write.upsert.enabled",
    "write.wap.enabled", "commit.status-check.",         "commit.retry."};
// These begin the names that would bind Weir, or that Weir or a catalog sets.
constexpr std::string_view kBinding[] = {
    "write.",         "commit.",        "history.",           "encryption.",
    "weir.",          "fluss.",         "current-snapshot-",  "uuid",
    "snapshot-count", "current-schema", "default-sort-order", "default-partition-spec"};

template <typename Target, typename Parsed>
Result<bool> Set(Target& target, Result<Parsed> parsed) {
  WEIR_ASSIGN_OR_RETURN(auto value, std::move(parsed));
  target = Target(std::move(value));
  return true;
}

Result<Metrics> ParseMetrics(std::string_view text) {
  const std::string lower = absl::AsciiStrToLower(text);
  if (lower == "none") return Metrics{false, 0};
  if (lower == "counts") return Metrics{true, 0};
  if (lower == "full") return Metrics{true, SIZE_MAX};
  if (std::string_view length = lower; absl::ConsumePrefix(&length, "truncate(") && absl::ConsumeSuffix(&length, ")")) {
    WEIR_ASSIGN_OR_RETURN(const size_t bound_length, ParseInteger(length, 1, INT32_MAX));
    return Metrics{true, bound_length};
  }
  return Error(ErrorCode::kInvalidConfig, "'{}' is not none, counts, truncate(N) or full", text);
}

Result<std::string> ParseCodec(std::string_view text) {
  std::string name = absl::AsciiStrToLower(text);
  WEIR_RETURN_IF_ERROR(CheckCodec(name));
  return name;
}

// False if Weir has no such option.
Result<bool> SetOption(std::string_view key, std::string_view value, Options& options) {
  constexpr int64_t kHighest = int64_t{1} << 50;
  if (key == "write.parquet.compression-codec") return Set(options.codec, ParseCodec(value));
  if (key == "write.target-file-size-bytes") return Set(options.target_file_bytes, ParseInteger(value, 1, kHighest));
  if (key == "write.parquet.row-group-size-bytes") return Set(options.row_group_bytes, ParseInteger(value, 1));
  if (key == "write.metadata.metrics.default") return Set(options.metrics, ParseMetrics(value));
  if (absl::ConsumePrefix(&key, "write.metadata.metrics.column.")) {
    return Set(options.column_metrics[std::string(key)], ParseMetrics(value));
  }
  if (key == kDeleteOldVersions) return Set(options.delete_old_versions, ParseBool(value));
  if (key == "write.metadata.previous-versions-max") return Set(options.old_versions, ParseInteger(value, 1));
  if (key == "gc.enabled") return Set(options.may_delete_files, ParseBool(value));
  if (key == "history.expire.max-snapshot-age-ms") return Set(options.snapshot_age, ParseInteger(value, 0));
  if (key == "history.expire.min-snapshots-to-keep") return Set(options.min_snapshots, ParseInteger(value, 1));
  return false;
}

Status CheckIs(std::string_view value, std::string_view only) {
  if (absl::EqualsIgnoreCase(value, only)) return {};
  return Error(ErrorCode::kInvalidConfig, "it can only be {}, not '{}'", only, value);
}

Status CheckValue(std::string_view key, std::string_view value, bool has_primary_key) {
  Options options;
  WEIR_ASSIGN_OR_RETURN(const bool is_honoured, SetOption(key, value, options));
  if (is_honoured) return {};
  for (const auto& [name, only] : kFixed) {
    if (key == name) return CheckIs(value, only);
  }
  if (has_primary_key && std::ranges::count(kRowLevelModes, key) > 0) return CheckIs(value, kMergeOnRead);
  const auto begins_key = [key](std::string_view prefix) { return key.starts_with(prefix); };
  if (std::ranges::any_of(kOfOtherEngines, begins_key) || std::ranges::none_of(kBinding, begins_key)) return {};
  return Error(ErrorCode::kInvalidConfig, "Weir's Iceberg writer does not support it");
}

}  // namespace

Result<Options> Options::Parse(const Properties& properties) {
  Options options;
  for (const auto& [key, value] : properties) {
    if (const Result<bool> set = SetOption(key, value, options); !set.ok()) {
      return set.error().In("the Iceberg table's property {}", key);
    }
  }
  return options;
}

Status CheckOption(std::string_view key, std::string_view value, bool has_primary_key) {
  const Status checked = CheckValue(key, value, has_primary_key);
  return checked.ok() ? checked : checked.error().In("{}{}", kOptionPrefix, key);
}

}  // namespace weir::lake::iceberg
