#include "weir/cli/import/snapshot_values.h"

#include <absl/cleanup/cleanup.h>
#include <rocksdb/db.h>

#include "weir/base/file.h"
#include "weir/cli/load/temporary_file.h"

namespace weir::cli {
namespace {

Error Damaged(const rocksdb::Status& status) {
  return Error(ErrorCode::kCorruptRecord, "its snapshot cannot be read: {}", status.ToString());
}

class RocksValues final : public SnapshotValues {
 public:
  explicit RocksValues(std::unique_ptr<rocksdb::DB> database) : database_(std::move(database)) {}

  Result<std::optional<std::string_view>> Next() override {
    if (cursor_) {
      cursor_->Next();
    } else {
      rocksdb::ReadOptions options;
      options.fill_cache = false;
      cursor_.reset(database_->NewIterator(options));
      cursor_->SeekToFirst();
    }
    if (cursor_->Valid()) return cursor_->value().ToStringView();
    if (!cursor_->status().ok()) return Damaged(cursor_->status());
    return std::nullopt;
  }

 private:
  std::unique_ptr<rocksdb::DB> database_;
  std::unique_ptr<rocksdb::Iterator> cursor_;
};

}  // namespace

Result<std::unique_ptr<SnapshotValues>> SnapshotValues::Open(const client::KvSnapshot& snapshot, SourceFiles& files) {
  std::string folder = JoinPath(TemporaryFolder(), "weir-import-XXXXXX");
  if (mkdtemp(folder.data()) == nullptr) {
    return Error(ErrorCode::kStorage, "cannot make a folder in {}; name another in TMPDIR", TemporaryFolder());
  }
  // RocksDB keeps every file open, so they need no names, and go with the process however it ends.
  const absl::Cleanup remove = [&folder] { std::ignore = LocalFileSystem().Remove(folder); };
  for (const client::KvSnapshot::File& file : snapshot.files) {
    if (file.name.find('/') != std::string::npos) {
      return Error(ErrorCode::kCorruptRecord, "its snapshot has a file with the bad name '{}'", file.name);
    }
    WEIR_RETURN_IF_ERROR(files.Download(file.uri, JoinPath(folder, file.name)));
  }
  rocksdb::Options options;
  options.max_open_files = -1;
  std::unique_ptr<rocksdb::DB> database;
  const rocksdb::Status opened = rocksdb::DB::OpenForReadOnly(options, folder, &database);
  if (!opened.ok()) return Damaged(opened);
  return std::make_unique<RocksValues>(std::move(database));
}

}  // namespace weir::cli
