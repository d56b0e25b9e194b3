// The FileSystem of Linux.
#include <fcntl.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <filesystem>
#include <optional>

#include "weir/base/aligned_block.h"
#include "weir/base/file.h"

namespace weir {
namespace {

constexpr size_t kPageBytes = 4096;

Error Failed(std::string_view action, std::string_view path, std::error_code cause = {errno, std::system_category()}) {
  return Error(ErrorCode::kStorage, "cannot {} {}: {}", action, path, cause.message());
}

template <typename Call>
auto Uninterrupted(Call call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

class LocalFile final : public File {
 public:
  LocalFile(int descriptor, std::string path) : descriptor_(descriptor), path_(std::move(path)) {}
  LocalFile(const LocalFile&) = delete;
  LocalFile& operator=(const LocalFile&) = delete;
  ~LocalFile() override { close(descriptor_); }

  static Result<std::shared_ptr<LocalFile>> Open(const std::string& path, int flags) {
    const int descriptor = Uninterrupted([&] { return open(path.c_str(), flags | O_CLOEXEC, 0644); });
    if (descriptor < 0) return Failed("open", path);
    return std::make_shared<LocalFile>(descriptor, path);
  }

  int descriptor() const { return descriptor_; }
  const std::string& path() const override { return path_; }

  Result<uint64_t> Size() const override {
    struct stat facts{};
    if (fstat(descriptor_, &facts) != 0) return Failed("examine", path_);
    return facts.st_size;
  }

  Result<size_t> Read(uint64_t position, std::span<char> into) const override {
    size_t done = 0;
    while (done < into.size()) {
      const ssize_t read =
          Uninterrupted([&] { return pread(descriptor_, into.data() + done, into.size() - done, position + done); });
      if (read < 0) return Failed("read", path_);
      if (read == 0) break;
      done += read;
    }
    return done;
  }

  Status Write(uint64_t position, std::span<const std::string_view> parts) override {
    size_t written = 0;  // Of parts.front().
    while (!parts.empty()) {
      std::array<iovec, 64> vectors;
      const size_t count = std::min(parts.size(), vectors.size());
      for (size_t i = 0; i < count; ++i) {
        const std::string_view part = parts[i].substr(i == 0 ? written : 0);
        vectors[i] = {const_cast<char*>(part.data()), part.size()};
      }
      const ssize_t taken = Uninterrupted([&] { return pwritev(descriptor_, vectors.data(), count, position); });
      if (taken < 0) return Failed("write", path_);
      position += taken;
      for (written += taken; !parts.empty() && written >= parts.front().size(); parts = parts.subspan(1)) {
        written -= parts.front().size();
      }
    }
    return {};
  }

  Status WriteUncached(uint64_t position, std::span<const std::string_view> parts) override {
    if (!direct_) direct_ = Open(path_, O_WRONLY | O_DIRECT);
    if (direct_->ok()) {
      const Status written = WriteThrough(***direct_, position, parts);
      if (written.ok()) return written;
      direct_ = written.error();  // Some file systems open a file this way, and then want larger blocks.
    }
    return Write(position, parts);
  }

  Status Truncate(uint64_t size_bytes) override {
    if (Uninterrupted([&] { return ftruncate(descriptor_, size_bytes); }) != 0) return Failed("truncate", path_);
    return {};
  }

  Status Sync() override {
    if (fdatasync(descriptor_) != 0) return Failed("sync", path_);
    return {};
  }

  bool IsCached(uint64_t position, size_t size_bytes) const override {
    if (size_bytes == 0) return true;
    // cachestat(2) is exact, but came with Linux 6.5. Before that, the two ends stand for the range.
    static std::atomic<bool> has_cachestat = true;
    if (has_cachestat.load(std::memory_order_relaxed)) {
      constexpr long kCachestat = 451;

      const std::array<uint64_t, 2> range = {position, size_bytes};
      std::array<uint64_t, 5> pages{};
      if (syscall(kCachestat, descriptor_, range.data(), pages.data(), 0) == 0) {
        return pages[0] > (position + size_bytes - 1) / kPageBytes - position / kPageBytes;
      }
      has_cachestat.store(false, std::memory_order_relaxed);
    }
    return IsByteCached(position) && IsByteCached(position + size_bytes - 1);
  }

  Result<size_t> SendTo(int socket, uint64_t position, size_t size_bytes) const override {
    auto from = static_cast<off_t>(position);
    const ssize_t sent = Uninterrupted([&] { return sendfile(socket, descriptor_, &from, size_bytes); });
    if (sent > 0) return sent;
    if (sent == 0) return Error(ErrorCode::kStorage, "{} ends before byte {}", path_, position + size_bytes);
    if (errno == EAGAIN) return 0;
    return Failed("send", path_);
  }

 private:
  // O_DIRECT takes only whole pages, from aligned memory. The first is completed from the file, which also takes it
  // out of the cache: stray pages there would break a later read-ahead into small pieces, slow to send.
  Status WriteThrough(File& direct, uint64_t position, std::span<const std::string_view> parts) {
    const AlignedBlock block;
    size_t filled = position % kPageBytes;
    position -= filled;
    WEIR_RETURN_IF_ERROR(ReadExactly(position, {block.data(), filled}));
    for (std::string_view part : parts) {
      while (!part.empty()) {
        const size_t copied = part.copy(block.data() + filled, AlignedBlock::kBytes - filled);
        part.remove_prefix(copied);
        if (filled += copied; filled < AlignedBlock::kBytes) continue;
        WEIR_RETURN_IF_ERROR(direct.WriteBytes(position, {block.data(), filled}));
        position += std::exchange(filled, 0);
      }
    }
    const size_t page_bytes = filled - filled % kPageBytes;
    WEIR_RETURN_IF_ERROR(direct.WriteBytes(position, {block.data(), page_bytes}));
    return WriteBytes(position + page_bytes, {block.data() + page_bytes, filled - page_bytes});
  }

  bool IsByteCached(uint64_t position) const {
    char byte = 0;
    const iovec into = {&byte, 1};
    return preadv2(descriptor_, &into, 1, position, RWF_NOWAIT) == 1;
  }

  const int descriptor_;
  const std::string path_;
  std::optional<Result<std::shared_ptr<LocalFile>>> direct_;  // The same file with O_DIRECT, once that has been tried.
};

class Local final : public FileSystem {
 public:
  Result<std::shared_ptr<File>> Open(const std::string& path, OpenMode mode) override {
    constexpr std::array kFlags = {O_RDONLY, O_RDWR, O_RDWR | O_CREAT | O_TRUNC};
    WEIR_ASSIGN_OR_RETURN(auto file, LocalFile::Open(path, kFlags[static_cast<size_t>(mode)]));
    return file;
  }

  Result<std::shared_ptr<File>> Lock(const std::string& path) override {
    WEIR_ASSIGN_OR_RETURN(auto file, LocalFile::Open(path, O_RDWR | O_CREAT));
    if (flock(file->descriptor(), LOCK_EX | LOCK_NB) == 0) return file;
    if (errno == EWOULDBLOCK) return Error(ErrorCode::kStorage, "{} is locked by another process", path);
    return Failed("lock", path);
  }

  Result<bool> Exists(const std::string& path) override {
    if (access(path.c_str(), F_OK) == 0) return true;
    if (errno == ENOENT) return false;
    return Failed("examine", path);
  }

  Status Rename(const std::string& from, const std::string& to) override {
    if (rename(from.c_str(), to.c_str()) != 0) return Failed("rename", from);
    return {};
  }

  Status Link(const std::string& existing, const std::string& added) override {
    if (link(existing.c_str(), added.c_str()) != 0) return Failed("link", existing);
    return {};
  }

  Status Remove(const std::string& path) override {
    std::error_code cause;
    std::filesystem::remove_all(path, cause);
    if (cause) return Failed("remove", path, cause);
    return {};
  }

  Status CreateFolder(const std::string& path) override {
    if (mkdir(path.c_str(), 0755) != 0 && errno != EEXIST) return Failed("create", path);
    return {};
  }

  Result<std::vector<std::string>> List(const std::string& folder) override {
    std::vector<std::string> names;
    std::error_code cause;
    for (std::filesystem::directory_iterator entry(folder, cause), end; entry != end; entry.increment(cause)) {
      names.push_back(entry->path().filename());
    }
    if (cause) return Failed("list", folder, cause);
    std::ranges::sort(names);
    return names;
  }

  Status SyncFolder(const std::string& folder) override {
    WEIR_ASSIGN_OR_RETURN(const auto opened, LocalFile::Open(folder, O_RDONLY | O_DIRECTORY));
    if (fsync(opened->descriptor()) != 0) return Failed("sync", folder);
    return {};
  }

  Result<DiskSpace> Space(const std::string& folder) override {
    struct statvfs facts{};
    if (statvfs(folder.c_str(), &facts) != 0) return Failed("measure", folder);
    return DiskSpace{(facts.f_blocks - facts.f_bfree) * facts.f_frsize, facts.f_bavail * facts.f_frsize};
  }
};

}  // namespace

FileSystem& LocalFileSystem() {
  static Local files;
  return files;
}

}  // namespace weir
