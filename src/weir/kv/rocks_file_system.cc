#include "weir/kv/rocks_file_system.h"

#include <rocksdb/env.h>
#include <rocksdb/file_system.h>

#include "weir/base/file.h"

namespace weir {
namespace {

using rocksdb::IOStatus;
using rocksdb::Slice;
using Debug = rocksdb::IODebugContext*;
using FileOptions = const rocksdb::FileOptions&;
using Options = const rocksdb::IOOptions&;
using Path = const std::string&;

thread_local bool may_wait = true;

IOStatus WouldWait() { return IOStatus::IOError("not in the page cache"); }

IOStatus Convert(const Status& status) {
  return status.ok() ? IOStatus::OK() : IOStatus::IOError(status.error().message());
}

template <typename T, typename Out>
IOStatus Deliver(Result<T> result, Out* out) {
  if (!result.ok()) return Convert(result.status());
  *out = *std::move(result);
  return IOStatus::OK();
}

IOStatus ReadInto(const File& file, uint64_t position, std::span<char> scratch, Slice* result) {
  size_t read = 0;
  IOStatus status = Deliver(file.Read(position, scratch), &read);
  *result = Slice(scratch.data(), read);
  return status;
}

class SequentialFile final : public rocksdb::FSSequentialFile {
 public:
  explicit SequentialFile(std::shared_ptr<File> file) : file_(std::move(file)) {}

  IOStatus Read(size_t count, Options, Slice* result, char* scratch, Debug) override {
    IOStatus status = ReadInto(*file_, position_, {scratch, count}, result);
    position_ += result->size();
    return status;
  }
  IOStatus Skip(uint64_t count) override {
    position_ += count;
    return IOStatus::OK();
  }

 private:
  std::shared_ptr<File> file_;
  uint64_t position_ = 0;
};

class RandomAccessFile final : public rocksdb::FSRandomAccessFile {
 public:
  explicit RandomAccessFile(std::shared_ptr<File> file) : file_(std::move(file)) {}

  IOStatus Read(uint64_t position, size_t count, Options, Slice* result, char* scratch, Debug) const override {
    if (!may_wait && !file_->IsCached(position, count)) return WouldWait();
    return ReadInto(*file_, position, {scratch, count}, result);
  }
  IOStatus GetFileSize(uint64_t* size_bytes) override { return Deliver(file_->Size(), size_bytes); }

 private:
  std::shared_ptr<File> file_;
};

class WritableFile final : public rocksdb::FSWritableFile {
 public:
  explicit WritableFile(std::shared_ptr<File> file) : file_(std::move(file)) {}

  using FSWritableFile::Append;
  IOStatus Append(const Slice& bytes, Options, Debug) override {
    return Convert(file_->WriteBytes(std::exchange(size_bytes_, size_bytes_ + bytes.size()), bytes.ToStringView()));
  }
  IOStatus Flush(Options, Debug) override { return IOStatus::OK(); }
  IOStatus Sync(Options, Debug) override { return Convert(file_->Sync()); }
  IOStatus Close(Options, Debug) override { return IOStatus::OK(); }
  uint64_t GetFileSize(Options, Debug) override { return size_bytes_; }

 private:
  std::shared_ptr<File> file_;
  uint64_t size_bytes_ = 0;
};

// Holds no descriptor.
class Folder final : public rocksdb::FSDirectory {
 public:
  Folder(FileSystem& files, std::string path) : files_(files), path_(std::move(path)) {}

  IOStatus Fsync(Options, Debug) override { return Convert(files_.SyncFolder(path_)); }
  IOStatus Close(Options, Debug) override { return IOStatus::OK(); }

 private:
  FileSystem& files_;
  std::string path_;
};

class RocksFileSystem final : public rocksdb::FileSystem {
 public:
  explicit RocksFileSystem(weir::FileSystem& files) : files_(files) {}

  const char* Name() const override { return "Weir"; }
  void SupportedOps(int64_t& operations) override { operations = 0; }

