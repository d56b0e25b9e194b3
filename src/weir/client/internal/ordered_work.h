// client/internal/ordered_work.h: jobs that are prepared side by side on other threads, and then finished one at a time
// in the order in which they came. Not thread-safe.
#pragma once

#include <deque>
#include <future>
#include <memory>

#include "weir/base/executor.h"

namespace weir::client {

class OrderedWork {
 public:
  // `prepare` returns the job that finishes it. Blocks while every thread is busy and a job waits.
  void Add(absl::AnyInvocable<Job()> prepare);
  // Until every job has finished.
  void Wait();

 private:
  std::deque<std::shared_future<void>> unfinished_;
  size_t threads_ = 0;
  std::unique_ptr<Executor> pool_;  // Made for the first job.
};

}  // namespace weir::client
