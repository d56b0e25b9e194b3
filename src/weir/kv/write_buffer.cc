#include "weir/kv/write_buffer.h"

#include <endian.h>

namespace weir {

void WriteBuffer::Add(const RowEntry& entry) {
  uint64_t lead = 0;
  entry.key().copy(reinterpret_cast<char*>(&lead), sizeof lead);
  entries_.push_back({be64toh(lead), &entry});
  entry_bytes_ += entry.size_bytes();
}

void WriteBuffer::VisitSorted(absl::FunctionRef<bool(const RowEntry&)> visit) const {
  constexpr size_t kEntriesAhead = 16;
  std::vector<Sortable> sorted = entries_;
  std::ranges::sort(sorted, [](const Sortable& a, const Sortable& b) {
    return a.lead != b.lead ? a.lead < b.lead : a.entry->key() < b.entry->key();
  });
  for (size_t i = 0; i < sorted.size(); ++i) {
    if (i + kEntriesAhead < sorted.size()) sorted[i + kEntriesAhead].entry->Prefetch();
    if (!sorted[i].entry->is_outgrown() && !visit(*sorted[i].entry)) return;
  }
}

void WriteBuffer::VisitAllInOrder(Visit visit) const {
  VisitSorted([visit](const RowEntry& entry) { return visit({entry.key(), entry.value()}); });
}

void WriteBuffer::UpdateOrder() {
  // Sorting everything costs several times less for each entry than inserting does.
  if (entries_.size() - ordered_count_ > entries_.size() / 4) {
    ordered_.clear();
    VisitSorted([this](const RowEntry& entry) {
      ordered_.insert(ordered_.end(), &entry);
      return true;
    });
  } else {
    for (const Sortable& later : std::span(entries_).subspan(ordered_count_)) {
      const auto [place, added] = ordered_.insert(later.entry);
      if (!added) ordered_.insert(ordered_.erase(place), later.entry);
    }
  }
  ordered_count_ = entries_.size();
}

void WriteBuffer::VisitInOrder(std::string_view first, Visit visit) {
  UpdateOrder();
  for (auto entry = ordered_.lower_bound(first); entry != ordered_.end(); ++entry) {
    if (!visit({(*entry)->key(), (*entry)->value()})) return;
  }
}

size_t WriteBuffer::size_bytes() const {
  constexpr size_t kOrderedEntryBytes = 2 * sizeof(RowEntry*);
  return entry_bytes_ + entries_.size() * sizeof(Sortable) + ordered_.size() * kOrderedEntryBytes;
}

}  // namespace weir
