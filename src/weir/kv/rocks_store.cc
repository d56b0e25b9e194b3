#include "weir/kv/rocks_store.h"

#include <mutex>

#include <absl/strings/ascii.h>
#include <rocksdb/advanced_cache.h>
#include <rocksdb/db.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/perf_context.h>
#include <rocksdb/sst_file_writer.h>
#include <rocksdb/table.h>

#include "weir/base/file.h"
#include "weir/base/logging.h"
#include "weir/base/stored_format.h"
#include "weir/kv/rocks_census.h"
#include "weir/kv/rocks_file_system.h"

namespace weir {
namespace {

constexpr StoredFormat kMarkFormat{"weir-kv", 1};
constexpr std::string_view kMarkFamily = "weir";
constexpr std::string_view kMarkKey = "mark";
constexpr uint64_t kBackloggedFiles = 16;
// Only so many of the reads add their blocks to the cache. A hot block soon gets in all the same, and a sweep
// over cold keys, which the page cache serves nearly as fast, does not push everything else out.
constexpr uint64_t kAdmitOneIn = 8;

Status Convert(const rocksdb::Status& status, std::string_view folder) {
  if (status.ok()) return {};
  const bool damaged = status.IsCorruption() || status.IsNotFound() || status.IsPathNotFound() ||
                       status.IsInvalidArgument() || status.IsNotSupported();
  return Error(damaged ? ErrorCode::kCorruptRecord : ErrorCode::kKvStorage, "{}: {}", folder, status.ToString());
}

// Passes on RocksDB's errors, and saves a log file for each bucket.
class ErrorLogger final : public rocksdb::Logger {
 public:
  ErrorLogger() : Logger(rocksdb::ERROR_LEVEL) {}

  void LogHeader(const char*, va_list) override {}
  void Logv(const char*, va_list) override {}
  void Logv(rocksdb::InfoLogLevel level, const char* format, va_list arguments) override {
    if (level != rocksdb::ERROR_LEVEL && level != rocksdb::FATAL_LEVEL) return;
    std::array<char, kKiB> line{};
    std::vsnprintf(line.data(), line.size(), format, arguments);
    LogWarning("RocksDB: {}", absl::StripTrailingAsciiWhitespace(line.data()));
  }
};

rocksdb::Options MakeOptions(rocksdb::Env& env, RocksLimits limits) {
  rocksdb::BlockBasedTableOptions table;
  // The Java clients' RocksDB reads no later format, nor the XXH3 checksum. It does read CRC-32C, but the packaged
  // RocksDB computes that without the processor's help, which took a third of a lookup.
  table.format_version = 5;
  table.checksum = rocksdb::kxxHash64;
  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
  table.block_cache =
      rocksdb::HyperClockCacheOptions(limits.cache_bytes, /*_estimated_entry_charge=*/0).MakeSharedCache();
  table.cache_index_and_filter_blocks = true;  // So that they count against the memory budget.
  // In parts, or a cache that is small beside the data would read a file's whole filter again for each key.
  table.index_type = rocksdb::BlockBasedTableOptions::kTwoLevelIndexSearch;
  table.partition_filters = true;
  table.metadata_block_size = 16 * kKiB;
  table.pin_l0_filter_and_index_blocks_in_cache = true;
  table.data_block_index_type = rocksdb::BlockBasedTableOptions::kDataBlockBinaryAndHash;
  table.block_restart_interval = 2;

  rocksdb::Options options;
  options.env = &env;
  options.info_log = std::make_shared<ErrorLogger>();
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  options.compression = rocksdb::kLZ4Compression;
  options.max_open_files = limits.open_files_each;
  options.max_file_opening_threads = 1;
  options.table_cache_numshardbits = 0;
  options.max_bgerror_resume_count = 0;  // A store that has failed is opened again instead.
  options.stats_dump_period_sec = 0;
  options.stats_persist_period_sec = 0;
  options.write_buffer_size = kMiB;
  options.level0_file_num_compaction_trigger = 6;  // A filter makes one more file cheap to read, and a merge is not.
  options.max_bytes_for_level_base = 256 * kMiB;
  options.target_file_size_base = 128 * kMiB;
  // The allocator takes larger buffers from regions of their own, whose slack came to tens of megabytes.
  options.compaction_readahead_size = options.writable_file_max_buffer_size = 64 * kKiB;
  return options;
}

class Cursor final : public StoreCursor {
 public:
  Cursor(rocksdb::Iterator* rows, std::string_view folder) : rows_(rows), folder_(folder) {}

