#include "weir/kv/write_budget.h"

#include <algorithm>

#include "weir/base/bytes.h"

namespace weir {

void WriteBudget::Account(Member& member, Usage usage) {
  const Usage before = std::exchange(member.usage_, usage);
  usage_.flushable_bytes += usage.flushable_bytes - before.flushable_bytes;
  usage_.flushing_bytes += usage.flushing_bytes - before.flushing_bytes;
  usage_.kept_bytes += usage.kept_bytes - before.kept_bytes;
  if (usage.flushing_bytes < before.flushing_bytes) freed_.NotifyAll();
}

void WriteBudget::Trim() {
  constexpr size_t kWorthAFlushBytes = 256 * kKiB;
  const auto oldest_stamp = [](const Member* member) { return member->usage_.oldest_stamp; };
  for (size_t refusals = 0; unflushed_bytes() + kept_bytes() > total_bytes_ && refusals < members_.size();) {
    Member& oldest = *std::ranges::min(members_, {}, oldest_stamp);
    if (oldest.EvictOldest()) continue;
    ++refusals;
    // A few rows that were overwritten in place can hold a great many others in memory.
    if (oldest.usage_.kept_bytes > oldest.usage_.flushable_bytes + kWorthAFlushBytes) oldest.StartFlush();
  }
}

void WriteBudget::Leave(Member& member) {
  Account(member, {});
  std::erase(members_, &member);
}

Task<> WriteBudget::MakeRoom() {
  const auto flushable_bytes = [](const Member* member) { return member->usage_.flushable_bytes; };
  while (true) {
    while (usage_.flushable_bytes > limit_bytes_ / 2) {
      if (!std::ranges::max(members_, {}, flushable_bytes)->StartFlush()) break;
    }
    if (unflushed_bytes() <= limit_bytes_ || usage_.flushing_bytes == 0) co_return;
    co_await freed_.Wait();
  }
}

}  // namespace weir
