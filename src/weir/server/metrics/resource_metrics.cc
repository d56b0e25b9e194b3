// The metrics of what a node runs on and with: the process, its loops, memory, disk, RocksDB and SQL.
#include <sys/resource.h>
#include <unistd.h>

#include <fstream>

#include "weir/auth/authorizer.h"
#include "weir/base/file.h"
#include "weir/coordinator/catalog.h"
#include "weir/coordinator/cluster_settings.h"
#include "weir/kv/rocks_usage.h"
#include "weir/server/config.h"
#include "weir/server/listeners.h"
#include "weir/server/metrics/scrape.h"
#include "weir/sql/engine.h"
#include "weir/tablet/disk_guard.h"

namespace weir {
namespace {

// Under the names that Prometheus's own libraries use.
void ExposeProcess(Exposition& out) {
  timespec cpu{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &cpu);
  out.Counter("process_cpu_seconds_total", "Processor time, user and system.")
      .Add(std::chrono::seconds(cpu.tv_sec) + std::chrono::nanoseconds(cpu.tv_nsec));

  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  out.Gauge("process_max_fds", "The limit on open files.").Add(limit.rlim_cur);
  const auto open_files = out.Gauge("process_open_fds", "Open files and sockets.");
  if (const auto files = LocalFileSystem().List("/proc/self/fd"); files.ok()) open_files.Add(files->size());
}

void ExposeLoops(const Scrape& scrape, Exposition& out) {
  const auto cpu = out.Counter("weir_loop_cpu_seconds_total", "Processor time of an event loop.");
  const auto delay = out.Gauge("weir_loop_delay_seconds", "How long this scrape waited for its turn on the loop.");
  for (size_t i = 0; i < scrape.loops.size(); ++i) {
    const Labels labels = {{"loop", std::to_string(i)}};
    cpu.Add(scrape.loops[i].cpu_time, labels);
    delay.Add(scrape.loops[i].delay, labels);
  }
}

void ExposeMemory(const Scrape& scrape, Exposition& out) {
  const auto resident = out.Gauge("process_resident_memory_bytes", "Resident memory.");
  const auto used = out.Gauge("weir_memory_used_bytes", "Resident memory, without the pages of mapped files.");
  size_t pages = 0;
  size_t resident_pages = 0;
  size_t file_pages = 0;
  if (std::ifstream("/proc/self/statm") >> pages >> resident_pages >> file_pages) {
    resident.Add(resident_pages * getpagesize());
    used.Add((resident_pages - file_pages) * getpagesize());
  }
  out.Gauge("weir_memory_limit_bytes", "The setting weir.memory.limit.").Add(scrape.node.config.memory_limit_bytes);

  int64_t unflushed_bytes = 0;
  int64_t kept_bytes = 0;
  for (const LoopReport& loop : scrape.loops) {
    unflushed_bytes += loop.unflushed_bytes;
    kept_bytes += loop.kept_bytes;
  }
  out.Gauge("weir_write_buffer_bytes", "Rows of primary-key tables in memory: not yet in RocksDB, or kept as a cache.")
      .Add(unflushed_bytes, {{"state", "unflushed"}})
      .Add(kept_bytes, {{"state", "kept"}});
}

void ExposeDisk(const Scrape& scrape, Exposition& out) {
  const Monitor::Parts& node = scrape.node;
  const auto used = out.Gauge("weir_disk_used_bytes", "Used space on the data folder's file system.");
  const auto free = out.Gauge("weir_disk_free_bytes", "Space left there.");
  if (const Result<DiskSpace> space = node.files.Space(node.config.data_folder); space.ok()) {
    used.Add(space->used_bytes);
    free.Add(space->free_bytes);
  }
  out.Gauge("weir_disk_write_limit_ratio", "The used part of the disk from which writes are refused.")
      .Add(scrape.catalog.settings().disk_limit_ratio.value_or(node.config.disk_limit_ratio));
  out.Gauge("weir_disk_refuses_writes", "1 while writes are refused for want of space.")
      .Add(!node.disk.CheckWritable().ok());
}

void ExposeRocks(const RocksUsage& rocks, Exposition& out) {
  out.Gauge("weir_rocksdb_stores", "Open RocksDBs; a bucket with few rows has none.").Add(rocks.stores);
  out.Gauge("weir_rocksdb_backlogged_stores", "Those whose compaction is so far behind that it holds up writes.")
      .Add(rocks.backlogged_stores);
  out.Gauge("weir_rocksdb_file_bytes", "Table files of the open RocksDBs.").Add(rocks.file_bytes);
  out.Gauge("weir_rocksdb_max_level0_files", "The most files that one has in level 0.").Add(rocks.most_level0_files);
  out.Gauge("weir_rocksdb_pending_compaction_bytes", "An estimate of what compaction has yet to rewrite.")
      .Add(rocks.pending_compaction_bytes);
  out.Gauge("weir_rocksdb_cache_bytes", "Size of the block cache.").Add(rocks.cache_bytes);
  out.Gauge("weir_rocksdb_cache_limit_bytes", "Its limit.").Add(rocks.cache_limit_bytes);
  out.Counter("weir_rocksdb_cache_hits_total", "Blocks that reads by key found in the cache.").Add(rocks.cache_hits);
  out.Counter("weir_rocksdb_cache_misses_total", "Blocks that they read from files.").Add(rocks.cache_misses);
  out.Counter("weir_rocksdb_flushes_total", "Write buffers handed to RocksDB.").Add(rocks.flushes);
  out.Counter("weir_rocksdb_flushed_bytes_total", "Their size as table files.").Add(rocks.flushed_bytes);
  out.Counter("weir_rocksdb_compactions_total", "Finished compactions.").Add(rocks.compactions);
  out.Counter("weir_rocksdb_compaction_read_bytes_total", "Bytes that they read.").Add(rocks.compaction_read_bytes);
  out.Counter("weir_rocksdb_compaction_written_bytes_total", "Bytes that they wrote.")
      .Add(rocks.compaction_written_bytes);
}

void ExposeConnections(const RpcStats& stats, uint64_t denials, Exposition& out) {
  out.Gauge("weir_connections", "Open connections of the Fluss protocol.").Add(stats.open_connections);
  out.Counter("weir_connections_accepted_total", "Those accepted.").Add(stats.accepted_connections);
  out.Counter("weir_connections_refused_total", "Those turned away by a limit.").Add(stats.refused_connections);
  out.Counter("weir_sign_in_failures_total", "Sign-ins that failed on them.").Add(stats.failed_sign_ins);
  out.Counter("weir_access_denials_total", "Calls refused for want of a right, at any port.").Add(denials);
}

void ExposeSql(const sql::StatementCounts& counts, Exposition& out) {
  const uint64_t ended = counts.durations.count();
  out.Counter("weir_sql_statements_total", "SQL statements, by how they ended.")
      .Add(ended - counts.failed, {{"outcome", "ok"}})
      .Add(counts.failed, {{"outcome", "failed"}})
      .Add(counts.refused, {{"outcome", "refused"}});
  out.Gauge("weir_sql_statements_running", "Statements that have begun and not ended.").Add(counts.begun - ended);
  out.Timing("weir_sql_statement_duration_seconds", "From a statement's start to its last row.").Add(counts.durations);
}

}  // namespace

void ExposeResources(const Scrape& scrape, Exposition& out) {
  ExposeProcess(out);
  ExposeLoops(scrape, out);
  ExposeMemory(scrape, out);
  ExposeDisk(scrape, out);
  ExposeConnections(scrape.node.listeners.stats(), scrape.node.authorizer.denials(), out);
  ExposeRocks(scrape.node.rocks.Usage(), out);
  ExposeSql(scrape.node.sql.counts(), out);
}

}  // namespace weir
