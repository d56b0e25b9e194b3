// server/resources.h: how the memory budget and the limit on open files are shared out.
#pragma once

#include <cstddef>

#include "weir/kv/rocks_store.h"

namespace weir {

struct ResourcePlan {
  RocksLimits rocks;
  size_t request_bytes = 0;
  size_t connections = 0;
  size_t remote_cache_bytes = 0;
  // For each event loop.
  size_t write_buffer_bytes = 0;
  size_t row_bytes = 0;  // The write buffers, with those that are kept after their flush.
  size_t tablet_places = 0;

  static ResourcePlan For(size_t memory_bytes, size_t open_files, size_t loops);
};

// Raises the process's soft limit on open files to its hard limit, and returns it.
size_t RaiseOpenFileLimit();

}  // namespace weir