  Result<bool> Visit(std::string_view first, absl::FunctionRef<bool(KeyValue)> visit) override {
    for (rows_->Seek(first); rows_->Valid(); rows_->Next()) {
      if (!visit({rows_->key().ToStringView(), rows_->value().ToStringView()})) return true;
    }
    WEIR_RETURN_IF_ERROR(Convert(rows_->status(), folder_));
    return false;
  }

 private:
  std::unique_ptr<rocksdb::Iterator> rows_;
  std::string_view folder_;
};

class Store final : public RocksStore, RocksCensus::Member {
 public:
  Store(FileSystem& files, const rocksdb::Options& options, RocksCensus& census, std::string folder,
        std::unique_ptr<rocksdb::DB> db, const std::vector<rocksdb::ColumnFamilyHandle*>& families)
      : files_(files),
        options_(options),
        census_(census),
        folder_(std::move(folder)),
        db_(std::move(db)),
        rows_(families[0]),
        marks_(families[1]) {
    census_.Join(*this);
  }
  ~Store() override { census_.Leave(*this); }

  Result<KvMark> ReadMark() override {
    std::string bytes;
    const rocksdb::Status status = db_->Get({}, marks_.get(), kMarkKey, &bytes);
    if (status.IsNotFound()) return KvMark();
    WEIR_RETURN_IF_ERROR(Convert(status, folder_));
    WEIR_RETURN_IF_ERROR(kMarkFormat.CheckHeader(bytes, folder_));
    ByteReader reader(std::string_view(bytes).substr(StoredFormat::kHeaderBytes));
    return KvMark{reader.Fixed<Offset>(), reader.Fixed<int64_t>()};
  }

  Status Get(std::span<const std::string_view> keys, std::span<size_t> wanted, Found found) override {
    const BlockCount count_blocks(*this);
    std::ranges::sort(wanted, {}, [keys](size_t index) { return keys[index]; });
    // RocksDB works through this many keys at a time itself, and each value pins a block until it is let go.
    constexpr size_t kStep = 32;
    std::array<rocksdb::Slice, kStep> slices;
    std::array<rocksdb::PinnableSlice, kStep> values;
    std::array<rocksdb::Status, kStep> statuses;
    for (size_t first = 0; first < wanted.size(); first += kStep) {
      const size_t count = std::min(kStep, wanted.size() - first);
      for (size_t i = 0; i < count; ++i) slices[i] = keys[wanted[first + i]];
      rocksdb::ReadOptions options;
      options.fill_cache = IsTurnToAdmit();
      db_->MultiGet(options, rows_.get(), count, slices.data(), values.data(), statuses.data(), /*sorted_input=*/true);
      for (size_t i = 0; i < count; ++i) {
        if (statuses[i].IsNotFound()) continue;
        WEIR_RETURN_IF_ERROR(Convert(statuses[i], folder_));
        found(wanted[first + i], values[i].ToStringView());
        values[i].Reset();
      }
    }
    return {};
  }

  void GetCached(std::span<const std::string_view> keys, std::vector<size_t>& wanted, Found found) override {
    const BlockCount count_blocks(*this);
    const NoWaitingForDisk no_waiting;
    rocksdb::ReadOptions options;
    options.fill_cache = IsTurnToAdmit();
    auto next = wanted.begin();
    // A key that needs the disk means a trip to the pool, where the rest may as well go too.
    for (; next != wanted.end(); ++next) {
      rocksdb::PinnableSlice value;
      const rocksdb::Status status = db_->Get(options, rows_.get(), keys[*next], &value);
      if (status.IsNotFound()) continue;
      if (!status.ok()) break;
      found(*next, value.ToStringView());
    }
    wanted.erase(wanted.begin(), next);
  }

  std::unique_ptr<StoreCursor> NewCursor(bool bulk) override {
    rocksdb::ReadOptions options;
    options.fill_cache = !bulk;
    return std::make_unique<Cursor>(db_->NewIterator(options, rows_.get()), folder_);
  }

