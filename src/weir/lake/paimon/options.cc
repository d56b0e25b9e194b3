#include "weir/lake/paimon/options.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "weir/lake/files/parquet.h"

namespace weir::lake::paimon {
namespace {

constexpr std::string_view kPassedPrefix = "paimon.";
constexpr std::string_view kMirroredPrefix = "fluss.";
constexpr std::string_view kCatalogPrefix = "table.datalake.paimon.";

constexpr std::string_view kBucketKey = "bucket-key";
constexpr std::string_view kLegacyNames = "partition.legacy-name";
constexpr std::string_view kChangelogProducer = "changelog-producer";
constexpr std::string_view kSystemColumns = "weir.system-columns";
// The names of the options that came from `paimon.*`, so that one which is reset can be told from another program's.
constexpr std::string_view kPassedOptions = "weir.passed-options";

struct Rule {
  std::string_view name;  // A `*` stands for any text.
  std::string_view only;  // The one value that is taken, if there is one.

  bool Matches(std::string_view option) const {
    const size_t star = name.find('*');
    if (star == std::string_view::npos) return option == name;
    return option.starts_with(name.substr(0, star)) && option.ends_with(name.substr(star + 1));
  }
};

// With these a reader would look for other files than Weir writes, or take them to mean something else.
constexpr Rule kChangeTheFiles[] = {
    {"type", "table"},
    {"branch", "main"},
    {"bucket-function.type", "default"},
    {"file.format", "parquet"},
    {"file.format.per.level"},
    {"changelog-file.format", "parquet"},
    {"manifest.format", "avro"},
    {"data-file.external-paths"},
    {"data-file.path-directory"},
    {"data-file.thin-mode", "false"},
    {"merge-engine", "deduplicate"},
    {"sequence.field"},
    {"rowkind.field"},
    {"upsert-key"},
    {"*ignore-delete", "false"},
    {"deletion-vectors.enabled", "false"},
    {"row-tracking.enabled", "false"},
    {"data-evolution.enabled", "false"},
    {"changelog.num-retained.*"},
    {"changelog.time-retained"},
};

// These ask a writer for work that Weir does not do.
constexpr Rule kNotDone[] = {
    {"changelog-file.*"},
    {"clustering.*"},
    {"commit.callback*"},
    {"compaction.*"},
    {"consumer.expiration-time"},
    {"data-file.prefix", "data-"},
    {"fields.*.aggregate-function"},
    {"fields.*.default-value"},
    {"fields.*.sequence-group"},
    {"file-index.*.columns"},
    {"file.compression.*"},
    {"file.suffix.include.compression", "false"},
    {"force-lookup", "false"},
    {"full-compaction.*"},
    {"ignore-update-before", "false"},
    {"manifest.compression"},
    {"manifest.full-compaction-threshold-size"},
    {"metadata.iceberg.*"},
    {"metadata.stats-keep-first-n-columns"},
    {"metadata.stats-mode.per.level"},
    {"metastore.*"},
    {"num-sorted-run.stop-trigger"},
    {"parquet.*"},
    {"partition.expiration-*"},
    {"partition.mark-done-action*"},
    {"record-level.*"},
    {"snapshot.clean-empty-directories", "false"},
    {"tag.automatic-creation", "none"},
    {"write-only", "false"},
};
// The exceptions to those.
constexpr std::string_view kDone[] = {"compaction.min.file-num", "changelog-file.format"};

constexpr Rule kSetByWeir[] = {{kBucketOption}, {kBucketKey},    {kLegacyNames}, {"path"},
                               {"partition"},   {"primary-key"}, {"fluss.*"},    {"weir.*"}};

Status Obey(std::span<const Rule> rules, std::string_view name, std::string_view value) {
  for (const Rule& rule : rules) {
    if (!rule.Matches(name)) continue;
    if (rule.only.empty()) return Error(ErrorCode::kInvalidConfig, "Weir's Paimon writer does not support it");
    if (absl::EqualsIgnoreCase(value, rule.only)) continue;
    return Error(ErrorCode::kInvalidConfig, "Weir's Paimon writer supports only '{}', not '{}'", rule.only, value);
  }
  return {};
}

Result<StatsMode> ParseStatsMode(std::string_view text) {
  const std::string lowered = absl::AsciiStrToLower(text);
  std::string_view mode = lowered;
  if (mode == "none") return StatsMode{StatsMode::Kind::kNone};
  if (mode == "counts") return StatsMode{StatsMode::Kind::kCounts};
  if (mode == "full") return StatsMode{.characters = SIZE_MAX};
  if (!absl::ConsumePrefix(&mode, "truncate(") || !absl::ConsumeSuffix(&mode, ")")) {
    return Error(ErrorCode::kInvalidConfig, "'{}' is not one of none, counts, truncate(N) and full", text);
  }
  WEIR_ASSIGN_OR_RETURN(const size_t characters, ParseInteger(mode, 1, INT32_MAX));
  return StatsMode{.characters = characters};
}

Result<size_t> ParseSize(std::string_view text) {
  WEIR_ASSIGN_OR_RETURN(const size_t size_bytes, ParseMemorySize(text));
  if (size_bytes == 0 || size_bytes > 1024 * kGiB) {
    return Error(ErrorCode::kInvalidConfig, "'{}' is not between 1 byte and 1 TB", text);
  }
  return size_bytes;
}

template <typename Target, typename Parsed>
Status Set(Target& target, Result<Parsed> parsed) {
  WEIR_ASSIGN_OR_RETURN(target, std::move(parsed));
  return {};
}

Status Apply(std::string_view name, std::string_view value, bool has_primary_key, Options& options) {
  const auto count = [value](int64_t& target, int64_t lowest) {
    return Set(target, ParseInteger(value, lowest, INT32_MAX));
  };
  if (name == kSystemColumns) return Set(options.system_columns, ParseBool(value));
  if (name == kChangelogProducer) {
    constexpr std::string_view kProducers[] = {"none", "input"};
    return Set(options.changelog, ParseChoice(value, std::span(kProducers).first(has_primary_key ? 2 : 1)));
  }
  if (name == "partition.default-name") options.default_partition = value;
  if (name == "file.compression") {
    options.codec = absl::AsciiStrToLower(value);
    return CheckCodec(options.codec);
  }
  if (name == "target-file-size") return Set(options.target_file_bytes, ParseSize(value));
  if (name == "file.block-size") return Set(options.row_group_bytes, ParseSize(value));
  if (name == "metadata.stats-mode") return Set(options.stats, ParseStatsMode(value));
  if (std::string_view column = name;
      absl::ConsumePrefix(&column, "fields.") && absl::ConsumeSuffix(&column, ".stats-mode")) {
    return Set(options.column_stats[std::string(column)], ParseStatsMode(value));
  }
  if (name == (has_primary_key ? "num-sorted-run.compaction-trigger" : "compaction.min.file-num")) {
    return count(options.fewest_to_merge, 1);
  }
  if (name == "num-levels") return count(options.level_count, 2);
  if (name == "manifest.merge-min-count") return count(options.fewest_manifests_to_merge, 1);
  if (name == "manifest.target-file-size") return Set(options.target_manifest_bytes, ParseSize(value));
  if (name == "snapshot.num-retained.min") return count(options.fewest_snapshots, 1);
  if (name == "snapshot.num-retained.max") return count(options.most_snapshots, 1);
  if (name == "snapshot.time-retained") return Set(options.snapshot_lifetime, ParseDuration(value));
  if (name == "snapshot.expire.limit") return count(options.most_to_expire, 1);
  return Obey(kChangeTheFiles, name, value);
}

Status CheckPassed(std::string_view name, std::string_view value) {
  if (name == kSystemColumns || std::ranges::find(kDone, name) != std::end(kDone)) return {};
  if (!Obey(kSetByWeir, name, value).ok()) return Error(ErrorCode::kInvalidConfig, "Weir sets it itself");
  return Obey(kNotDone, name, value);
}

std::string_view ValueOf(const Properties& options, std::string_view name, std::string_view fallback = "") {
  const auto found = options.find(name);
  return found == options.end() ? fallback : found->second;
}

}  // namespace

Result<Options> Options::Parse(const Properties& options, bool has_primary_key) {
  Options parsed{.target_file_bytes = (has_primary_key ? 128 : 256) * kMiB};
  for (const auto& [name, value] : options) {
    const Status applied = Apply(name, value, has_primary_key, parsed);
    if (!applied.ok()) return applied.error().In("{}{}", kPassedPrefix, name);
  }
  if (parsed.level_count == 0) parsed.level_count = parsed.fewest_to_merge + 1;
  // Paimon's Java library would refuse to open the table.
  if (parsed.most_snapshots < parsed.fewest_snapshots) {
    return Error(ErrorCode::kInvalidConfig,
                 "paimon.snapshot.num-retained.max is {}, which is below paimon.snapshot.num-retained.min, {}",
                 parsed.most_snapshots, parsed.fewest_snapshots);
  }
  return parsed;
}

Status CheckOptions(const TableInfo& table) {
  for (const auto& [key, value] : table.descriptor.custom_properties) {
    if (!key.starts_with(kPassedPrefix)) continue;
    const Status checked = CheckPassed(std::string_view(key).substr(kPassedPrefix.size()), value);
    if (!checked.ok()) return checked.error().In("{}", key);
  }
  return Options::Parse(MirrorOptions(table, {}, {}), table.has_primary_key()).status();
}

Properties MirrorOptions(const TableInfo& table, const Owner& owner, Properties current) {
  const std::vector<std::string> passed_before = absl::StrSplit(ValueOf(current, kPassedOptions), '\n');
  for (const std::string& name : passed_before) current.erase(name);
  std::erase_if(current, [](const auto& option) {
    return option.first.starts_with(kMirroredPrefix) || option.first == kPassedOptions;
  });

  const auto set = [&current](std::string_view name, std::string value) {
    current[std::string(name)] = std::move(value);
  };
  const TableDescriptor& definition = table.descriptor;
  const bool hashed = !definition.bucket_key.empty();
  set(kOwnerProperty, owner.ToText());
  set(kLegacyNames, "false");
  set(kBucketOption, fmt::to_string(hashed ? definition.bucket_count.value_or(1) : -1));
  if (hashed) set(kBucketKey, absl::StrJoin(definition.bucket_key, ","));
  if (table.has_primary_key()) set(kChangelogProducer, "input");

  std::vector<std::string_view> passed;
  for (const Properties* properties : {&definition.properties, &definition.custom_properties}) {
    for (const auto& [key, value] : *properties) {
      if (std::string_view name = key; absl::ConsumePrefix(&name, kPassedPrefix)) {
        set(passed.emplace_back(name), value);
      } else if (!key.starts_with(kCatalogPrefix)) {
        set(fmt::format("{}{}", kMirroredPrefix, key), value);
      }
    }
  }
  if (!passed.empty()) set(kPassedOptions, absl::StrJoin(passed, "\n"));
  return current;
}

bool HaveSameBucketing(const Properties& left, const Properties& right) {
  const auto is_hashed = [](const Properties& options) { return ValueOf(options, kBucketOption, "-1") != "-1"; };
  return is_hashed(left) == is_hashed(right) && ValueOf(left, kBucketKey) == ValueOf(right, kBucketKey) &&
         absl::EqualsIgnoreCase(ValueOf(left, kLegacyNames), ValueOf(right, kLegacyNames));
}

}  // namespace weir::lake::paimon
