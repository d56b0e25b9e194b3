// MakeFolderStore(), of object_store.h. Arrow's local file system would not do, since it never syncs.
#include <atomic>
#include <mutex>
#include <set>

#include "weir/base/file.h"
#include "weir/remote/object_store.h"

namespace weir {
namespace {

constexpr size_t kMostReadyFolders = 16384;
constexpr int kDraftAttempts = 3;

class FileUpload final : public Upload {
 public:
  FileUpload(FileSystem& files, std::shared_ptr<File> file) : files_(files), file_(std::move(file)) {}

  Status Write(std::string_view bytes) override {
    return file_->WriteBytes(std::exchange(size_bytes_, size_bytes_ + bytes.size()), bytes);
  }
  Status Finish() override {
    WEIR_RETURN_IF_ERROR(file_->Sync());
    return files_.SyncFolder(ParentPath(file_->path()));
  }

 private:
  FileSystem& files_;
  const std::shared_ptr<File> file_;
  uint64_t size_bytes_ = 0;
};

// A write takes two syncs, of the file and of its folder, once that folder has been made ready.
class FolderStore final : public ObjectStore {
 public:
  FolderStore(FileSystem& files, std::string root, LostRoot lost)
      : files_(files), root_(std::move(root)), lost_(lost) {}

  Result<std::unique_ptr<Upload>> Create(const std::string& name) override {
    WEIR_ASSIGN_OR_RETURN(auto file, CreateFile(PathOf(name)));
    return std::make_unique<FileUpload>(files_, std::move(file));
  }

  Result<bool> Link(const std::string& local_path, const std::string& name) override {
    const std::string path = PathOf(name);
    WEIR_RETURN_IF_ERROR(files_.CreateFolders(ParentPath(path)));
    if (!files_.Link(local_path, path).ok()) return false;  // As from another disk.
    WEIR_RETURN_IF_ERROR(files_.SyncFolder(ParentPath(path)));
    return true;
  }

  Result<Buffer> Read(const ObjectInfo& object, uint64_t position, size_t size_bytes) override {
    const std::string path = PathOf(object.name);
    WEIR_ASSIGN_OR_RETURN(const auto file, OpenIfThere(path));
    if (!file) return Error(ErrorCode::kCorruptRecord, "{} is missing", path);
    Buffer bytes;
    bytes.Resize(size_bytes);
    WEIR_ASSIGN_OR_RETURN(const size_t read_bytes, file->Read(position, bytes.span()));
    if (read_bytes < size_bytes) return Error(ErrorCode::kCorruptRecord, "{} is cut short", path);
    return bytes;
  }

  Result<std::optional<Buffer>> Get(const std::string& name) override {
    WEIR_ASSIGN_OR_RETURN(const auto file, OpenIfThere(PathOf(name)));
    if (!file) return std::nullopt;
    WEIR_ASSIGN_OR_RETURN(const uint64_t size_bytes, file->Size());
    Buffer bytes;
    bytes.Resize(size_bytes);
    WEIR_RETURN_IF_ERROR(file->ReadExactly(0, bytes.span()));
    return bytes;
  }

  Status Replace(const std::string& name, std::string_view bytes) override {
    const std::string path = PathOf(name);
    const auto rename = [&](const std::string& draft) -> Result<bool> {
      WEIR_RETURN_IF_ERROR(files_.Rename(draft, path));
      return true;
    };
    return ThroughDraft(ParentPath(path), bytes, rename).status();
  }

  Result<bool> PutIfAbsent(const std::string& name, std::string_view bytes) override {
    const std::string path = PathOf(name);
    return ThroughDraft(ParentPath(path), bytes, [&](const std::string& draft) -> Result<bool> {
      const Status linked = files_.Link(draft, path);
      if (linked.ok()) return true;
      WEIR_ASSIGN_OR_RETURN(const bool exists, files_.Exists(path));
      return exists ? Result<bool>(false) : linked.error();
    });
  }