  Status Ingest(const WriteBuffer& rows, KvMark mark) override {
    Buffer mark_bytes(kMarkFormat.Header());
    mark_bytes.AppendFixed(mark.applied);
    mark_bytes.AppendFixed(mark.row_count);
    std::vector<rocksdb::IngestExternalFileArg> files;
    const KeyValue mark_row{kMarkKey, mark_bytes.view()};
    std::vector<char> memory(RowEntry::SizeFor(mark_row));
    WriteBuffer marks;
    marks.Add(RowEntry::MakeIn(memory, mark_row));
    WEIR_RETURN_IF_ERROR(WriteFile(*marks_, marks, files));
    if (!rows.empty()) WEIR_RETURN_IF_ERROR(WriteFile(*rows_, rows, files));
    const std::scoped_lock lock(ingest_mutex_);
    return Convert(db_->IngestExternalFiles(files), folder_);
  }

  Result<KvMark> Export(const std::string& folder) override {
    WEIR_RETURN_IF_ERROR(files_.CreateFolders(folder));
    const std::scoped_lock lock(ingest_mutex_);
    WEIR_RETURN_IF_ERROR(Convert(db_->DisableFileDeletions(), folder_));
    const Status linked = LinkLiveFiles(folder);
    WEIR_RETURN_IF_ERROR(Convert(db_->EnableFileDeletions(), folder_));
    WEIR_RETURN_IF_ERROR(linked);
    return ReadMark();
  }

  bool IsBacklogged() override {
    // Once compaction has failed, waiting is no use, and the next Ingest() says why.
    return Property(rocksdb::DB::Properties::kBackgroundErrors) == 0 && Level0Files() >= kBackloggedFiles;
  }

  void AddCountsTo(RocksUsage& usage) const override {
    usage.cache_hits += cache_hits_;
    usage.cache_misses += cache_misses_;
  }

  void AddStateTo(RocksUsage& usage) override {
    ++usage.stores;
    usage.backlogged_stores += IsBacklogged() ? 1 : 0;
    usage.file_bytes += Property(rocksdb::DB::Properties::kLiveSstFilesSize);
    usage.most_level0_files = std::max(usage.most_level0_files, Level0Files());
    usage.pending_compaction_bytes += Property(rocksdb::DB::Properties::kEstimatePendingCompactionBytes);
  }

 private:
  // Credits the store with the blocks that this thread reads while it lasts. RocksDB counts them in any case.
  class BlockCount {
   public:
    explicit BlockCount(Store& store) : store_(store) { counts_.block_cache_hit_count = counts_.block_read_count = 0; }
    ~BlockCount() {
      store_.cache_hits_.fetch_add(counts_.block_cache_hit_count, std::memory_order_relaxed);
      store_.cache_misses_.fetch_add(counts_.block_read_count, std::memory_order_relaxed);
    }

   private:
    Store& store_;
    rocksdb::PerfContext& counts_ = *rocksdb::get_perf_context();
  };

  bool IsTurnToAdmit() { return reads_.fetch_add(1, std::memory_order_relaxed) % kAdmitOneIn == 0; }

  uint64_t Property(const std::string& name) const {
    uint64_t value = 0;
    db_->GetIntProperty(rows_.get(), name, &value);
    return value;
  }

  uint64_t Level0Files() const {
    std::string files;
    db_->GetProperty(rows_.get(), rocksdb::DB::Properties::kNumFilesAtLevelPrefix + "0", &files);
    return std::stoul(files);
  }

  // The manifest goes on growing, and CURRENT may come to name another, so those two are written as they are now.
  Status LinkLiveFiles(const std::string& folder) {
    std::vector<std::string> live;
    uint64_t manifest_bytes = 0;
    WEIR_RETURN_IF_ERROR(Convert(db_->GetLiveFiles(live, &manifest_bytes, /*flush_memtable=*/false), folder_));
    for (const std::string& slash_and_name : live) {
      const std::string path = folder_ + slash_and_name;
      if (path.ends_with(".sst")) WEIR_RETURN_IF_ERROR(files_.Link(path, folder + slash_and_name));
      if (!slash_and_name.starts_with("/MANIFEST")) continue;
      WEIR_ASSIGN_OR_RETURN(const Buffer manifest, files_.ReadFile(path));
      WEIR_RETURN_IF_ERROR(files_.ReplaceFile(folder + slash_and_name, manifest.view().substr(0, manifest_bytes)));
      WEIR_RETURN_IF_ERROR(files_.ReplaceFile(JoinPath(folder, "CURRENT"), slash_and_name.substr(1) + "\n"));
    }
    return {};
  }

