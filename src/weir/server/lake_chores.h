// server/lake_chores.h: what is done for the lake now and then, whoever tiers it: a node leaves its markers in the
// warehouses, and the coordinator drops expired partitions once they are tiered, and forgets dropped tables.
#pragma once

#include <condition_variable>
#include <functional>
#include <stop_token>

#include "weir/client/connection.h"

namespace weir {

class LakeService;
struct TableEntry;

class LakeChores {
 public:
  using Connect = std::function<Result<client::Connection>()>;

  LakeChores(LakeService& lake, Connect connect) : lake_(lake), connect_(std::move(connect)) {}

  // Until it is stopped.
  void Run(const std::stop_token& stop);
  // From any thread.
  void CatalogChanged();

 private:
  // These return whether there is more to do soon.
  bool LeaveMarkers();
  Result<bool> ExpirePartitions(const TableEntry& table);
  Status ForgetDropped();

  LakeService& lake_;
  const Connect connect_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  bool catalog_changed_ = false;
};

}  // namespace weir
