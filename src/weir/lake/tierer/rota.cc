#include "weir/lake/tierer/rota.h"

#include <algorithm>

namespace weir::lake {
namespace {

constexpr Milliseconds kFirstRetry{200};
constexpr Milliseconds kLongestRetry{10'000};

// Every node must get the same result, which rules out the standard and Abseil hashes.
uint64_t Mix(uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

}  // namespace

NodeId TiererOf(TableId table, std::span<const NodeId> nodes) {
  return std::ranges::max(nodes, {}, [table](NodeId node) { return Mix(Mix(table.value + 1) + node.value); });
}

Milliseconds RetryPauseAfter(Milliseconds last) { return std::clamp(last * 2, kFirstRetry, kLongestRetry); }

void Rota::Call(TableId table, MonotonicTime time) {
  std::optional<MonotonicTime>& due = places_[table].due;
  due = std::min(time, due.value_or(time));
}

Rota::Places::const_iterator Rota::First() const {
  const auto first = std::ranges::min_element(
      places_, {}, [](const auto& entry) { return std::pair(entry.second.has_turn, entry.second.due); });
  return first == places_.end() || first->second.has_turn ? places_.end() : first;
}

std::optional<MonotonicTime> Rota::NextDue() const {
  const auto first = First();
  return first == places_.end() ? std::nullopt : first->second.due;
}

std::optional<TableId> Rota::Take(MonotonicTime now) {
  const auto first = First();
  if (first == places_.end() || first->second.due > now) return std::nullopt;
  places_[first->first] = {.has_turn = true};
  return first->first;
}

void Rota::Finish(TableId table, std::optional<MonotonicTime> next) {
  if (next) Call(table, *next);
  Place& place = places_[table];
  place.has_turn = false;
  if (!place.due) places_.erase(table);
}

}  // namespace weir::lake
