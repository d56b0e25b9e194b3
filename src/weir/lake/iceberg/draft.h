// lake/iceberg/draft.h: a snapshot whose files are being written.
#pragma once

#include <atomic>
#include <string>

#include "weir/lake/file_names.h"
#include "weir/lake/iceberg/layout.h"
#include "weir/lake/storage/location.h"

namespace weir::lake::iceberg {

inline constexpr std::string_view kDataFolder = "data";
inline constexpr std::string_view kMetadataFolder = "metadata";

// Thread-safe.
struct Draft {
  // Partitions have no folders, since manifests say where a file belongs.
  Location NewDataFile() const { return NewFile(kDataFolder, ".parquet"); }
  Location NewDeleteFile() const { return NewFile(kDataFolder, ".deletes.parquet"); }
  Location NewManifest() const { return NewFile(kMetadataFolder, ".manifest.avro"); }
  Location NewManifestList() const { return NewFile(kMetadataFolder, ".list.avro"); }

  Location NewFile(std::string_view subfolder, std::string_view extension) const {
    return folder / fmt::format("{}/{}-{}{}", subfolder, stem, file_count++, extension);
  }
  // The `stem` of the draft that made a file.
  static std::string_view StemOf(std::string_view path) {
    path.remove_prefix(path.rfind('/') + 1);
    return path.substr(0, path.rfind('-'));
  }

  Storage& storage;
  const Layout& layout;
  const Location folder;  // The table's.
  const size_t buffer_bytes;
  const int64_t snapshot_id;
  const int64_t sequence;
  const std::string stem;  // A FileNames::Next() of `sequence`.
  mutable std::atomic<int64_t> file_count = 0;
};

}  // namespace weir::lake::iceberg
