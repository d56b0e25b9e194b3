#include "weir/remote/arrow_store.h"

#include <arrow/filesystem/filesystem.h>
#include <arrow/io/interfaces.h>

#include "weir/base/file.h"

namespace weir {
namespace {

using arrow::fs::FileInfo;
using arrow::fs::FileType;

Status Convert(const arrow::Status& status, std::string_view uri) {
  if (status.ok()) return {};
  return Error(ErrorCode::kStorage, "{}: {}", uri, status.message());
}

template <typename T>
Result<T> Convert(arrow::Result<T> result, std::string_view uri) {
  WEIR_RETURN_IF_ERROR(Convert(result.status(), uri));
  return std::move(result).ValueUnsafe();
}

class StreamUpload final : public Upload {
 public:
  StreamUpload(std::shared_ptr<arrow::io::OutputStream> stream, std::string uri)
      : stream_(std::move(stream)), uri_(std::move(uri)) {}
  ~StreamUpload() override {
    if (!stream_->closed()) std::ignore = stream_->Abort();
  }

  Status Write(std::string_view bytes) override {
    return Convert(stream_->Write(bytes.data(), std::ssize(bytes)), uri_);
  }
  Status Finish() override { return Convert(stream_->Close(), uri_); }

 private:
  const std::shared_ptr<arrow::io::OutputStream> stream_;
  const std::string uri_;
};

}  // namespace

ArrowStore::ArrowStore(ConnectArrow connect, std::string root, std::string uri)
    : connect_(std::move(connect)), root_(std::move(root)), uri_(std::move(uri)) {}

Result<std::unique_ptr<Upload>> ArrowStore::Create(const std::string& name) {
  WEIR_ASSIGN_OR_RETURN(arrow::fs::FileSystem* const files, Connect());
  WEIR_ASSIGN_OR_RETURN(auto stream, Convert(files->OpenOutputStream(PathOf(name)), UriOf(name)));
  return std::make_unique<StreamUpload>(std::move(stream), UriOf(name));
}

Result<Buffer> ArrowStore::Read(const ObjectInfo& object, uint64_t position, size_t size_bytes) {
  WEIR_ASSIGN_OR_RETURN(arrow::fs::FileSystem* const files, Connect());
  FileInfo known(PathOf(object.name), FileType::File);
  known.set_size(static_cast<int64_t>(object.size_bytes));  // Which spares a request for it.
  Buffer bytes;
  bytes.Resize(size_bytes);
  const auto file = files->OpenInputFile(known);
  const arrow::Result<int64_t> read =
      file.ok() ? (*file)->ReadAt(static_cast<int64_t>(position), std::ssize(bytes), bytes.data()) : file.status();
  if (read.ok() && *read == std::ssize(bytes)) return bytes;

  const std::string uri = UriOf(object.name);
  // S3's reason for refusing a read is lost if it is longer than what was to be read.
  WEIR_ASSIGN_OR_RETURN(const FileInfo found, Convert(files->GetFileInfo(known.path()), uri));
  if (!found.IsFile()) return Error(ErrorCode::kCorruptRecord, "{} is missing", uri);
  if (found.size() < known.size()) return Error(ErrorCode::kCorruptRecord, "{} is cut short", uri);
  WEIR_RETURN_IF_ERROR(Convert(read.status(), uri));
  return Error(ErrorCode::kStorage, "{}: the store sent too little", uri);
}

Result<std::optional<Buffer>> ArrowStore::Get(const std::string& name) {
  WEIR_ASSIGN_OR_RETURN(arrow::fs::FileSystem* const files, Connect());
  WEIR_ASSIGN_OR_RETURN(const FileInfo found, Convert(files->GetFileInfo(PathOf(name)), UriOf(name)));
  if (!found.IsFile()) return std::nullopt;
  WEIR_ASSIGN_OR_RETURN(Buffer bytes, Read({name, static_cast<uint64_t>(found.size())}, 0, found.size()));
  return bytes;
}

Status ArrowStore::Replace(const std::string& name, std::string_view /*bytes*/) {
  return Error(ErrorCode::kInvalidConfig, "{}: Weir cannot replace a file atomically in this store", UriOf(name));
}

Result<bool> ArrowStore::PutIfAbsent(const std::string& name, std::string_view /*bytes*/) {
  return Error(ErrorCode::kInvalidConfig, "{}: Weir cannot write conditionally in this store", UriOf(name));
}

Result<std::vector<ObjectInfo>> ArrowStore::List(const std::string& folder) { return Select(folder, /*deep=*/false); }
Result<std::vector<ObjectInfo>> ArrowStore::ListAll(const std::string& folder) { return Select(folder, /*deep=*/true); }

Status ArrowStore::Move(const std::string& from, const std::string& to) {
  WEIR_ASSIGN_OR_RETURN(arrow::fs::FileSystem* const files, Connect());
  WEIR_ASSIGN_OR_RETURN(const FileInfo found, Convert(files->GetFileInfo(PathOf(from)), UriOf(from)));
  if (found.IsFile()) {
    WEIR_RETURN_IF_ERROR(Copy(from, to));
    return Remove(from);
  }
  // The old folder stays whole until the new one is.
  WEIR_ASSIGN_OR_RETURN(const std::vector<ObjectInfo> objects, ListAll(from));
  for (const ObjectInfo& object : objects) {
    WEIR_RETURN_IF_ERROR(Copy(JoinPath(from, object.name), JoinPath(to, object.name)));
  }
  for (const ObjectInfo& object : objects) WEIR_RETURN_IF_ERROR(Remove(JoinPath(from, object.name)));
  // Some stores keep folders apart from what is in them.
  WEIR_ASSIGN_OR_RETURN(const std::vector<ObjectInfo> added, ListAll(from));
  return added.empty() ? RemoveFolder(from) : Status();
}

Status ArrowStore::Remove(const std::string& name) { return RemoveWith(&arrow::fs::FileSystem::DeleteFile, name); }
Status ArrowStore::RemoveFolder(const std::string& folder) {
  return RemoveWith(&arrow::fs::FileSystem::DeleteDir, folder);
}
std::string ArrowStore::UriOf(const std::string& name) const { return JoinPath(uri_, name); }

std::string ArrowStore::bucket() const { return root_.substr(0, root_.find('/')); }
std::string ArrowStore::KeyOf(const std::string& name) const { return PathOf(name).substr(bucket().size() + 1); }
std::string ArrowStore::PathOf(const std::string& name) const { return JoinPath(root_, name); }

Result<arrow::fs::FileSystem*> ArrowStore::Connect() {
  const std::scoped_lock lock(mutex_);
  if (!files_) {
    WEIR_ASSIGN_OR_RETURN(files_, Convert(connect_(), uri_));
  }
  return files_.get();
}

Status ArrowStore::Copy(const std::string& from, const std::string& to) {
  WEIR_ASSIGN_OR_RETURN(arrow::fs::FileSystem* const files, Connect());
  return Convert(files->CopyFile(PathOf(from), PathOf(to)), UriOf(from));
}

Result<std::vector<ObjectInfo>> ArrowStore::Select(const std::string& folder, bool deep) {
  WEIR_ASSIGN_OR_RETURN(arrow::fs::FileSystem* const files, Connect());
  const std::string prefix = JoinPath(PathOf(folder), "");
  arrow::fs::FileSelector selector;
  selector.base_dir = PathOf(folder);
  selector.allow_not_found = true;
  selector.recursive = deep;
  WEIR_ASSIGN_OR_RETURN(const auto entries, Convert(files->GetFileInfo(selector), UriOf(folder)));
  std::vector<ObjectInfo> found;
  found.reserve(entries.size());
  for (const FileInfo& entry : entries) {
    if (deep && !(entry.IsFile() && entry.path().starts_with(prefix))) continue;
    found.push_back({deep ? entry.path().substr(prefix.size()) : entry.base_name(),
                     static_cast<uint64_t>(entry.IsFile() ? entry.size() : 0)});
  }
  return found;
}

Status ArrowStore::RemoveWith(arrow::Status (arrow::fs::FileSystem::*remove)(const std::string&),
                              const std::string& name) {
  WEIR_ASSIGN_OR_RETURN(arrow::fs::FileSystem* const files, Connect());
  const arrow::Status removed = (files->*remove)(PathOf(name));
  if (removed.ok()) return {};
  const arrow::Result<FileInfo> found = files->GetFileInfo(PathOf(name));
  return found.ok() && found->type() == FileType::NotFound ? Status() : Convert(removed, UriOf(name));
}

}  // namespace weir