  Status WriteFile(rocksdb::ColumnFamilyHandle& family, const WriteBuffer& buffer,
                   std::vector<rocksdb::IngestExternalFileArg>& files) {
    const std::string path = JoinPath(folder_, family.GetName() + ".incoming");
    // A file of this name that a crash left may be linked into the database, so it must not be written through.
    WEIR_RETURN_IF_ERROR(Convert(options_.env->DeleteFile(path), folder_));
    // New files are read most and soon compacted, so they are not worth compressing.
    rocksdb::Options options = options_;
    options.compression = rocksdb::kNoCompression;
    rocksdb::SstFileWriter writer(rocksdb::EnvOptions(options), options, &family, /*invalidate_page_cache=*/false);
    rocksdb::Status status = writer.Open(path);
    buffer.VisitAllInOrder([&](KeyValue row) {
      if (status.ok()) status = row.value.empty() ? writer.Delete(row.key) : writer.Put(row.key, row.value);
      return status.ok();
    });
    if (status.ok()) status = writer.Finish();
    files.push_back({.column_family = &family, .external_files = {path}, .options = {.move_files = true}});
    return Convert(status, folder_);
  }

  FileSystem& files_;
  const rocksdb::Options& options_;
  RocksCensus& census_;
  const std::string folder_;
  const std::unique_ptr<rocksdb::DB> db_;
  const std::unique_ptr<rocksdb::ColumnFamilyHandle> rows_;
  const std::unique_ptr<rocksdb::ColumnFamilyHandle> marks_;
  std::atomic<uint64_t> reads_ = 0;
  std::atomic<uint64_t> cache_hits_ = 0;
  std::atomic<uint64_t> cache_misses_ = 0;
  std::mutex ingest_mutex_;  // Keeps the mark that of the files, while they are exported.
};

class Engine final : public MeteredRocksEngine {
 public:
  Engine(FileSystem& files, RocksLimits limits)
      : files_(files), env_(MakeRocksEnv(files)), options_(MakeOptions(*env_, limits)) {
    env_->IncBackgroundThreadsIfNeeded(limits.compaction_threads, rocksdb::Env::LOW);
  }

  Result<std::unique_ptr<RocksStore>> Open(const std::string& folder, bool create) override {
    if (create) WEIR_RETURN_IF_ERROR(Convert(env_->CreateDirIfMissing(folder), folder));
    rocksdb::Options options = options_;
    options.create_if_missing = options.create_missing_column_families = create;
    options.listeners = {census_};
    const std::vector<rocksdb::ColumnFamilyDescriptor> families = {{rocksdb::kDefaultColumnFamilyName, options_},
                                                                   {std::string(kMarkFamily), options_}};
    std::vector<rocksdb::ColumnFamilyHandle*> handles;
    std::unique_ptr<rocksdb::DB> db;
    WEIR_RETURN_IF_ERROR(Convert(rocksdb::DB::Open(options, folder, families, &handles, &db), folder));
    return std::make_unique<Store>(files_, options_, *census_, folder, std::move(db), handles);
  }

  RocksUsage Usage() const override {
    RocksUsage usage = census_->Take();
    const rocksdb::Cache& cache = *options_.table_factory->GetOptions<rocksdb::BlockBasedTableOptions>()->block_cache;
    usage.cache_bytes = cache.GetUsage();
    usage.cache_limit_bytes = cache.GetCapacity();
    return usage;
  }

 private:
  FileSystem& files_;
  const std::unique_ptr<rocksdb::Env> env_;
  const rocksdb::Options options_;
  const std::shared_ptr<RocksCensus> census_ = std::make_shared<RocksCensus>();
};

}  // namespace

std::unique_ptr<RocksEngine> RocksEngine::Make(FileSystem& files, RocksLimits limits) {
  return MeteredRocksEngine::Make(files, limits);
}

std::unique_ptr<MeteredRocksEngine> MeteredRocksEngine::Make(FileSystem& files, RocksLimits limits) {
  return std::make_unique<Engine>(files, limits);
}

}  // namespace weir
