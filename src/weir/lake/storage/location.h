// lake/storage/location.h: a file or a folder of a warehouse, in whichever store that is.
//
// Calls block, and are thread-safe. What a call wrote is durable when it returns. Failures are as in object_store.h.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "weir/remote/object_store.h"
#include "weir/remote/store_settings.h"

namespace weir::lake {

// Cheap to copy. It must not outlive its Storage.
class Location {
 public:
  Location(ObjectStore& store, std::string name, std::string uri)
      : store_(&store), name_(std::move(name)), uri_(std::move(uri)) {}

  // `relative` may have several parts.
  Location operator/(std::string_view relative) const;
  // Spelt as the root was given to Storage::Locate(), with no final slash and nothing escaped.
  const std::string& uri() const { return uri_; }

  // Nothing if there is no such file.
  Result<std::optional<Buffer>> Get() const;
  // Of a file whose whole size is known.
  Result<Buffer> Read(uint64_t file_bytes, uint64_t position, size_t size_bytes) const;

  // These two are for a name that nobody reads until a commit points to it.
  Result<std::unique_ptr<Upload>> Create() const;
  Status Put(std::string_view bytes) const;
  // Readers see the old bytes or the new.
  Status Replace(std::string_view bytes) const;
  // Atomic, and whole or absent to readers. False if the file exists. After a failure it may have been written.
  Result<bool> PutIfAbsent(std::string_view bytes) const;

  // The files and folders in it, by their own names, in order. A folder that does not exist is empty.
  Result<std::vector<ObjectInfo>> List() const;
  // The files at any depth, by their paths from here, in order.
  Result<std::vector<ObjectInfo>> ListAll() const;
  // Of a file. Nothing there is no failure.
  Status Remove() const;
  // Moves a file, or a folder with all in it, within its store, and merges a folder into one that is there. It is not
  // atomic, but can be repeated after a crash: nothing there is no failure.
  Status MoveTo(const Location& target) const;

 private:
  ObjectStore* store_;
  std::string name_;
  std::string uri_;
};

// The stores that one set of credentials reaches. Thread-safe.
class Storage {
 public:
  // If `warehouse` is a folder that has been seen and then goes, as with its disk, calls under it fail rather than find
  // it empty. A bucket or a container that is gone always fails.
  Storage(FileSystem& files, StoreSettings settings, const std::optional<std::string>& warehouse = std::nullopt);

  // A path, `file:/path`, `file:///path`, or what StoreUri takes. A relative path is made absolute. It does no I/O, and
  // fails with kInvalidConfig.
  Result<Location> Locate(std::string_view uri);

  const StoreSettings& settings() const { return settings_; }

 private:
  FileSystem& files_;
  const StoreSettings settings_;
  std::string warehouse_folder_;  // Empty if there is none.
  std::mutex mutex_;
  std::map<std::string, std::unique_ptr<ObjectStore>> stores_;
};

}  // namespace weir::lake
