// lake/iceberg/options.h: the properties of an Iceberg table that Weir's writer honours.
#pragma once

#include <optional>
#include <string>

#include "weir/base/bytes.h"
#include "weir/base/settings.h"

namespace weir::lake::iceberg {

// Before the name of a lake table's property, among a table's custom properties.
inline constexpr std::string_view kOptionPrefix = "iceberg.";
inline constexpr std::string_view kDeleteOldVersions = "write.metadata.delete-after-commit.enabled";
// A primary-key table has kMergeOnRead for each.
inline constexpr std::string_view kRowLevelModes[] = {"write.delete.mode", "write.update.mode", "write.merge.mode"};
inline constexpr std::string_view kMergeOnRead = "merge-on-read";

// What a manifest says of a column.
struct Metrics {
  bool counts = true;
  size_t bound_length = 16;  // In characters or bytes. Zero is no bounds.
};

struct Options {
  std::string codec = "zstd";
  size_t target_file_bytes = 128 * kMiB;
  size_t row_group_bytes = 16 * kMiB;
  Metrics metrics;
  std::map<std::string, Metrics, std::less<>> column_metrics;

  bool delete_old_versions = false;
  size_t old_versions = 100;

  bool may_delete_files = true;
  Milliseconds snapshot_age = std::chrono::hours(1);
  int64_t min_snapshots = 10;

  // Fails with kInvalidConfig, naming the property, on a bad value. Ignores the properties of other engines.
  static Result<Options> Parse(const Properties& properties);
};

// Fails with kInvalidConfig if a table is given this property, which lacks its prefix, and Weir would not honour it.
Status CheckOption(std::string_view key, std::string_view value, bool has_primary_key);

}  // namespace weir::lake::iceberg
