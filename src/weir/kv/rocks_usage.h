// kv/rocks_usage.h: what all the RocksDBs of a node hold and have done, for operators.
#pragma once

#include "weir/kv/rocks_store.h"

namespace weir {

struct RocksUsage {
  uint64_t cache_bytes = 0;
  uint64_t cache_limit_bytes = 0;

  // Of the stores that are open.
  uint64_t stores = 0;
  uint64_t backlogged_stores = 0;
  uint64_t file_bytes = 0;
  uint64_t most_level0_files = 0;
  uint64_t pending_compaction_bytes = 0;

  // Since the engine was made.
  uint64_t cache_hits = 0;  // Blocks, for reads by key.
  uint64_t cache_misses = 0;
  uint64_t flushes = 0;
  uint64_t flushed_bytes = 0;
  uint64_t compactions = 0;
  uint64_t compaction_read_bytes = 0;
  uint64_t compaction_written_bytes = 0;
};

// The engine that RocksEngine::Make() gives, as against a simulated one.
class MeteredRocksEngine : public RocksEngine {
 public:
  static std::unique_ptr<MeteredRocksEngine> Make(FileSystem& files, RocksLimits limits);

  // It reads no file, but may wait for a store's lock.
  virtual RocksUsage Usage() const = 0;
};

}  // namespace weir
