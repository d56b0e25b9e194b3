#include "weir/kv/row_cache.h"

#include <atomic>

#include "weir/base/check.h"

namespace weir {
namespace {

// Blocks double from the first size to the second, so that a nearly empty cache is small.
constexpr size_t kFirstBlockBytes = kKiB;
constexpr size_t kLargestBlockBytes = 256 * kKiB;
constexpr size_t kIndexBytesForKey = 32;  // A slot, in a table that is about half full.

uint64_t NextStamp() {
  static std::atomic<uint64_t> next = 0;
  return next.fetch_add(1, std::memory_order_relaxed);
}

}  // namespace

template <typename Use>
void RowCache::ForEachPrefetched(std::span<const Wanted> keys, Use use) {
  constexpr size_t kLag = 8;
  for (size_t i = 0; i < keys.size() + 2 * kLag; ++i) {
    if (i < keys.size()) PartOf(keys[i]).prefetch(keys[i]);
    if (i >= kLag && i - kLag < keys.size()) {
      const Part& part = PartOf(keys[i - kLag]);
      if (const auto slot = part.find(Likely{keys[i - kLag].hash}); slot != part.end()) slot->entry->Prefetch();
    }
    if (i >= 2 * kLag) use(i - 2 * kLag);
  }
}

void RowCache::Lookahead::Add(RowCache& cache, std::span<const std::string_view> keys) {
  for (const std::string_view key : keys) {
    __builtin_prefetch(&cache.PartOf(keys_.emplace_back(&cache, Wanted(key, 0)).second));
  }
}

void RowCache::Lookahead::Run() const {
  for (const auto& [cache, key] : keys_) cache->PartOf(key).prefetch(key);
  for (const auto& [cache, key] : keys_) {
    const Part& part = cache->PartOf(key);
    if (const auto slot = part.find(Likely{key.hash}); slot != part.end()) slot->entry->Prefetch();
  }
}

void RowCache::Settle(std::vector<Wanted>& wanted, absl::FunctionRef<void(size_t, std::string_view)> found) {
  auto unsettled = wanted.begin();
  ForEachPrefetched(wanted, [&](size_t i) {
    const Part& part = PartOf(wanted[i]);
    const auto slot = part.find(wanted[i]);
    if (slot == part.end()) {
      *unsettled++ = wanted[i];
      return;
    }
    slot->was_read = true;
    if (!slot->entry->value().empty()) found(wanted[i].index, slot->entry->value());
  });
  wanted.erase(unsettled, wanted.end());
}

void RowCache::Put(std::span<const KeyValue> writes) {
  std::vector<Wanted> keys;
  keys.reserve(writes.size());
  for (const KeyValue& write : writes) keys.emplace_back(write.key, 0);
  ForEachPrefetched(keys, [&](size_t i) { PutOne(keys[i], writes[i].value); });
}

void RowCache::PutOne(const Wanted& key, std::string_view value) {
  const auto make = [&](const auto& insert) { insert(Slot{.hash = static_cast<uint32_t>(key.hash)}); };
  const Slot& slot = *PartOf(key).lazy_emplace(key, make);
  const bool is_new = slot.entry == nullptr;
  const bool has_grown = !is_new && value.size() > slot.entry->room_bytes();
  if (!is_new && slot.flush == flushes_begun_) {
    if (!has_grown) return slot.entry->Set(value);
    slot.entry->MarkOutgrown();
  }
  if (!is_new && !has_grown && CanReuse(slot, value)) {
    slot.entry->Set(value);
  } else {
    // Versions of a row differ a little in size, and one that has outgrown its room may do so again.
    slot.entry = &Append({key.key, value}, value.size() / (has_grown ? 4 : 32));
    slot.was_read = false;
  }
  key_count_ += is_new ? 1 : 0;
  slot.flush = flushes_begun_;
  blocks_[slot.entry->block() - first_block_].flushes_needed = flushes_begun_ + 1;
  unflushed_->Add(*slot.entry);
}

// The oldest quarter of the blocks is left alone, so that it has been flushed by the time that it must go.
bool RowCache::CanReuse(const Slot& kept, std::string_view value) const {
  return kept.flush < flushes_ended() && value.size() >= kept.entry->room_bytes() / 2 &&
         kept.entry->block() - first_block_ >= blocks_.size() / 4;
}

RowEntry& RowCache::Append(KeyValue row, size_t spare_bytes) {
  const size_t size_bytes = RowEntry::SizeFor(row, spare_bytes);
  if (blocks_.empty() || size_bytes > blocks_.back().entries.capacity() - blocks_.back().entries.size()) {
    Block& block = blocks_.emplace_back(Block{.stamp = NextStamp()});
    block.entries.Room(std::max(size_bytes, std::clamp(block_bytes_, kFirstBlockBytes, kLargestBlockBytes)));
    block_bytes_ += block.entries.capacity();
  }
  const std::span memory(blocks_.back().entries.Extend(size_bytes), size_bytes);
  return RowEntry::MakeIn(memory, row, first_block_ + blocks_.size() - 1);
}

void RowCache::Freeze() {
  WEIR_CHECK(!frozen_);
  frozen_ = std::exchange(unflushed_, std::make_unique<WriteBuffer>());
  ++flushes_begun_;
}

void RowCache::KeepFrozen() { frozen_.reset(); }

size_t RowCache::kept_bytes() const {
  const size_t buffered_bytes = unflushed_->entry_bytes() + (frozen_ ? frozen_->entry_bytes() : 0);
  return block_bytes_ + key_count_ * kIndexBytesForKey - buffered_bytes;
}

bool RowCache::EvictOldest() {
  if (blocks_.empty()) return false;
  if (blocks_.front().flushes_needed > flushes_ended()) {
    blocks_.front().stamp = NextStamp();
    return false;
  }
  const Buffer entries = std::move(blocks_.front().entries);
  blocks_.pop_front();
  ++first_block_;
  block_bytes_ -= entries.capacity();

  std::vector<Wanted> keys;
  for (size_t at = 0; at < entries.size();) {
    const auto& entry = *reinterpret_cast<const RowEntry*>(entries.data() + at);
    keys.emplace_back(entry.key(), 0);
    at += entry.size_bytes();
  }
  size_t movable_bytes = entries.capacity() / 2;  // Or freeing one block could mean moving all the others.
  ForEachPrefetched(keys, [&](size_t i) { EvictRow(keys[i], movable_bytes); });
  return true;
}

// `key` lies in an entry of the block that is going, which may since have been replaced.
void RowCache::EvictRow(const Wanted& key, size_t& movable_bytes) {
  Part& part = PartOf(key);
  const auto slot = part.find(key);
  if (slot == part.end() || slot->entry->key().data() != key.key.data()) return;
  if (slot->was_read && slot->entry->size_bytes() <= movable_bytes) {
    movable_bytes -= slot->entry->size_bytes();
    slot->was_read = false;
    slot->entry = &Append({key.key, slot->entry->value()}, /*spare_bytes=*/0);
    return;
  }
  part.erase(slot);
  --key_count_;
  has_evicted_ = true;
  if (part.size() < part.capacity() / 8) part.rehash(0);
}

}  // namespace weir
