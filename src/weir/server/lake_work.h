// server/lake_work.h: the threads on which a node tiers its share of the lake tables. Thread-safe.
#pragma once

#include <condition_variable>
#include <thread>

#include "weir/lake/tierer/rota.h"
#include "weir/lake/tierer/table_tierer.h"
#include "weir/server/own_connection.h"

namespace weir {

class Catalog;
class DiskGuard;
class LakeService;

class LakeWork {
 public:
  struct Parts {
    LakeService& lake;
    const DiskGuard& disk;
    OwnAddress own_address;
  };

  explicit LakeWork(Parts parts);

  // Both while the node serves, since the tierer is its client. The workers start with the first lake table. A call to
  // a warehouse that is silent holds up the stop until that times out.
  void Start();
  void Stop();

  void CatalogChanged();

 private:
  struct Share;

  void Oversee();
  void CallChanged(const Catalog& catalog);
  void Work();
  // Returns when it is next due, or nothing if it is no longer this node's.
  std::optional<MonotonicTime> TakeTurn(TableId id, Share& share, MonotonicTime began);
  Result<lake::TableTierer::Outcome> Tier(const std::shared_ptr<const TableInfo>& table, Share& share);
  // Null unless this node is to tier it.
  std::shared_ptr<const TableInfo> FindOwn(const Catalog& catalog, TableId id) const;
  bool IsTurnOver(MonotonicTime began) const;

  const Parts parts_;
  std::stop_source stop_;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::condition_variable_any called_;
  bool catalog_changed_ = true;
  lake::Rota rota_;
  std::map<TableId, std::shared_ptr<Share>> shares_;  // Each is used only by the thread whose turn it is.
  std::map<TableId, std::shared_ptr<const TableInfo>> seen_;

  OwnConnection connection_;

  std::vector<std::jthread> workers_;
  std::jthread overseer_;
};

}  // namespace weir
