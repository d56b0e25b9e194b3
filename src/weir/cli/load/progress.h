// cli/load/progress.h: a progress bar on standard error, if that is a terminal. It wipes itself when destroyed.
#pragma once

#include <string>

#include "weir/base/clock.h"
#include "weir/cli/load/source.h"

namespace weir::cli {

class ProgressBar {
 public:
  // `activity` is what is done to the source, such as "Loading flights.csv".
  ProgressBar(std::string_view activity, const Source& source);
  // For a known number of rows.
  ProgressBar(std::string_view activity, int64_t total_rows);
  ProgressBar(const ProgressBar&) = delete;
  ~ProgressBar();

  void CountRow() {
    if (++rows_ % kRowsPerLook == 1 && visible_) Draw();
  }
  void CountRows(int64_t rows) {
    rows_ += rows;
    if (visible_) Draw();
  }

 private:
  static constexpr int64_t kRowsPerLook = 64;

  void Draw();

  const std::string activity_;
  const Source* const source_ = nullptr;
  const int64_t total_rows_ = 0;
  const bool visible_;
  int64_t rows_ = 0;
  MonotonicTime next_draw_;
};

}  // namespace weir::cli