  Result<std::vector<ObjectInfo>> List(const std::string& folder) override { return Listing(folder, /*deep=*/false); }
  Result<std::vector<ObjectInfo>> ListAll(const std::string& folder) override { return Listing(folder, /*deep=*/true); }

  Status Move(const std::string& from, const std::string& to) override {
    WEIR_ASSIGN_OR_RETURN(const bool exists, IsThere(PathOf(from)));
    if (!exists || from == to) return {};
    Forget(PathOf(from));
    WEIR_RETURN_IF_ERROR(files_.CreateFolders(ParentPath(PathOf(to))));
    return Merge(PathOf(from), PathOf(to));
  }

  Status Remove(const std::string& name) override {
    Forget(PathOf(name));
    return files_.Remove(PathOf(name));
  }
  Status RemoveFolder(const std::string& folder) override { return Remove(folder); }
  std::string UriOf(const std::string& name) const override { return "file://" + JoinPath(root_, name); }

 private:
  std::string PathOf(const std::string& name) const { return name.empty() ? root_ : JoinPath(root_, name); }

  Status CheckRoot() {
    if (lost_ == LostRoot::kIsEmpty) return {};
    const bool was_seen = has_seen_root_;
    WEIR_ASSIGN_OR_RETURN(const bool exists, files_.Exists(root_));
    if (exists) has_seen_root_ = true;
    if (exists || !was_seen) return {};
    return Error(ErrorCode::kStorage, "{} has gone; bring it back, or create it to start again with nothing", root_);
  }

  Result<bool> IsThere(const std::string& path) {
    WEIR_ASSIGN_OR_RETURN(const bool exists, files_.Exists(path));
    if (!exists || !has_seen_root_) WEIR_RETURN_IF_ERROR(CheckRoot());
    return exists;
  }

  // Null if it is not.
  Result<std::shared_ptr<File>> OpenIfThere(const std::string& path) {
    auto file = files_.Open(path, OpenMode::kRead);
    if (file.ok()) {
      has_seen_root_ = true;
      return file;
    }
    WEIR_ASSIGN_OR_RETURN(const bool exists, IsThere(path));
    if (!exists) return nullptr;
    return files_.Open(path, OpenMode::kRead);  // It may have come just now.
  }

  Result<std::shared_ptr<File>> CreateFile(const std::string& path) {
    const std::string folder = ParentPath(path);
    if (IsReady(folder)) {
      if (auto file = files_.Open(path, OpenMode::kReplace); file.ok()) return file;
    }
    WEIR_RETURN_IF_ERROR(MakeReady(folder));
    return files_.Open(path, OpenMode::kReplace);
  }

  bool IsReady(const std::string& folder) {
    const std::scoped_lock lock(mutex_);
    return ready_.contains(folder);
  }

  // Makes the folder durable, and clears it of the drafts that killed processes left.
  Status MakeReady(const std::string& folder) {
    WEIR_RETURN_IF_ERROR(CheckRoot());
    WEIR_RETURN_IF_ERROR(files_.CreateFolders(folder));
    has_seen_root_ = true;
    WEIR_ASSIGN_OR_RETURN(const std::vector<std::string> names, files_.List(folder));
    for (const std::string& name : names) {
      if (name.starts_with(kDraftPrefix) && !name.starts_with(own_drafts_))
        std::ignore = files_.Remove(JoinPath(folder, name));
    }
    const std::scoped_lock lock(mutex_);
    if (ready_.size() == kMostReadyFolders) ready_.clear();
    ready_.insert(folder);
    return {};
  }

  void Forget(const std::string& path) {
    const std::scoped_lock lock(mutex_);
    ready_.erase(path);
    ready_.erase(ready_.lower_bound(path + '/'), ready_.lower_bound(path + static_cast<char>('/' + 1)));
  }

