#include "weir/server/api/writer_pool.h"

#include <algorithm>

namespace weir::api {
namespace {

// Each has a thread, and the memory of its last batches.
constexpr size_t kMostIdleWriters = 32;
constexpr Milliseconds kLongestIdleTime = std::chrono::minutes(10);

}  // namespace

std::unique_ptr<client::Writer> WriterPool::Take(const Use& use) {
  const MonotonicTime now = SystemClock().Monotonic();
  const std::scoped_lock lock(mutex_);
  idle_.remove_if([now](const Idle& idle) { return now - idle.since > kLongestIdleTime; });
  const auto found = std::ranges::find(idle_, use, &Idle::use);
  if (found == idle_.end()) return nullptr;
  std::unique_ptr<client::Writer> writer = std::move(found->writer);
  idle_.erase(found);
  return writer;
}

void WriterPool::Keep(Use use, std::unique_ptr<client::Writer> writer) {
  const std::scoped_lock lock(mutex_);
  idle_.push_front({std::move(use), std::move(writer), SystemClock().Monotonic()});
  if (idle_.size() > kMostIdleWriters) idle_.pop_back();
}

}  // namespace weir::api
