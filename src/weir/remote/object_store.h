// remote/object_store.h: files that are written whole, in a folder or in a cloud's object store.
//
// Names are relative to the store's root, with `/` between folders. Calls block, and are thread-safe. An object that is
// missing or shorter than it was is kCorruptRecord. Any other failure is kStorage, and may pass.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "weir/base/bytes.h"
#include "weir/base/result.h"

namespace weir {

class FileSystem;

struct ObjectInfo {
  std::string name;
  uint64_t size_bytes = 0;

  auto operator<=>(const ObjectInfo&) const = default;
};

// Not thread-safe. One that is not finished leaves part of an object, or none.
class Upload {
 public:
  virtual ~Upload() = default;
  virtual Status Write(std::string_view bytes) = 0;
  // The object is durable when this returns.
  virtual Status Finish() = 0;
};

class ObjectStore {
 public:
  virtual ~ObjectStore() = default;

  virtual Result<std::unique_ptr<Upload>> Create(const std::string& name) = 0;
  // Stores a local file that is synced and will never change, if that can be done without a copy.
  virtual Result<bool> Link(const std::string& /*local_path*/, const std::string& /*name*/) { return false; }
  virtual Result<Buffer> Read(const ObjectInfo& object, uint64_t position, size_t size_bytes) = 0;
  // Nothing if there is no such object.
  virtual Result<std::optional<Buffer>> Get(const std::string& name) = 0;

  // The cheapest way to store bytes. A failure may leave part of them.
  virtual Status Put(const std::string& name, std::string_view bytes);
  // Readers see the old bytes or the new.
  virtual Status Replace(const std::string& name, std::string_view bytes) = 0;
  // Atomic, and whole or absent to readers. False only if another call made the object; after a failure this one may
  // have. It is kInvalidConfig if the store cannot promise that.
  virtual Result<bool> PutIfAbsent(const std::string& name, std::string_view bytes) = 0;

  // Its objects and folders, by their own names. A folder that does not exist is empty.
  virtual Result<std::vector<ObjectInfo>> List(const std::string& folder) = 0;
  // The objects at any depth, by their paths from `folder`.
  virtual Result<std::vector<ObjectInfo>> ListAll(const std::string& folder) = 0;
  // Of an object, or of a folder, which is merged into any that is there. Not atomic, but safe to repeat.
  virtual Status Move(const std::string& from, const std::string& to) = 0;
  // Nothing there is no failure.
  virtual Status Remove(const std::string& name) = 0;
  virtual Status RemoveFolder(const std::string& folder) = 0;

  // As the Java client's file systems take it. It does not block.
  virtual std::string UriOf(const std::string& name) const = 0;
};

// A name for an object that a store writes on its way to another, and that listings leave out. Its dot hides it from
// other programs too.
inline constexpr std::string_view kDraftPrefix = ".weir-draft-";
// 16 random hexadecimal digits.
std::string RandomToken();

// What it means when a root that has been seen is there no more.
enum class LostRoot { kIsEmpty, kIsFailure };

// `root` is absolute, and is created by the first write.
std::unique_ptr<ObjectStore> MakeFolderStore(FileSystem& files, std::string root, LostRoot lost = LostRoot::kIsEmpty);

}  // namespace weir
