#include "weir/base/testing/memory_file_system.h"

#include <sys/socket.h>

#include <map>
#include <mutex>
#include <random>

#include <absl/strings/str_split.h>

namespace weir {
namespace {

struct Node;
using Entries = std::map<std::string, std::shared_ptr<Node>, std::less<>>;

struct Node {
  bool is_folder = false;
  std::string bytes;
  std::string synced_bytes;
  // A folder's entries at its last sync, and then after each change since.
  std::vector<Entries> history = {Entries()};
  std::weak_ptr<File> lock;

  const Entries& entries() const { return history.back(); }
  Entries& Edit() { return history.emplace_back(entries()); }
  void SyncEntries() { history.erase(history.begin(), history.end() - 1); }
};

std::string_view NameOf(std::string_view path) { return path.substr(path.rfind('/') + 1); }

Error Missing(std::string_view path) { return Error(ErrorCode::kStorage, "cannot open {}: it does not exist", path); }

std::string SurvivingBytes(const Node& file, std::mt19937_64& random) {
  const size_t same = std::ranges::mismatch(file.bytes, file.synced_bytes).in1 - file.bytes.begin();
  const auto somewhere_after = [&](size_t first) { return first + random() % (file.bytes.size() - first + 1); };
  std::string bytes = file.bytes;
  switch (random() % 4) {
    case 0:
      return file.synced_bytes;
    case 1:
      return bytes.substr(0, somewhere_after(same));
    case 2: {
      const size_t hole = somewhere_after(same);
      std::fill(bytes.begin() + hole, bytes.begin() + somewhere_after(hole), '\0');
      return bytes;
    }
    default:
      return bytes;
  }
}

// `copies` keeps the names of a hard-linked file pointing at one node.
std::shared_ptr<Node> Survivor(const Node& node, std::mt19937_64& random,
                               std::map<const Node*, std::shared_ptr<Node>>& copies) {
  std::shared_ptr<Node>& copy = copies[&node];
  if (copy) return copy;
  copy = std::make_shared<Node>(node.is_folder);
  if (!node.is_folder) copy->bytes = copy->synced_bytes = SurvivingBytes(node, random);
  const size_t changes_kept = random() % 2 == 0 ? 0 : random() % node.history.size();
  for (const auto& [name, child] : node.history[changes_kept])
    copy->history[0][name] = Survivor(*child, random, copies);
  return copy;
}

}  // namespace

struct MemoryFileSystem::Disk {
  std::mutex mutex;
  std::shared_ptr<Node> root = std::make_shared<Node>(/*is_folder=*/true);
  Hook hook;
  DiskSpace space = {.used_bytes = 0, .free_bytes = kGiB};

  std::shared_ptr<Node> Find(std::string_view path) const {
    std::shared_ptr<Node> node = root;
    for (const std::string_view name : absl::StrSplit(path, '/', absl::SkipEmpty())) {
      const auto found = node->entries().find(name);
      if (found == node->entries().end()) return nullptr;
      node = found->second;
    }
    return node;
  }

  Status Add(const std::string& path, std::shared_ptr<Node> node) const {
    const auto parent = Find(ParentPath(path));
    if (!parent || !node) return Missing(path);
    parent->Edit()[std::string(NameOf(path))] = std::move(node);
    return {};
  }

  // Asks the hook, then runs `apply` under the lock.
  Status Apply(Change change, const std::string& path, const std::function<Status()>& apply) {
    std::unique_lock lock(mutex);
    if (const Hook asked = hook) {
      lock.unlock();
      WEIR_RETURN_IF_ERROR(asked(change, path));
      lock.lock();
    }
    return apply();
  }
};

namespace {

using Change = MemoryFileSystem::Change;

class MemoryFile final : public File {
 public:
  MemoryFile(std::shared_ptr<MemoryFileSystem::Disk> disk, std::shared_ptr<Node> node, std::string path)
      : disk_(std::move(disk)), node_(std::move(node)), path_(std::move(path)) {}

  const std::string& path() const override { return path_; }

  Result<uint64_t> Size() const override {
    const std::scoped_lock lock(disk_->mutex);
    return node_->bytes.size();
  }

  Result<size_t> Read(uint64_t position, std::span<char> into) const override {
    const std::scoped_lock lock(disk_->mutex);
    if (node_->is_folder) return Error(ErrorCode::kStorage, "cannot read {}: it is a folder", path_);
    return node_->bytes.copy(into.data(), into.size(), std::min(position, node_->bytes.size()));
  }

  Status Write(uint64_t position, std::span<const std::string_view> parts) override {
    return disk_->Apply(Change::kWrite, path_, [&] {
      for (const std::string_view part : parts) {
        node_->bytes.resize(std::max(node_->bytes.size(), position + part.size()));
        position += part.copy(node_->bytes.data() + position, part.size());
      }
      return Status();
    });
  }

  Status Truncate(uint64_t size_bytes) override {
    return disk_->Apply(Change::kWrite, path_, [&] {
      node_->bytes.resize(size_bytes);
      return Status();
    });
  }

  Status Sync() override {
    return disk_->Apply(Change::kSync, path_, [&] {
      node_->synced_bytes = node_->bytes;
      return Status();
    });
  }

  // Varies, so that tests take the paths for both cached and cold bytes.
  bool IsCached(uint64_t position, size_t size_bytes) const override { return (position + size_bytes) % 3 != 0; }

