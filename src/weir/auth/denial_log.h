// auth/denial_log.h: decides which denials are logged, so that a client that retries cannot fill the disk.
#pragma once

#include <atomic>
#include <mutex>
#include <set>
#include <string>

#include "weir/base/clock.h"

namespace weir {

// Thread-safe.
class DenialLog {
 public:
  static constexpr Milliseconds kWindow = std::chrono::seconds(10);
  static constexpr size_t kMostLinesInWindow = 1000;

  explicit DenialLog(const Clock& clock) : clock_(clock) {}

  // Logs `line` unless the window has had it already, or is full. True if it did.
  bool Add(const std::string& line);
  // Logged or not.
  uint64_t count() const { return count_; }

 private:
  const Clock& clock_;
  std::atomic<uint64_t> count_ = 0;

  std::mutex mutex_;
  MonotonicTime window_end_;
  std::set<std::string> logged_;
  uint64_t left_out_ = 0;
};

}  // namespace weir
