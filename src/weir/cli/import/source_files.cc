#include "weir/cli/import/source_files.h"

#include <algorithm>

#include "weir/base/file.h"
#include "weir/remote/open_store.h"

namespace weir::cli {
namespace {

constexpr size_t kChunkBytes = 16 * kMiB;
constexpr size_t kMaxOpenStores = 64;

Error Unreadable(const std::string& uri, const Error& error) {
  return Error(error.code(),
               "cannot read {} in the source's remote storage: {}. A folder must be mounted here under the same "
               "path, and --from-config gives a store's credentials",
               uri, error.message());
}

}  // namespace

Result<SourceFiles::Object> SourceFiles::Find(const std::string& uri) {
  const size_t slash = uri.rfind('/');
  if (slash == std::string::npos) return Error(ErrorCode::kInvalidArgument, "it is not the URI of a file");
  const std::string folder = uri.substr(0, slash);
  const std::scoped_lock lock(mutex_);
  if (!stores_.contains(folder)) {
    WEIR_ASSIGN_OR_RETURN(const StoreUri place, StoreUri::Parse(folder));
    WEIR_RETURN_IF_ERROR(settings_.CheckFor(place));
    if (stores_.size() >= kMaxOpenStores) stores_.clear();
    stores_[folder] = OpenStore(LocalFileSystem(), place, settings_);
  }
  return Object{stores_[folder], uri.substr(slash + 1)};
}

Result<Buffer> SourceFiles::Read(const std::string& uri, uint64_t file_bytes, uint64_t position, size_t size_bytes) {
  const Result<Object> object = Find(uri);
  if (!object.ok()) return Unreadable(uri, object.error());
  Result<Buffer> bytes = object->store->Read({object->name, file_bytes}, position, size_bytes);
  if (!bytes.ok()) return Unreadable(uri, bytes.error());
  return bytes;
}

Status SourceFiles::Download(const std::string& uri, const std::string& local_path) {
  const Status copied = Copy(uri, local_path);
  return copied.ok() ? copied : Unreadable(uri, copied.error());
}

Status SourceFiles::Copy(const std::string& uri, const std::string& local_path) {
  WEIR_ASSIGN_OR_RETURN(const Object object, Find(uri));
  WEIR_ASSIGN_OR_RETURN(const auto listed, object.store->List(""));
  const auto info = std::ranges::find(listed, object.name, &ObjectInfo::name);
  if (info == listed.end()) return Error(ErrorCode::kStorage, "there is no such file");
  WEIR_ASSIGN_OR_RETURN(const auto file, LocalFileSystem().Open(local_path, OpenMode::kReplace));
  for (uint64_t position = 0; position < info->size_bytes; position += kChunkBytes) {
    const size_t size_bytes = std::min<uint64_t>(kChunkBytes, info->size_bytes - position);
    WEIR_ASSIGN_OR_RETURN(const Buffer bytes, object.store->Read(*info, position, size_bytes));
    WEIR_RETURN_IF_ERROR(file->WriteBytes(position, bytes.view()));
  }
  return {};
}

}  // namespace weir::cli