  // Writes a synced draft, for `publish` to give its real name.
  template <typename Publish>
  Result<bool> ThroughDraft(const std::string& folder, std::string_view bytes, Publish publish) {
    for (int attempt = 1;; ++attempt) {
      const std::string draft = JoinPath(folder, fmt::format("{}{}", own_drafts_, draft_count_++));
      WEIR_ASSIGN_OR_RETURN(const auto file, CreateFile(draft));
      Status written = file->WriteBytes(0, bytes);
      if (written.ok()) written = file->Sync();
      const Result<bool> published = written.ok() ? publish(draft) : written.error();
      if (!published.ok() && attempt < kDraftAttempts) {
        // Another process, on its first write here, has taken the draft for a dead one's.
        if (const Result<bool> exists = files_.Exists(draft); exists.ok() && !*exists) continue;
      }
      std::ignore = files_.Remove(draft);
      WEIR_RETURN_IF_ERROR(published);
      WEIR_RETURN_IF_ERROR(files_.SyncFolder(folder));
      return *published;
    }
  }

  Result<std::vector<ObjectInfo>> Listing(const std::string& folder, bool deep) {
    const std::string path = PathOf(folder);
    std::vector<ObjectInfo> found;
    WEIR_ASSIGN_OR_RETURN(const bool exists, IsThere(path));
    if (!exists) return found;
    WEIR_ASSIGN_OR_RETURN(const std::vector<std::string> names, files_.List(path));
    WEIR_RETURN_IF_ERROR(Describe(path, names, "", deep, found));
    return found;
  }

  Status Describe(const std::string& folder, const std::vector<std::string>& names, const std::string& prefix,
                  bool deep, std::vector<ObjectInfo>& found) {
    for (const std::string& name : names) {
      if (name.starts_with(kDraftPrefix)) continue;
      const std::string path = JoinPath(folder, name);
      if (const auto inner = files_.List(path); inner.ok()) {
        if (!deep) found.push_back({name, 0});
        if (deep) WEIR_RETURN_IF_ERROR(Describe(path, *inner, prefix + name + '/', deep, found));
        continue;
      }
      WEIR_ASSIGN_OR_RETURN(const auto file, OpenIfThere(path));
      if (!file) continue;
      WEIR_ASSIGN_OR_RETURN(const uint64_t size_bytes, file->Size());
      found.push_back({prefix + name, size_bytes});
    }
    return {};
  }

  Status Merge(const std::string& from, const std::string& to) {
    WEIR_ASSIGN_OR_RETURN(const bool is_taken, files_.Exists(to));
    if (const auto names = files_.List(from); is_taken && names.ok()) {
      for (const std::string& name : *names) WEIR_RETURN_IF_ERROR(Merge(JoinPath(from, name), JoinPath(to, name)));
      WEIR_RETURN_IF_ERROR(files_.Remove(from));
    } else {
      if (Status renamed = files_.Rename(from, to); !renamed.ok()) {
        // Another may be making the same move.
        WEIR_ASSIGN_OR_RETURN(const bool is_left, files_.Exists(from));
        WEIR_ASSIGN_OR_RETURN(const bool has_arrived, files_.Exists(to));
        if (is_left || !has_arrived) return renamed;
      }
      WEIR_RETURN_IF_ERROR(files_.SyncFolder(ParentPath(to)));
    }
    return files_.SyncFolder(ParentPath(from));
  }

  FileSystem& files_;
  const std::string root_;
  const LostRoot lost_;
  const std::string own_drafts_ = fmt::format("{}{}-", kDraftPrefix, RandomToken());
  std::atomic<int64_t> draft_count_ = 0;
  std::atomic<bool> has_seen_root_ = false;
  std::mutex mutex_;
  std::set<std::string> ready_;
};

}  // namespace

std::unique_ptr<ObjectStore> MakeFolderStore(FileSystem& files, std::string root, LostRoot lost) {
  return std::make_unique<FolderStore>(files, std::move(root), lost);
}

}  // namespace weir
