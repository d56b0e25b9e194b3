// kv/kv_changes.h: the values that one batch reads and writes.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "weir/base/arena.h"
#include "weir/kv/row_entry.h"

namespace weir {

// Stored values with the memory that holds them. An empty one is a key that does not exist.
struct KvValues {
  std::vector<std::string_view> values;
  Arena arena;
};

// What a batch did, ready to be staged.
struct KvChanges {
  std::vector<KeyValue> writes;  // One for each key.
  int64_t row_count_change = 0;
  Arena arena;
};

// The distinct keys of a batch, numbered in the order in which they first came. The keys' bytes outlive it.
class KeySlots {
 public:
  explicit KeySlots(size_t expected = 0) { slots_.reserve(expected); }

  size_t Add(std::string_view key) {
    const auto [slot, added] = slots_.try_emplace(key, keys_.size());
    if (added) keys_.push_back(key);
    return slot->second;
  }
  std::span<const std::string_view> keys() const { return keys_; }

 private:
  absl::flat_hash_map<std::string_view, size_t> slots_;
  std::vector<std::string_view> keys_;
};

// The values of a batch's keys while it is applied, so that each record sees the ones before it.
class WorkingSet {
 public:
  // `stored` has a value for each of `keys`.
  WorkingSet(std::span<const std::string_view> keys, KvValues stored)
      : keys_(keys), current_(std::move(stored)), written_(keys.size()) {}

  std::string_view Get(size_t slot) const { return current_.values[slot]; }
  // Copies the value. An empty one deletes the key.
  void Set(size_t slot, std::string_view value) {
    row_count_change_ += int{!value.empty()} - int{!Get(slot).empty()};
    current_.values[slot] = current_.arena.Copy(value);
    written_[slot] = true;
  }

  KvChanges Finish() && {
    KvChanges changes{.row_count_change = row_count_change_, .arena = std::move(current_.arena)};
    changes.writes.reserve(keys_.size());
    for (size_t slot = 0; slot < keys_.size(); ++slot) {
      if (written_[slot]) changes.writes.push_back({changes.arena.Copy(keys_[slot]), Get(slot)});
    }
    return changes;
  }

 private:
  std::span<const std::string_view> keys_;
  KvValues current_;
  std::vector<bool> written_;
  int64_t row_count_change_ = 0;
};

}  // namespace weir
