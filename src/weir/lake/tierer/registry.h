// lake/tierer/registry.h: every table's Ledger, kept in the metadata store and followed by each node. Thread-safe.
#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "weir/lake/tierer/ledger.h"

namespace weir::lake {

class Registry {
 public:
  using Entry = std::shared_ptr<const Ledger>;
  // Changes a copy of the ledger, or refuses to. It may be run again on a newer one.
  using Edit = std::function<Status(Ledger& ledger)>;

  // The store must outlive it.
  static Result<std::unique_ptr<Registry>> Open(MetaStore& store);

  // These do not block, and may be a moment behind. A table with no record has an empty ledger, whose revision is
  // kAbsent.
  Entry Find(TableId table) const;
  std::vector<TableId> Tables() const;

  // The latest.
  Result<Entry> Refresh(TableId table);
  // By compare-and-swap. Returns the ledger as the edit left it.
  Result<Entry> Update(TableId table, const Edit& edit);
  Status Remove(TableId table);

 private:
  explicit Registry(MetaStore& store) : store_(store) {}

  Status Take(const MetaChange& change);
  Entry Keep(TableId table, Ledger ledger);

  MetaStore& store_;
  mutable std::mutex mutex_;
  std::map<TableId, Entry> ledgers_;
  Status unreadable_;
  std::unique_ptr<MetaWatch> watch_;
};

}  // namespace weir::lake
