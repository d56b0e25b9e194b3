// kv/write_buffer.h: the newest committed value of each recently written key, in front of RocksDB.
//
// It is indexed by hash, and a value is overwritten in place, so a hot key costs one entry however often it is written.
// Not thread-safe, except that once the writes have stopped, one other thread may call VisitAllInOrder().
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_set.h>
#include <absl/functional/function_ref.h>

#include "weir/base/arena.h"

namespace weir {

// An empty value is a deleted key.
struct KeyValue {
  std::string_view key;
  std::string_view value;
};

class WriteBuffer {
 public:
  // A key that is looked for in several buffers is hashed once.
  struct Wanted {
    Wanted(std::string_view key, size_t index) : key(key), hash(absl::HashOf(key)), index(index) {}

    std::string_view key;
    size_t hash;
    size_t index;
  };

  // These two go a batch at a time, so that the processor can fetch for several keys at once.
  void Put(std::span<const KeyValue> writes);
  // Takes out of `wanted` each key that it knows, and reports the values of those that are not deleted.
  void Settle(std::vector<Wanted>& wanted, absl::FunctionRef<void(size_t index, std::string_view value)> found) const;
  // Visits the keys from `first` on, in order, until told to stop. Each call brings an ordered index up to date, so it
  // is those who read in order that pay for one, and not the writers.
  void VisitInOrder(std::string_view first, absl::FunctionRef<bool(KeyValue)> visit);
  // Sorts the keys afresh, and keeps no index.
  void VisitAllInOrder(absl::FunctionRef<bool(KeyValue)> visit) const;

  bool empty() const { return entries_.empty(); }
  size_t size_bytes() const;

 private:
  // The key follows it in the arena, and then the room for the value.
  struct Entry {
    uint32_t key_bytes;
    uint32_t value_bytes;
    uint32_t room_bytes;

    static const Entry* OfKey(std::string_view key) { return reinterpret_cast<const Entry*>(key.data()) - 1; }
    std::string_view key() const { return {reinterpret_cast<const char*>(this + 1), key_bytes}; }
    char* room() { return reinterpret_cast<char*>(this + 1) + key_bytes; }
    std::string_view value() const { return {key().end(), value_bytes}; }
  };

  // It carries its key's hash, so that growing the table does not touch the entries, which lie all over memory.
  struct Slot {
    size_t hash;
    mutable Entry* entry;  // Replaced by a roomier one with the same key.
  };

  static std::string_view KeyOf(std::string_view key) { return key; }
  static std::string_view KeyOf(const Entry* entry) { return entry->key(); }
  struct Hash {
    using is_transparent = void;
    size_t operator()(const auto& hashed) const { return hashed.hash; }
  };
  // The hashes settle nearly every miss, without a visit to the entry.
  struct SameKey {
    using is_transparent = void;
    bool operator()(const Slot& a, const Slot& b) const { return a.entry == b.entry; }
    bool operator()(const Slot& slot, const Wanted& wanted) const {
      return slot.hash == wanted.hash && slot.entry->key() == wanted.key;
    }
  };
  struct ByKey {
    using is_transparent = void;
    bool operator()(const auto& a, const auto& b) const { return KeyOf(a) < KeyOf(b); }
  };

  Entry* MakeEntry(std::string_view key, size_t room_bytes);
  void PutOne(const Wanted& key, std::string_view value);
  void UpdateOrder();

  Arena arena_;
  absl::flat_hash_set<Slot, Hash, SameKey> entries_;
  absl::btree_set<const Entry*, ByKey> ordered_;
  std::vector<const Entry*> not_yet_ordered_;  // Made since `ordered_` was built, if it has been.
};

}  // namespace weir
