#include "weir/simulation/row_store.h"

#include <map>

#include "weir/base/file.h"
#include "weir/base/stored_format.h"

namespace weir::simulation {
namespace {

using Entries = std::map<std::string, std::string, std::less<>>;

constexpr StoredFormat kFormat{"weir-rows", 1};

class Cursor final : public StoreCursor {
 public:
  explicit Cursor(Entries rows) : rows_(std::move(rows)) {}

  Result<bool> Visit(std::string_view first, absl::FunctionRef<bool(KeyValue)> visit) override {
    return std::any_of(rows_.lower_bound(first), rows_.end(),
                       [&](const auto& row) { return !visit({row.first, row.second}); });
  }

 private:
  const Entries rows_;
};

class Store final : public RocksStore {
 public:
  Store(FileSystem& files, std::string path) : files_(files), path_(std::move(path)) {}

  Status Load() {
    WEIR_ASSIGN_OR_RETURN(const bool exists, files_.Exists(path_));
    if (!exists) return {};
    WEIR_ASSIGN_OR_RETURN(const SharedBytes body, kFormat.ReadFile(files_, path_));
    ByteReader reader(body.view);
    for (mark_ = reader.Fixed<KvMark>(); !reader.AtEnd();) {
      const std::string_view key = reader.Bytes(reader.Varint());
      rows_.emplace(key, reader.Bytes(reader.Varint()));
    }
    return {};
  }

  Result<KvMark> ReadMark() override { return mark_; }

  Status Get(std::span<const std::string_view> keys, std::span<size_t> wanted, Found found) override {
    for (const size_t index : wanted) {
      if (const auto row = rows_.find(keys[index]); row != rows_.end()) found(index, row->second);
    }
    return {};
  }

  // Nothing is, so that every read has the time of a trip to the pool in which to be overtaken.
  void GetCached(std::span<const std::string_view>, std::vector<size_t>&, Found) override {}
  std::unique_ptr<StoreCursor> NewCursor(bool /*bulk*/) override { return std::make_unique<Cursor>(rows_); }
  bool IsBacklogged() override { return false; }

  Status Ingest(const WriteBuffer& changes, KvMark mark) override {
    Entries rows = rows_;
    changes.VisitAllInOrder([&](KeyValue change) {
      rows[std::string(change.key)] = change.value;
      return true;
    });
    std::erase_if(rows, [](const auto& row) { return row.second.empty(); });
    Buffer body;
    body.AppendFixed(mark);
    for (const auto& [key, value] : rows) {
      for (const std::string& bytes : {key, value}) {
        body.AppendVarint(bytes.size());
        body.Append(bytes);
      }
    }
    const Status written = kFormat.WriteFile(files_, path_, body.view());
    if (!written.ok()) return written.error().WithCode(ErrorCode::kKvStorage);
    rows_ = std::move(rows);
    mark_ = mark;
    return {};
  }

  Result<KvMark> Export(const std::string& folder) override {
    WEIR_RETURN_IF_ERROR(files_.CreateFolders(folder));
    WEIR_RETURN_IF_ERROR(files_.Link(path_, JoinPath(folder, "rows")));
    return mark_;
  }

 private:
  FileSystem& files_;
  const std::string path_;
  Entries rows_;
  KvMark mark_;
};

class Engine final : public RocksEngine {
 public:
  explicit Engine(FileSystem& files) : files_(files) {}

  Result<std::unique_ptr<RocksStore>> Open(const std::string& folder, bool create) override {
    if (create) WEIR_RETURN_IF_ERROR(files_.CreateFolders(folder));
    auto store = std::make_unique<Store>(files_, JoinPath(folder, "rows"));
    WEIR_RETURN_IF_ERROR(store->Load());
    return store;
  }

 private:
  FileSystem& files_;
};

}  // namespace

std::unique_ptr<RocksEngine> MakeRowEngine(FileSystem& files) { return std::make_unique<Engine>(files); }

}  // namespace weir::simulation
