// remote/arrow_store.h: an ObjectStore over one of Arrow's file systems.
#pragma once

#include <functional>
#include <mutex>

#include <arrow/filesystem/type_fwd.h>
#include <arrow/result.h>

#include "weir/remote/object_store.h"

namespace weir {

using ConnectArrow = std::function<arrow::Result<std::shared_ptr<arrow::fs::FileSystem>>()>;

// Arrow promises nothing atomic, so Replace() and PutIfAbsent() fail unless a cloud's own store overrides them.
class ArrowStore : public ObjectStore {
 public:
  // `root` is a path in the file system, and `uri` the same place as clients know it. `connect` is put off until the
  // first call, and tried again until it succeeds, so that a store that is down does not keep a server from starting.
  ArrowStore(ConnectArrow connect, std::string root, std::string uri);

  Result<std::unique_ptr<Upload>> Create(const std::string& name) override;
  Result<Buffer> Read(const ObjectInfo& object, uint64_t position, size_t size_bytes) override;
  Result<std::optional<Buffer>> Get(const std::string& name) override;
  Status Replace(const std::string& name, std::string_view bytes) override;
  Result<bool> PutIfAbsent(const std::string& name, std::string_view bytes) override;
  Result<std::vector<ObjectInfo>> List(const std::string& folder) override;
  Result<std::vector<ObjectInfo>> ListAll(const std::string& folder) override;
  Status Move(const std::string& from, const std::string& to) override;
  Status Remove(const std::string& name) override;
  Status RemoveFolder(const std::string& folder) override;
  std::string UriOf(const std::string& name) const override;

 protected:
  // An SDK repeats a request whose answer was lost, and a conditional write is then refused for its own object. So each
  // puts a token in the object's metadata under this name, and knows its work by that.
  static constexpr const char* kWriteMark = "weirwrite";

  Result<arrow::fs::FileSystem*> Connect();
  // The root's first part, and an object's path within that.
  std::string bucket() const;
  std::string KeyOf(const std::string& name) const;

 private:
  std::string PathOf(const std::string& name) const;
  Status Copy(const std::string& from, const std::string& to);
  Result<std::vector<ObjectInfo>> Select(const std::string& folder, bool deep);
  Status RemoveWith(arrow::Status (arrow::fs::FileSystem::*remove)(const std::string&), const std::string& name);

  const ConnectArrow connect_;
  const std::string root_;
  const std::string uri_;
  std::mutex mutex_;
  std::shared_ptr<arrow::fs::FileSystem> files_;
};

}  // namespace weir
