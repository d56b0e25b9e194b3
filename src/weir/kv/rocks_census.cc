#include "weir/kv/rocks_census.h"

namespace weir {
namespace {

// The family of the rows. The other holds one small record.
constexpr std::string_view kRowsFamily = "default";

}  // namespace

void RocksCensus::Join(Member& store) {
  const std::scoped_lock lock(mutex_);
  open_.insert(&store);
}

void RocksCensus::Leave(Member& store) {
  const std::scoped_lock lock(mutex_);
  open_.erase(&store);
  store.AddCountsTo(of_closed_);
}

RocksUsage RocksCensus::Take() const {
  const std::scoped_lock lock(mutex_);
  RocksUsage usage = of_closed_;
  for (Member* store : open_) {
    store->AddCountsTo(usage);
    store->AddStateTo(usage);
  }
  usage.flushes = flushes_;
  usage.flushed_bytes = flushed_bytes_;
  usage.compactions = compactions_;
  usage.compaction_read_bytes = compaction_read_bytes_;
  usage.compaction_written_bytes = compaction_written_bytes_;
  return usage;
}

void RocksCensus::OnExternalFileIngested(rocksdb::DB* /*db*/, const rocksdb::ExternalFileIngestionInfo& file) {
  if (file.cf_name != kRowsFamily) return;
  const rocksdb::TableProperties& table = file.table_properties;
  ++flushes_;
  flushed_bytes_ += table.data_size + table.index_size + table.filter_size;
}

void RocksCensus::OnCompactionCompleted(rocksdb::DB* /*db*/, const rocksdb::CompactionJobInfo& job) {
  if (job.cf_name != kRowsFamily || !job.status.ok()) return;
  ++compactions_;
  compaction_read_bytes_ += job.stats.total_input_bytes;
  compaction_written_bytes_ += job.stats.total_output_bytes;
}

}  // namespace weir
