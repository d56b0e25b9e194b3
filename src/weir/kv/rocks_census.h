// kv/rocks_census.h: knows an engine's open stores, and keeps the counts that outlast them. Thread-safe.
#pragma once

#include <atomic>
#include <mutex>
#include <set>

#include <rocksdb/listener.h>

#include "weir/kv/rocks_usage.h"

namespace weir {

class RocksCensus final : public rocksdb::EventListener {
 public:
  class Member {
   public:
    virtual void AddCountsTo(RocksUsage& usage) const = 0;
    virtual void AddStateTo(RocksUsage& usage) = 0;

   protected:
    ~Member() = default;
  };

  void Join(Member& store);
  void Leave(Member& store);
  // All but the size of the cache.
  RocksUsage Take() const;

  void OnExternalFileIngested(rocksdb::DB* db, const rocksdb::ExternalFileIngestionInfo& file) override;
  void OnCompactionCompleted(rocksdb::DB* db, const rocksdb::CompactionJobInfo& job) override;

 private:
  // RocksDB's threads never wait for the mutex, whose holder may be waiting for them.
  std::atomic<uint64_t> flushes_ = 0;
  std::atomic<uint64_t> flushed_bytes_ = 0;
  std::atomic<uint64_t> compactions_ = 0;
  std::atomic<uint64_t> compaction_read_bytes_ = 0;
  std::atomic<uint64_t> compaction_written_bytes_ = 0;

  mutable std::mutex mutex_;  // Guards the rest.
  std::set<Member*> open_;
  RocksUsage of_closed_;
};

}  // namespace weir
