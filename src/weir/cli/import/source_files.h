// cli/import/source_files.h: the remote storage of the cluster that is imported, whose servers name files by URI.
// Thread-safe.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "weir/remote/object_store.h"
#include "weir/remote/store_settings.h"

namespace weir::cli {

class SourceFiles {
 public:
  explicit SourceFiles(StoreSettings settings) : settings_(std::move(settings)) {}

  Result<Buffer> Read(const std::string& uri, uint64_t file_bytes, uint64_t position, size_t size_bytes);
  Status Download(const std::string& uri, const std::string& local_path);

 private:
  struct Object {
    std::shared_ptr<ObjectStore> store;  // Of its folder.
    std::string name;
  };

  Result<Object> Find(const std::string& uri);
  Status Copy(const std::string& uri, const std::string& local_path);

  const StoreSettings settings_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<ObjectStore>> stores_;  // By folder.
};

}  // namespace weir::cli