  IOStatus NewSequentialFile(Path path, FileOptions, std::unique_ptr<rocksdb::FSSequentialFile>* out, Debug) override {
    return Open<SequentialFile>(path, OpenMode::kRead, out);
  }
  IOStatus NewRandomAccessFile(Path path, FileOptions, std::unique_ptr<rocksdb::FSRandomAccessFile>* out,
                               Debug) override {
    return may_wait ? Open<RandomAccessFile>(path, OpenMode::kRead, out) : WouldWait();
  }
  IOStatus NewWritableFile(Path path, FileOptions, std::unique_ptr<rocksdb::FSWritableFile>* out, Debug) override {
    return Open<WritableFile>(path, OpenMode::kReplace, out);
  }
  IOStatus NewDirectory(Path path, Options, std::unique_ptr<rocksdb::FSDirectory>* out, Debug) override {
    *out = std::make_unique<Folder>(files_, path);
    return IOStatus::OK();
  }

  IOStatus FileExists(Path path, Options, Debug) override {
    bool exists = false;
    IOStatus status = Deliver(files_.Exists(path), &exists);
    return status.ok() && !exists ? IOStatus::NotFound(path) : status;
  }
  IOStatus GetChildren(Path path, Options, std::vector<std::string>* names, Debug) override {
    return OnPath(path, Deliver(files_.List(path), names));
  }
  IOStatus GetFileSize(Path path, Options, uint64_t* size_bytes, Debug) override {
    const auto file = files_.Open(path, OpenMode::kRead);
    return file.ok() ? Deliver((*file)->Size(), size_bytes) : OnPath(path, Convert(file.status()));
  }
  IOStatus IsDirectory(Path path, Options, bool* is_folder, Debug) override {
    *is_folder = files_.List(path).ok();
    return IOStatus::OK();
  }

  IOStatus CreateDir(Path path, Options, Debug) override { return Convert(files_.CreateFolders(path)); }
  IOStatus CreateDirIfMissing(Path path, Options, Debug) override { return Convert(files_.CreateFolders(path)); }
  IOStatus DeleteFile(Path path, Options, Debug) override { return Convert(files_.Remove(path)); }
  IOStatus DeleteDir(Path path, Options, Debug) override { return Convert(files_.Remove(path)); }
  IOStatus RenameFile(Path from, Path to, Options, Debug) override { return Convert(files_.Rename(from, to)); }
  IOStatus LinkFile(Path existing, Path added, Options, Debug) override {
    return Convert(files_.Link(existing, added));
  }

  // The server holds one lock on the whole data folder, which saves a descriptor for each bucket.
  IOStatus LockFile(Path, Options, rocksdb::FileLock** lock, Debug) override {
    *lock = nullptr;
    return IOStatus::OK();
  }
  IOStatus UnlockFile(rocksdb::FileLock*, Options, Debug) override { return IOStatus::OK(); }

  IOStatus GetAbsolutePath(Path path, Options, std::string* absolute, Debug) override {
    *absolute = path;
    return IOStatus::OK();
  }
  IOStatus GetFileModificationTime(Path, Options, uint64_t*, Debug) override { return IOStatus::NotSupported(); }
  IOStatus GetTestDirectory(Options, std::string*, Debug) override { return IOStatus::NotSupported(); }

 private:
  template <typename Adapter, typename Interface>
  IOStatus Open(Path path, OpenMode mode, std::unique_ptr<Interface>* out) {
    auto file = files_.Open(path, mode);
    if (!file.ok()) return OnPath(path, Convert(file.status()));
    *out = std::make_unique<Adapter>(*std::move(file));
    return IOStatus::OK();
  }

  // RocksDB tells a missing file from one that cannot be read.
  IOStatus OnPath(Path path, IOStatus status) {
    if (!status.ok() && FileExists(path, {}, nullptr).IsNotFound()) return IOStatus::PathNotFound(path);
    return status;
  }

  weir::FileSystem& files_;
};

}  // namespace

NoWaitingForDisk::NoWaitingForDisk() { may_wait = false; }
NoWaitingForDisk::~NoWaitingForDisk() { may_wait = true; }

std::unique_ptr<rocksdb::Env> MakeRocksEnv(FileSystem& files) {
  return rocksdb::NewCompositeEnv(std::make_shared<RocksFileSystem>(files));
}

}  // namespace weir
