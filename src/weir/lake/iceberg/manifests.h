// lake/iceberg/manifests.h: the Avro files that say which files a snapshot has.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "weir/lake/iceberg/draft.h"

namespace weir::lake::iceberg {

enum class Content { kData, kPositionDeletes, kEqualityDeletes };
enum class EntryStatus { kExisting, kAdded, kDeleted };

// What Weir needs to know of a data file or a delete file.
struct File {
  std::string path;
  Content content = Content::kData;
  int64_t row_count = 0;
  uint64_t size_bytes = 0;
  int64_t sequence = 0;  // Deletes reach no file with a higher one.
  int64_t first_offset = INT64_MIN;
  int64_t last_offset = INT64_MAX;
  std::vector<int32_t> equality_ids;
};

struct Entry {
  // Of a file that `draft` has written.
  static Entry Added(const Draft& draft, Tuple tuple, File file, Json statistics);

  EntryStatus status = EntryStatus::kAdded;
  int64_t snapshot_id = 0;
  int64_t file_sequence = 0;
  Tuple tuple;
  File file;
  Json details;  // The manifest's `data_file`, of which the members above take precedence.
};

// An item of a manifest list.
struct Manifest {
  std::string path;
  bool has_deletes = false;  // It has no data files then.
  int64_t live_count = 0;
  Json record;
};

Result<std::vector<Manifest>> ReadManifestList(Storage& storage, const std::string& path);
// Without those that are kDeleted, and with what they inherit filled in.
Result<std::vector<Entry>> ReadManifest(Storage& storage, const Layout& layout, const Manifest& manifest);

// Of at least one entry, and either of data files or of delete files.
Result<Manifest> WriteManifest(const Draft& draft, std::vector<Entry> entries);
// Gives its path.
Result<std::string> WriteManifestList(const Draft& draft, std::span<const Json> records);

}  // namespace weir::lake::iceberg