  Result<size_t> SendTo(int socket, uint64_t position, size_t size_bytes) const override {
    std::string bytes(size_bytes, '\0');
    WEIR_RETURN_IF_ERROR(ReadExactly(position, bytes));
    const ssize_t sent = send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EAGAIN) return Error(ErrorCode::kStorage, "cannot send {}", path_);
    return std::max<ssize_t>(sent, 0);
  }

 private:
  std::shared_ptr<MemoryFileSystem::Disk> disk_;
  std::shared_ptr<Node> node_;
  std::string path_;
};

}  // namespace

MemoryFileSystem::MemoryFileSystem() : disk_(std::make_shared<Disk>()) {}
MemoryFileSystem::~MemoryFileSystem() = default;

void MemoryFileSystem::SetHook(Hook hook) {
  const std::scoped_lock lock(disk_->mutex);
  disk_->hook = std::move(hook);
}

void MemoryFileSystem::SetSpace(DiskSpace space) {
  const std::scoped_lock lock(disk_->mutex);
  disk_->space = space;
}

std::unique_ptr<MemoryFileSystem> MemoryFileSystem::AfterPowerLoss(uint64_t seed) const {
  const std::scoped_lock lock(disk_->mutex);
  std::mt19937_64 random(seed);
  std::map<const Node*, std::shared_ptr<Node>> copies;
  auto after = std::make_unique<MemoryFileSystem>();
  after->disk_->root = Survivor(*disk_->root, random, copies);
  return after;
}

Result<std::shared_ptr<File>> MemoryFileSystem::Open(const std::string& path, OpenMode mode) {
  if (mode == OpenMode::kReplace) {
    WEIR_RETURN_IF_ERROR(disk_->Apply(Change::kFolder, path, [&] {
      const auto old = disk_->Find(path);
      if (!old) return disk_->Add(path, std::make_shared<Node>());
      old->bytes.clear();
      return Status();
    }));
  }
  const std::scoped_lock lock(disk_->mutex);
  const auto node = disk_->Find(path);
  if (!node) return Missing(path);
  return std::make_shared<MemoryFile>(disk_, node, path);
}

Result<std::shared_ptr<File>> MemoryFileSystem::Lock(const std::string& path) {
  WEIR_ASSIGN_OR_RETURN(auto file, Open(path, OpenMode::kReplace));
  const std::scoped_lock lock(disk_->mutex);
  std::weak_ptr<File>& holder = disk_->Find(path)->lock;
  if (!holder.expired()) return Error(ErrorCode::kStorage, "{} is locked by another process", path);
  holder = file;
  return file;
}

Result<bool> MemoryFileSystem::Exists(const std::string& path) {
  const std::scoped_lock lock(disk_->mutex);
  return disk_->Find(path) != nullptr;
}

Status MemoryFileSystem::Rename(const std::string& from, const std::string& to) {
  return disk_->Apply(Change::kFolder, to, [&]() -> Status {
    const std::shared_ptr<Node> moved = disk_->Find(from);
    WEIR_RETURN_IF_ERROR(disk_->Add(to, moved));
    Node& source = *disk_->Find(ParentPath(from));
    Node& target = *disk_->Find(ParentPath(to));
    // Within a folder both halves are one change.
    (&source == &target ? source.history.back() : source.Edit()).erase(std::string(NameOf(from)));
    if (&source != &target && moved->is_folder) {  // A journal never leaves a folder with two parents, or with none.
      source.SyncEntries();
      target.SyncEntries();
    }
    return {};
  });
}

Status MemoryFileSystem::Link(const std::string& existing, const std::string& added) {
  return disk_->Apply(Change::kFolder, added, [&]() -> Status {
    if (disk_->Find(added)) return Error(ErrorCode::kStorage, "cannot link {}: it exists", added);
    return disk_->Add(added, disk_->Find(existing));
  });
}

Status MemoryFileSystem::Remove(const std::string& path) {
  return disk_->Apply(Change::kFolder, path, [&] {
    if (disk_->Find(path)) disk_->Find(ParentPath(path))->Edit().erase(std::string(NameOf(path)));
    return Status();
  });
}

Status MemoryFileSystem::CreateFolder(const std::string& path) {
  return disk_->Apply(Change::kFolder, path, [&] {
    return disk_->Find(path) ? Status() : disk_->Add(path, std::make_shared<Node>(/*is_folder=*/true));
  });
}

Result<std::vector<std::string>> MemoryFileSystem::List(const std::string& folder) {
  const std::scoped_lock lock(disk_->mutex);
  const auto node = disk_->Find(folder);
  if (!node || !node->is_folder) return Missing(folder);
  std::vector<std::string> names;
  for (const auto& [name, child] : node->entries()) names.push_back(name);
  return names;
}

Status MemoryFileSystem::SyncFolder(const std::string& folder) {
  return disk_->Apply(Change::kSync, folder, [&]() -> Status {
    const auto node = disk_->Find(folder);
    if (!node) return Missing(folder);
    node->SyncEntries();
    return {};
  });
}

Result<DiskSpace> MemoryFileSystem::Space(const std::string& /*folder*/) {
  const std::scoped_lock lock(disk_->mutex);
  return disk_->space;
}

}  // namespace weir
