// tablet/tablet_context.h: what a tablet is, and what it is given to work with.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "weir/kv/kv_state.h"
#include "weir/log/log.h"
#include "weir/record/batch_checker.h"
#include "weir/tablet/tablet_archive.h"

namespace weir {

class DiskGuard;

// One bucket, as the catalogue has it.
struct TabletSpec {
  TableBucket id;
  std::shared_ptr<const TableInfo> table;
  std::string partition_name;
  // Set if this node is the only replica: the tablet then leads, under this epoch, from the moment that it opens.
  std::optional<LeaderEpoch> sole_epoch = LeaderEpoch();
};

struct TabletOptions {
  LogOptions log;
  bool sync = true;  // Whether rows must be on disk before they are acknowledged or read.
  Validation validation = Validation::kLayout;
};

// The first of `count` auto-increment values that nobody else will get. It may block.
using ReserveIds = std::function<Result<int64_t>(TableId table, int64_t count)>;

// The log from here on is not yet in the lake, and outlives its TTL. It does not block.
using HeldFrom = std::function<Offset(const TableInfo& table, const TableBucket& id)>;

// Shared by the tablets of one loop.
struct TabletContext {
  Runtime runtime;
  KvResources kv;
  TabletOptions options;
  const DiskGuard& disk;
  ReserveIds reserve_ids;
  std::string folder;  // Holds a folder for each table or partition, and in that one for each bucket.
  TabletArchive* archive = nullptr;
  HeldFrom held_from = [](const TableInfo&, const TableBucket&) { return Offset(INT64_MAX); };
};

// "7" for table 7, and "7-p12" for its partition 12.
std::string TableFolderName(TableId table, std::optional<PartitionId> partition);
// Its bucket is 0. Nothing if the name is not one of those.
std::optional<TableBucket> ParseTableFolderName(std::string_view name);
std::string BucketFolder(const std::string& tables_folder, const TableBucket& id);

}  // namespace weir
