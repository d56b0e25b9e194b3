#include "weir/kv/write_buffer.h"

#include <endian.h>

#include <array>

namespace weir {
namespace {

constexpr size_t kKeysAhead = 16;
constexpr size_t kUsualEntryBytes = 256;

void Prefetch(const void* first, size_t size_bytes) {
  constexpr size_t kLineBytes = 64;
  for (size_t at = 0; at < std::min(size_bytes, 8 * kLineBytes); at += kLineBytes) {
    __builtin_prefetch(static_cast<const char*>(first) + at);
  }
}

// Orders as the first eight bytes of the key do.
uint64_t Lead(std::string_view key) {
  uint64_t bytes = 0;
  key.copy(reinterpret_cast<char*>(&bytes), sizeof bytes);
  return be64toh(bytes);
}

}  // namespace

WriteBuffer::Entry* WriteBuffer::MakeEntry(std::string_view key, size_t room_bytes) {
  const size_t size_bytes = RoundUp(sizeof(Entry) + key.size() + room_bytes, 8);
  auto* entry = new (arena_.Allocate(size_bytes))
      Entry{static_cast<uint32_t>(key.size()), 0, static_cast<uint32_t>(size_bytes - sizeof(Entry) - key.size())};
  std::ranges::copy(key, entry->room() - key.size());
  if (!ordered_.empty()) not_yet_ordered_.push_back(entry);
  return entry;
}

void WriteBuffer::PutOne(const Wanted& key, std::string_view value) {
  const size_t needed = value.size();
  const auto make = [&](const auto& insert) { insert(Slot{key.hash, MakeEntry(key.key, needed)}); };
  Entry*& entry = entries_.lazy_emplace(key, make)->entry;
  // A value that has grown once may grow again, so it gets room to spare.
  if (entry->room_bytes < needed) entry = MakeEntry(key.key, needed + needed / 4);
  entry->value_bytes = needed;
  std::ranges::copy(value, entry->room());
}

void WriteBuffer::Put(std::span<const KeyValue> writes) {
  for (size_t i = 0; i < writes.size(); ++i) {
    if (i + kKeysAhead < writes.size()) entries_.prefetch(Wanted(writes[i + kKeysAhead].key, 0));
    PutOne({writes[i].key, 0}, writes[i].value);
  }
}

void WriteBuffer::Settle(std::vector<Wanted>& wanted, absl::FunctionRef<void(size_t, std::string_view)> found) const {
  if (empty()) return;
  auto unsettled = wanted.begin();
  for (size_t first = 0; first < wanted.size(); first += kKeysAhead) {
    const std::span<const Wanted> rest = std::span(wanted).subspan(first);
    const size_t count = std::min(kKeysAhead, rest.size());
    // The next lot's slots arrive while this lot is looked up.
    for (size_t i = first == 0 ? 0 : count; i < std::min(2 * count, rest.size()); ++i) entries_.prefetch(rest[i]);
    std::array<const Entry*, kKeysAhead> entries{};
    for (size_t i = 0; i < count; ++i) {
      const auto slot = entries_.find(rest[i]);
      if (slot == entries_.end()) continue;
      entries[i] = slot->entry;
      Prefetch(entries[i], sizeof(Entry) + entries[i]->key_bytes + entries[i]->value_bytes);
    }
    for (size_t i = 0; i < count; ++i) {
      if (entries[i] == nullptr) {
        *unsettled++ = rest[i];
      } else if (entries[i]->value_bytes > 0) {
        found(rest[i].index, entries[i]->value());
      }
    }
  }
  wanted.erase(unsettled, wanted.end());
}

void WriteBuffer::UpdateOrder() {
  // Sorting everything costs several times less for each entry than inserting does.
  if (ordered_.empty() || not_yet_ordered_.size() > entries_.size() / 4) {
    ordered_.clear();
    VisitAllInOrder([this](KeyValue sorted) {
      ordered_.insert(ordered_.end(), Entry::OfKey(sorted.key));
      return true;
    });
  } else {
    for (const Entry* entry : not_yet_ordered_) {
      const auto [place, added] = ordered_.insert(entry);
      if (!added) ordered_.insert(ordered_.erase(place), entry);
    }
  }
  not_yet_ordered_.clear();
}

void WriteBuffer::VisitInOrder(std::string_view first, absl::FunctionRef<bool(KeyValue)> visit) {
  UpdateOrder();
  for (auto entry = ordered_.lower_bound(first); entry != ordered_.end(); ++entry) {
    if (!visit({(*entry)->key(), (*entry)->value()})) return;
  }
}

void WriteBuffer::VisitAllInOrder(absl::FunctionRef<bool(KeyValue)> visit) const {
  // Most comparisons are settled by the leads, without touching the entries, which lie all over memory.
  struct Sortable {
    uint64_t lead;
    const Entry* entry;
  };
  std::vector<Sortable> sortable;
  sortable.reserve(entries_.size());
  for (const Slot& slot : entries_) sortable.push_back({0, slot.entry});
  for (size_t i = 0; i < sortable.size(); ++i) {
    if (i + kKeysAhead < sortable.size()) __builtin_prefetch(sortable[i + kKeysAhead].entry);
    sortable[i].lead = Lead(sortable[i].entry->key());
  }
  std::ranges::sort(sortable, [](const Sortable& a, const Sortable& b) {
    return a.lead != b.lead ? a.lead < b.lead : a.entry->key() < b.entry->key();
  });
  for (size_t i = 0; i < sortable.size(); ++i) {
    if (i + kKeysAhead < sortable.size()) {
      Prefetch(sortable[i + kKeysAhead].entry, kUsualEntryBytes);
    }
    if (!visit({sortable[i].entry->key(), sortable[i].entry->value()})) return;
  }
}

size_t WriteBuffer::size_bytes() const {
  constexpr size_t kSlotBytes = sizeof(Slot) + 1;
  constexpr size_t kOrderedEntryBytes = 2 * sizeof(Entry*);
  return arena_.reserved_bytes() + entries_.capacity() * kSlotBytes +
         (ordered_.size() + not_yet_ordered_.size()) * kOrderedEntryBytes;
}

}  // namespace weir
