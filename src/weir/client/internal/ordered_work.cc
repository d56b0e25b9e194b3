#include "weir/client/internal/ordered_work.h"

#include <algorithm>

#include "weir/base/threads.h"

namespace weir::client {
namespace {

constexpr size_t kMaxThreads = 4;

}  // namespace

void OrderedWork::Add(absl::AnyInvocable<Job()> prepare) {
  if (!pool_) {
    threads_ = std::min(UsableCores(), kMaxThreads);
    pool_ = MakeThreadPool("encode", threads_);
  }
  const std::shared_future<void> previous = unfinished_.empty() ? std::shared_future<void>() : unfinished_.back();
  std::promise<void> finished;
  unfinished_.emplace_back(finished.get_future());
  // Jobs start in order, so the one that this waits for already has a thread.
  pool_->Post([prepare = std::move(prepare), previous, finished = std::move(finished)]() mutable {
    Job finish = prepare();
    if (previous.valid()) previous.wait();
    finish();
    finished.set_value();
  });
  for (; unfinished_.size() > threads_ + 1; unfinished_.pop_front()) unfinished_.front().wait();
}

void OrderedWork::Wait() {
  if (!unfinished_.empty()) unfinished_.back().wait();
  unfinished_.clear();
}

}  // namespace weir::client
