#include "weir/auth/denial_log.h"

#include "weir/base/logging.h"

namespace weir {

bool DenialLog::Add(const std::string& line) {
  ++count_;
  const MonotonicTime now = clock_.Monotonic();
  const std::scoped_lock lock(mutex_);
  if (now >= window_end_) {
    if (left_out_ > 0) LogWarning("{} denials were not logged, being repeats or too many", left_out_);
    left_out_ = 0;
    logged_.clear();
    window_end_ = now + kWindow;
  }
  if (logged_.size() >= kMostLinesInWindow || !logged_.insert(line).second) {
    ++left_out_;
    return false;
  }
  LogWarning("denied: {}", line);
  return true;
}

}  // namespace weir
