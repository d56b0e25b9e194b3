// kv/row_cache.h: the newest committed value of each recently written key, in front of RocksDB.
//
// A row is unflushed, then frozen while a flush writes it, and then kept until its room is needed. One hash index
// covers all three, so a key costs one probe. Entries lie end to end in a queue of blocks, and memory is given back a
// block at a time from the oldest, so no mix of row sizes can fragment it. A row is overwritten in place unless it is
// frozen or near that end of the queue. Not thread-safe.
#pragma once

#include <array>
#include <deque>
#include <span>
#include <vector>

#include <absl/container/flat_hash_set.h>

#include "weir/kv/write_buffer.h"

namespace weir {

class RowCache {
 public:
  struct Wanted {
    Wanted(std::string_view key, size_t index) : key(key), hash(absl::HashOf(key)), index(index) {}

    std::string_view key;
    size_t hash;
    size_t index;
  };

  // Starts fetching from memory the rows of keys in many caches, each of which has too few to overlap their reads.
  class Lookahead {
   public:
    // The cache must not change before Run().
    void Add(RowCache& cache, std::span<const std::string_view> keys);
    void Run() const;

   private:
    std::vector<std::pair<RowCache*, Wanted>> keys_;
  };

  // These two go a batch at a time, so that the processor can fetch for several keys at once.
  void Put(std::span<const KeyValue> writes);
  // Takes out of `wanted` each key that it knows, and reports the values of those that are not deleted.
  void Settle(std::vector<Wanted>& wanted, absl::FunctionRef<void(size_t index, std::string_view value)> found);

  WriteBuffer& unflushed() { return *unflushed_; }
  const WriteBuffer& unflushed() const { return *unflushed_; }
  // Null but between the next two calls.
  WriteBuffer* frozen() { return frozen_.get(); }
  void Freeze();
  void KeepFrozen();

  // All that it holds beside those two buffers.
  size_t kept_bytes() const;
  // Orders its oldest block among those of every cache: lower is older.
  uint64_t oldest_stamp() const { return blocks_.empty() ? UINT64_MAX : blocks_.front().stamp; }
  // Frees the oldest block. Rows that have been read since they came there move to the newest, up to half of it.
  // If it has rows that are not yet flushed, this only gives it a new stamp, and returns false.
  bool EvictOldest();
  bool has_evicted() const { return has_evicted_; }

 private:
  // The index grows one part at a time, so that it never holds up the loop for long.
  static constexpr size_t kParts = 64;

  struct Block {
    Buffer entries;
    uint64_t stamp = 0;
    uint32_t flushes_needed = 0;  // How many must have ended before it can go.
  };
  // It carries its key's hash, so that growing the index does not touch the entries, which lie all over memory.
  struct Slot {
    mutable RowEntry* entry;
    uint32_t hash;
    mutable uint32_t flush : 31;  // Which one writes it, counting from 0.
    mutable bool was_read : 1;
  };
  // Finds a slot that is all but sure to be the key's, without a visit to its entry.
  struct Likely {
    size_t hash;
  };
  struct Hash {
    using is_transparent = void;
    size_t operator()(const auto& hashed) const { return static_cast<uint32_t>(hashed.hash) * 0x9e37'79b9'7f4a'7c15; }
  };
  struct Equal {
    using is_transparent = void;
    bool operator()(const Slot& a, const Slot& b) const { return a.entry == b.entry; }
    bool operator()(const Slot& slot, Likely key) const { return slot.hash == static_cast<uint32_t>(key.hash); }
    bool operator()(const Slot& slot, const Wanted& key) const {
      return (*this)(slot, Likely{key.hash}) && slot.entry->key() == key.key;
    }
  };
  using Part = absl::flat_hash_set<Slot, Hash, Equal>;

  Part& PartOf(const Wanted& key) { return parts_[(key.hash >> 32) % kParts]; }
  // Calls `use` with each index of `keys` in turn, once that key's slot and entry are on their way from memory.
  template <typename Use>
  void ForEachPrefetched(std::span<const Wanted> keys, Use use);
  void PutOne(const Wanted& key, std::string_view value);
  bool CanReuse(const Slot& kept, std::string_view value) const;
  RowEntry& Append(KeyValue row, size_t spare_bytes);
  void EvictRow(const Wanted& key, size_t& movable_bytes);
  uint32_t flushes_ended() const { return flushes_begun_ - (frozen_ ? 1 : 0); }

  std::array<Part, kParts> parts_;
  size_t key_count_ = 0;
  std::deque<Block> blocks_;
  uint32_t first_block_ = 0;  // The number of blocks_.front(). It may wrap around.
  size_t block_bytes_ = 0;
  std::unique_ptr<WriteBuffer> unflushed_ = std::make_unique<WriteBuffer>();
  std::unique_ptr<WriteBuffer> frozen_;
  uint32_t flushes_begun_ = 0;
  bool has_evicted_ = false;
};

}  // namespace weir
