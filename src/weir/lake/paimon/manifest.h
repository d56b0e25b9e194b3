// lake/paimon/manifest.h: manifests, which add and remove data files, and the lists of them that snapshots name.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "weir/lake/paimon/binary_row.h"
#include "weir/lake/storage/location.h"

namespace weir::lake::paimon {

// Of some columns. A null bound is unknown.
struct Stats {
  std::string lowest;
  std::string highest;
  std::vector<std::optional<int64_t>> null_counts;
};

// One of Paimon's buckets. All of a partition's rows are in bucket 0 if the table has no bucket key.
struct Place {
  std::string partition;  // A binary row.
  int32_t bucket = 0;

  auto operator<=>(const Place&) const = default;
};

struct DataFile {
  Place place;
  int32_t bucket_count = -1;  // Of its partition, or -1 with no bucket key.
  std::string name;
  int64_t size_bytes = 0;
  int64_t row_count = 0;
  std::string first_key;
  std::string last_key;
  Stats key_stats;
  Stats value_stats;
  std::optional<std::vector<std::string>> value_stats_columns;  // Absent is all of its schema's.
  int64_t first_sequence = 0;
  int64_t last_sequence = 0;
  int64_t schema_id = 0;
  int32_t level = 0;
  std::optional<int64_t> created_millis;
  std::optional<int64_t> retraction_count;
  std::optional<int32_t> source;  // One of the two below.

  // Only other writers set these, and an entry that removes the file must repeat them.
  std::vector<std::string> extra_files;
  std::optional<std::string> embedded_index;
  std::optional<std::string> external_path;

  static constexpr int32_t kAppended = 0;
  static constexpr int32_t kCompacted = 1;
};

using FilePointer = std::shared_ptr<const DataFile>;

// Equal for the entry that adds a file and the one that removes it.
struct ByIdentity {
  bool operator()(const FilePointer& left, const FilePointer& right) const {
    return std::tie(left->name, left->level, left->extra_files, left->place) <
           std::tie(right->name, right->level, right->extra_files, right->place);
  }
};

struct Entry {
  bool removes = false;
  FilePointer file;
};

// What a list says of a manifest.
struct ManifestSummary {
  std::string name;
  int64_t size_bytes = 0;
  int64_t added_count = 0;
  int64_t removed_count = 0;
  Stats partition_stats;
  int64_t schema_id = 0;
  std::optional<int32_t> lowest_bucket;
  std::optional<int32_t> highest_bucket;
  std::optional<int32_t> lowest_level;
  std::optional<int32_t> highest_level;
};

struct ListName {
  std::string name;
  std::optional<int64_t> size_bytes;
};

// Thread-safe.
class ManifestFolder {
 public:
  explicit ManifestFolder(const Location& table) : folder_(table / kName) {}

  static constexpr std::string_view kName = "manifest";
  static std::string PathOf(std::string_view name) { return fmt::format("{}/{}", kName, name); }

  // Nothing if the file is not there, which is how an expiry that was cut short leaves it.
  Result<std::optional<std::vector<Entry>>> Read(std::string_view name) const;
  Result<std::optional<std::vector<ManifestSummary>>> ReadList(std::string_view name) const;

  // Of at least one entry. Their partitions are rows of `partitions`.
  Result<ManifestSummary> Write(std::string name, std::span<const Entry> entries,
                                const BinaryRowCodec& partitions) const;
  Result<ListName> WriteList(std::string name, std::span<const ManifestSummary> manifests) const;

 private:
  Location folder_;
};

}  // namespace weir::lake::paimon
