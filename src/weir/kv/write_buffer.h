// kv/write_buffer.h: the rows that one flush is to write, in key order on demand.
//
// The entries belong to a RowCache, and outlast it. Not thread-safe, except that once nothing more is added,
// one other thread may call VisitAllInOrder().
#pragma once

#include <vector>

#include <absl/container/btree_set.h>
#include <absl/functional/function_ref.h>

#include "weir/kv/row_entry.h"

namespace weir {

class WriteBuffer {
 public:
  using Visit = absl::FunctionRef<bool(KeyValue)>;

  // Any earlier entry with its key must be marked as outgrown.
  void Add(const RowEntry& entry);

  // Visits the keys from `first` on, in order, until told to stop. Each call brings an ordered index up to date, so it
  // is those who read in order that pay for one, and not the writers.
  void VisitInOrder(std::string_view first, Visit visit);
  // Sorts the keys afresh, and keeps no index.
  void VisitAllInOrder(Visit visit) const;

  bool empty() const { return entries_.empty(); }
  size_t entry_bytes() const { return entry_bytes_; }
  // The entries, and what points to them here.
  size_t size_bytes() const;

 private:
  // Most comparisons are settled by the leads, without touching the entries, which lie all over memory.
  struct Sortable {
    uint64_t lead;  // Orders as the first eight bytes of the key do.
    const RowEntry* entry;
  };
  struct ByKey {
    using is_transparent = void;
    static std::string_view KeyOf(std::string_view key) { return key; }
    static std::string_view KeyOf(const RowEntry* entry) { return entry->key(); }
    bool operator()(const auto& a, const auto& b) const { return KeyOf(a) < KeyOf(b); }
  };

  void VisitSorted(absl::FunctionRef<bool(const RowEntry&)> visit) const;
  void UpdateOrder();

  std::vector<Sortable> entries_;
  size_t entry_bytes_ = 0;
  absl::btree_set<const RowEntry*, ByKey> ordered_;
  size_t ordered_count_ = 0;  // How many of `entries_` it covers.
};

}  // namespace weir
