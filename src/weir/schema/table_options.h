// schema/table_options.h: a table's `table.` properties, parsed, with their defaults.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "weir/base/settings.h"

namespace weir {

enum class LogFormat { kArrow, kIndexed, kCompacted };
enum class RowFormat { kCompacted, kIndexed };
enum class Codec { kNone, kLz4Frame, kZstd };
enum class DeleteBehavior { kAllow, kIgnore, kDisable };
enum class ChangelogImage { kFull, kWal };
enum class LakeFormat { kPaimon, kIceberg, kLance, kHudi };
enum class TimeUnit { kYear, kQuarter, kMonth, kDay, kHour };

// As an option's value spells them.
std::string_view format_as(LakeFormat format);
std::string_view format_as(TimeUnit unit);
Result<LakeFormat> ParseLakeFormat(std::string_view text);

struct Compression {
  Codec codec = Codec::kZstd;
  int zstd_level = 3;
};

struct AutoPartitionOptions {
  bool enabled = false;
  std::optional<std::string> key;  // Absent is the first partition key.
  TimeUnit unit = TimeUnit::kDay;
  std::optional<std::string> format;     // Absent is the unit's own.
  std::optional<std::string> time_zone;  // Absent is the machine's.
  int32_t precreate = 2;                 // Periods, counting the current one.
  int32_t retention = 7;                 // Past periods. Negative keeps them all.
};

struct TableOptions {
  int32_t replication_factor = 1;

  LogFormat log_format = LogFormat::kArrow;
  Compression compression;
  std::optional<Milliseconds> log_ttl = std::chrono::days(7);  // Absent keeps the log for ever.
  std::optional<Milliseconds> log_local_ttl;                   // Absent is `log_ttl`.
  int32_t log_local_segments = 2;               // That stay once they are tiered, counting the active one.
  std::vector<std::string> statistics_columns;  // Names, or "*" alone for all that can have them.

  RowFormat kv_format = RowFormat::kCompacted;
  int32_t kv_format_version = 1;
  int32_t kv_value_layout_version = 1;  // 2, exactly when there is a `kv_ttl`, puts a time before each stored value.
  std::optional<Milliseconds> kv_ttl;
  std::optional<std::string> kv_ttl_time_column;  // Absent counts from when a row was written.

  std::string merge_engine;  // In lower case, such as "first_row"; empty for the default, where the last row wins.
  std::optional<std::string> version_column;
  DeleteBehavior delete_behavior = DeleteBehavior::kAllow;
  ChangelogImage changelog_image = ChangelogImage::kFull;
  int64_t auto_increment_cache_size = 100'000;

  std::optional<LakeFormat> lake_format;  // Fixes the key encoding and the bucket hash, whether or not the lake is on.
  bool lake_enabled = false;
  bool lake_historical_partition = false;
  std::optional<std::string> lake_database;  // Absent is the table's own, as is the next.
  std::optional<std::string> lake_table;
  Milliseconds lake_freshness = std::chrono::minutes(3);
  bool lake_auto_compaction = false;
  bool lake_auto_expire = false;

  AutoPartitionOptions auto_partition;

  // Fails with kInvalidConfig on a value that does not parse. Ignores keys that it does not know.
  static Result<TableOptions> Parse(const Properties& properties);
};

// Fails with kInvalidConfig, naming the nearest, if `key` is not a table option.
Status CheckOptionExists(std::string_view key);
// Whether the option can change once its table exists.
bool IsAlterable(std::string_view key);
std::vector<std::string_view> AllOptionKeys();

}  // namespace weir
