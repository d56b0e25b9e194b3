// kv/rocks_store.h: one bucket's flushed rows, in a RocksDB.
//
// Rows arrive as whole sorted files, so RocksDB's memtables and its own log stay empty. The default column family holds
// only rows, in a format that the RocksDB inside the Java clients can read; a second one holds the KvMark.
// Thread-safe. Calls block unless they say otherwise. kCorruptRecord means that the files are damaged, and must be made
// again from the log; kKvStorage is any other failure.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "weir/base/ids.h"
#include "weir/base/result.h"
#include "weir/kv/write_buffer.h"

namespace weir {

class FileSystem;

// Which state a set of rows is.
struct KvMark {
  Offset applied;  // The first change of the log that they lack.
  int64_t row_count = 0;
};

// Walks the rows, in key order, as they were when it was made. Not thread-safe. Its store outlives it.
class StoreCursor {
 public:
  virtual ~StoreCursor() = default;
  // Visits the rows from `first` on, until told to stop. False if it came to the end instead.
  virtual Result<bool> Visit(std::string_view first, absl::FunctionRef<bool(KeyValue)> visit) = 0;
};

class RocksStore {
 public:
  using Found = absl::FunctionRef<void(size_t index, std::string_view value)>;

  virtual ~RocksStore() = default;

  virtual Result<KvMark> ReadMark() = 0;
  // Looks up keys[i] for each i of `wanted`, which it reorders, and reports those that exist.
  virtual Status Get(std::span<const std::string_view> keys, std::span<size_t> wanted, Found found) = 0;
  // The same without the disk, so it does not block. Leaves in `wanted` those that it could not settle.
  virtual void GetCached(std::span<const std::string_view> keys, std::vector<size_t>& wanted, Found found) = 0;
  // Does not block. A `bulk` cursor keeps out of the cache.
  virtual std::unique_ptr<StoreCursor> NewCursor(bool bulk) = 0;

  // Adds the rows and sets the mark, atomically and durably. One call at a time.
  virtual Status Ingest(const WriteBuffer& rows, KvMark mark) = 0;
  // Makes a folder on the same disk that holds the store as it is now, mostly as links, and returns its mark.
  virtual Result<KvMark> Export(const std::string& folder) = 0;
  // Whether compaction is so far behind that more files would slow every read. Does not block.
  virtual bool IsBacklogged() = 0;
};

struct RocksLimits {
  size_t cache_bytes = 256 * kMiB;
  int open_files_each = 64;
  int compaction_threads = 2;
};

// What all stores share: one block cache, and the compaction threads. It outlives them.
class RocksEngine {
 public:
  static std::unique_ptr<RocksEngine> Make(FileSystem& files, RocksLimits limits);
  virtual ~RocksEngine() = default;

  virtual Result<std::unique_ptr<RocksStore>> Open(const std::string& folder, bool create) = 0;
};

}  // namespace weir
