// kv/row_entry.h: a key and its value as they lie in memory, with room for the value to be overwritten in place.
#pragma once

#include <string_view>

#include "weir/base/bytes.h"

namespace weir {

// An empty value is a deleted key.
struct KeyValue {
  std::string_view key;
  std::string_view value;
};

class RowEntry {
 public:
  static size_t SizeFor(KeyValue row, size_t spare_bytes = 0) {
    return RoundUp(sizeof(RowEntry) + row.key.size() + row.value.size() + spare_bytes, alignof(RowEntry));
  }
  // `memory` is aligned, and of a size that SizeFor() gave.
  static RowEntry& MakeIn(std::span<char> memory, KeyValue row, uint32_t block = 0) {
    auto* entry = new (memory.data()) RowEntry(memory.size(), row.key.size(), block);
    std::ranges::copy(row.key, entry->bytes());
    entry->Set(row.value);
    return *entry;
  }

  std::string_view key() const { return {reinterpret_cast<const char*>(this + 1), key_bytes_}; }
  std::string_view value() const { return {key().end(), value_bytes_}; }
  size_t size_bytes() const { return size_bytes_; }
  // The number that its owner gave to the memory that it lies in.
  uint32_t block() const { return block_; }

  size_t room_bytes() const { return size_bytes_ - sizeof(RowEntry) - key_bytes_; }
  void Set(std::string_view value) {
    value_bytes_ = value.size();
    std::ranges::copy(value, bytes() + key_bytes_);
  }

  // Another entry of the same write buffer has taken its place.
  bool is_outgrown() const { return outgrown_; }
  void MarkOutgrown() { outgrown_ = true; }

  // Reads nothing, so it fetches what a row of a usual size takes.
  void Prefetch() const {
    constexpr size_t kLineBytes = 64;
    constexpr size_t kUsualBytes = 256;
    for (size_t at = 0; at < kUsualBytes; at += kLineBytes) {
      __builtin_prefetch(reinterpret_cast<const char*>(this) + at);
    }
  }

 private:
  RowEntry(size_t size_bytes, size_t key_bytes, uint32_t block)
      : size_bytes_(size_bytes), block_(block), key_bytes_(key_bytes) {}

  char* bytes() { return reinterpret_cast<char*>(this + 1); }

  uint32_t size_bytes_;
  uint32_t block_;
  uint32_t value_bytes_ = 0;
  uint32_t key_bytes_ : 31;
  bool outgrown_ : 1 = false;
};

}  // namespace weir
