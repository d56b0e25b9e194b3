// lake/paimon/options.h: a Paimon table's options: those that a table's definition gives, and those that steer Weir.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "weir/base/bytes.h"
#include "weir/lake/ownership.h"

namespace weir::lake::paimon {

struct StatsMode {
  enum class Kind { kNone, kCounts, kBounds };
  Kind kind = Kind::kBounds;
  size_t characters = 16;  // The most that a string's bounds have.
};

// The defaults are Paimon's.
struct Options {
  std::optional<bool> system_columns;  // What a new table is to have.
  bool changelog = false;
  std::string default_partition = "__DEFAULT_PARTITION__";

  std::string codec = "zstd";
  size_t target_file_bytes = 0;
  size_t row_group_bytes = 16 * kMiB;
  StatsMode stats;
  std::map<std::string, StatsMode, std::less<>> column_stats;

  int64_t fewest_to_merge = 5;  // Sorted runs, or files of a log table.
  int64_t level_count = 0;
  int64_t fewest_manifests_to_merge = 30;
  size_t target_manifest_bytes = 8 * kMiB;

  int64_t fewest_snapshots = 10;
  int64_t most_snapshots = INT32_MAX;
  Milliseconds snapshot_lifetime = std::chrono::hours(1);
  int64_t most_to_expire = 50;  // At a time.

  // Of a lake table. Fails with kInvalidConfig on a bad value, or one with which Weir's files would be misread.
  static Result<Options> Parse(const Properties& options, bool has_primary_key);
};

// Refuses, by name, a `paimon.*` property that Weir would not honour.
Status CheckOptions(const TableInfo& table);

// The options that the table's definition gives, over what others have set among the `current` ones.
Properties MirrorOptions(const TableInfo& table, const Owner& owner, Properties current);

// Whether both put a row in the same folder, whatever their bucket counts.
bool HaveSameBucketing(const Properties& left, const Properties& right);

inline constexpr std::string_view kBucketOption = "bucket";

}  // namespace weir::lake::paimon
