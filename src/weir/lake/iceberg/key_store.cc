#include "weir/lake/iceberg/key_store.h"

#include <atomic>
#include <filesystem>
#include <random>

#include <rocksdb/cache.h>
#include <rocksdb/db.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/table.h>

#include "weir/base/bytes.h"

namespace weir::lake::iceberg {

struct KeyStore::Database {
  ~Database() {
    rocks.reset();
    std::error_code ignored;
    std::filesystem::remove_all(folder, ignored);
  }

  Status Check(const rocksdb::Status& status) {
    if (status.ok()) return {};
    has_failed = true;
    return Error(ErrorCode::kStorage, "the index of Iceberg keys in {}: {}", folder, status.ToString());
  }

  std::string folder;
  std::unique_ptr<rocksdb::DB> rocks;
  std::atomic<bool> has_failed = false;  // RocksDB takes no more writes then, so new maps go to a new one.
};

namespace {

class SilentLogger final : public rocksdb::Logger {
 public:
  using Logger::Logv;
  void Logv(const char*, va_list) override {}
};

rocksdb::Options MakeOptions(size_t memory_bytes) {
  // Indexes and filters are cached in small parts, so that keys may outnumber the memory by any factor.
  rocksdb::BlockBasedTableOptions table;
  table.block_cache = rocksdb::NewLRUCache(memory_bytes / 2, /*num_shard_bits=*/2);
  table.cache_index_and_filter_blocks = true;
  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
  table.index_type = rocksdb::BlockBasedTableOptions::kTwoLevelIndexSearch;
  table.partition_filters = true;

  rocksdb::Options options;
  options.create_if_missing = true;
  options.info_log = std::make_shared<SilentLogger>();
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  options.write_buffer_size = std::clamp(memory_bytes / 4, 64 * kKiB, 32 * kMiB);  // There are two.
  options.compression = rocksdb::kNoCompression;
  options.max_open_files = 64;
  options.max_bgerror_resume_count = 0;
  options.avoid_flush_during_shutdown = true;
  options.stats_dump_period_sec = 0;
  options.stats_persist_period_sec = 0;
  return options;
}

// Its keys begin with a number that no other map has had, so it never sees what one of them left behind.
class RocksMap final : public KeyMap {
 public:
  RocksMap(std::shared_ptr<KeyStore::Database> database, uint64_t number)
      : database_(std::move(database)), number_(number) {}

  ~RocksMap() override {
    if (is_empty_) return;
    rocksdb::WriteBatch batch;
    batch.DeleteRange(PrefixOf(number_), PrefixOf(number_ + 1));
    std::ignore = Write(batch);  // A database that fails is removed whole.
  }

  Result<std::vector<std::optional<uint64_t>>> Find(std::span<const std::string_view> keys) override {
    std::vector<std::optional<uint64_t>> found(keys.size());
    if (is_empty_) return found;
    constexpr size_t kStep = 32;  // Each value pins a block.
    std::array<std::string, kStep> stored;
    stored.fill(PrefixOf(number_));
    std::array<rocksdb::Slice, kStep> slices;
    std::array<rocksdb::PinnableSlice, kStep> values;
    std::array<rocksdb::Status, kStep> statuses;
    rocksdb::ReadOptions options;
    options.ignore_range_deletions = true;  // They cover only maps that are gone.
    rocksdb::DB& rocks = *database_->rocks;
    for (size_t first = 0; first < keys.size(); first += kStep) {
      const size_t count = std::min(kStep, keys.size() - first);
      for (size_t i = 0; i < count; ++i) slices[i] = stored[i].erase(sizeof number_).append(keys[first + i]);
      rocks.MultiGet(options, rocks.DefaultColumnFamily(), count, slices.data(), values.data(), statuses.data());
      for (size_t i = 0; i < count; ++i) {
        if (statuses[i].IsNotFound()) continue;
        WEIR_RETURN_IF_ERROR(database_->Check(statuses[i]));
        found[first + i] = ByteReader(values[i].ToStringView()).Varint();
        values[i].Reset();
      }
    }
    return found;
  }

  Status Apply(std::span<const Change> changes) override {
    constexpr size_t kBatchBytes = 64 * kKiB;  // A batch goes whole into one write buffer.
    std::string stored = PrefixOf(number_);
    rocksdb::WriteBatch batch;
    for (const auto& [key, value] : changes) {
      stored.erase(sizeof number_).append(key);
      if (char bytes[kMaxVarintBytes]; value) {
        batch.Put(stored, rocksdb::Slice(bytes, StoreVarint(bytes, *value) - bytes));
      } else {
        batch.Delete(stored);
      }
      if (batch.GetDataSize() >= kBatchBytes) WEIR_RETURN_IF_ERROR(Write(batch));
    }
    return batch.Count() == 0 ? Status() : Write(batch);
  }

 private:
  static std::string PrefixOf(uint64_t number) {
    std::string prefix(sizeof number, 0);
    Store(prefix.data(), __builtin_bswap64(number));
    return prefix;
  }

  Status Write(rocksdb::WriteBatch& batch) {
    is_empty_ = false;
    rocksdb::WriteOptions options;
    options.disableWAL = true;
    const rocksdb::Status status = database_->rocks->Write(options, &batch);
    batch.Clear();
    return database_->Check(status);
  }

  const std::shared_ptr<KeyStore::Database> database_;
  const uint64_t number_;
  bool is_empty_ = true;
};

}  // namespace

Result<std::unique_ptr<KeyMap>> KeyStore::NewMap() {
  const std::scoped_lock lock(mutex_);
  if (!database_ || database_->has_failed) {
    auto database = std::make_shared<Database>();
    database->folder = fmt::format("{}/keys-{:08x}", folder_, std::random_device()());
    std::error_code left_to_rocksdb;
    std::filesystem::create_directories(folder_, left_to_rocksdb);
    WEIR_RETURN_IF_ERROR(
        database->Check(rocksdb::DB::Open(MakeOptions(memory_bytes_), database->folder, &database->rocks)));
    database_ = std::move(database);
  }
  return std::make_unique<RocksMap>(database_, map_count_++);
}

}  // namespace weir::lake::iceberg
