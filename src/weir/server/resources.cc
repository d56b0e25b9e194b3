#include "weir/server/resources.h"

#include <sys/resource.h>

#include "weir/tablet/tablet_host.h"

namespace weir {
namespace {

// The program and its libraries, before it holds any data.
constexpr size_t kFixedBytes = 64 * kMiB;
// An open tablet's index, RocksDB's own structures, and the allocator's slack around them.
constexpr size_t kPlaceBytes = 32 * kKiB;
// A few chunks of a tiered log, and those that are read ahead of them.
constexpr size_t kLeastRemoteCacheBytes = 12 * kMiB;
// RocksDB takes this many off its limit before it counts table files.
constexpr size_t kRocksReservedFiles = 10;
// RocksDB's manifest and log, and a few segments.
constexpr size_t kOtherFilesOfATablet = 6;

}  // namespace

ResourcePlan ResourcePlan::For(size_t memory_bytes, size_t open_files, size_t loops) {
  // What is left after these shares is for batches being merged, responses, flushes and compactions.
  const auto percent = [&](size_t share) { return (memory_bytes - kFixedBytes) / 100 * share; };
  const size_t tablet_files = open_files - open_files / 4;  // The rest are for connections.
  const size_t table_files = std::clamp<size_t>(open_files / 1024, 10, 1024);
  const size_t keyed_tablets = tablet_files / (table_files + kOtherFilesOfATablet);
  return {
      .rocks = {.cache_bytes = percent(15),
                .open_files_each = static_cast<int>(table_files + kRocksReservedFiles),
                .compaction_threads = static_cast<int>(std::max<size_t>(1, loops / 2))},
      .request_bytes = percent(8),
      .connections = open_files - tablet_files,
      .remote_cache_bytes = std::max(percent(4), kLeastRemoteCacheBytes),
      .write_buffer_bytes = percent(25) / loops,
      .row_bytes = percent(60) / loops,
      .tablet_places = std::min(keyed_tablets * TabletHost::kKeyedPlaces, percent(7) / kPlaceBytes) / loops,
  };
}

size_t RaiseOpenFileLimit() {
  rlimit limit{};
  WEIR_CHECK(getrlimit(RLIMIT_NOFILE, &limit) == 0);
  const rlimit raised{limit.rlim_max, limit.rlim_max};
  return setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
}

}  // namespace weir
