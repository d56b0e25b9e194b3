#include "weir/cli/load/progress.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "weir/text/value_text.h"

namespace weir::cli {
namespace {

constexpr Milliseconds kDrawInterval{100};
constexpr int kBarWidth = 24;
constexpr int kUsualWidth = 80;
constexpr std::string_view kWipeLine = "\r\033[K";

}  // namespace

ProgressBar::ProgressBar(std::string_view activity, const Source& source)
    : activity_(Printable(activity)), source_(&source), visible_(isatty(STDERR_FILENO) != 0) {}

ProgressBar::ProgressBar(std::string_view activity, int64_t total_rows)
    : activity_(Printable(activity)), total_rows_(total_rows), visible_(isatty(STDERR_FILENO) != 0) {}

ProgressBar::~ProgressBar() {
  if (visible_) fmt::print(stderr, "{}", kWipeLine);
}

void ProgressBar::Draw() {
  const MonotonicTime now = SystemClock().Monotonic();
  if (now < next_draw_) return;
  next_draw_ = now + kDrawInterval;

  std::string line = fmt::format("{:>15}  {}", CountOf(rows_, "row"), activity_);
  const std::optional<double> progress =
      source_ != nullptr ? source_->progress() : static_cast<double>(rows_) / static_cast<double>(total_rows_);
  if (progress) {
    const double done = std::clamp(*progress, 0.0, 1.0);
    line = fmt::format("[{:<{}}] {:3.0f}% {}", std::string(static_cast<size_t>(done * kBarWidth), '='), kBarWidth,
                       100 * done, line);
  }
  // A line that wrapped could not be wiped.
  winsize window{};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
  fmt::print(stderr, "{}{:.{}}", kWipeLine, line, (window.ws_col > 0 ? window.ws_col : kUsualWidth) - 1);
}

}  // namespace weir::cli
