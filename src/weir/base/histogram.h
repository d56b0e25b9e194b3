// base/histogram.h: how long things took, counted in fixed ranges. Not thread-safe.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <numeric>

namespace weir {

struct Histogram {
  // In seconds. Each is the upper end of its range, and one more range has no end.
  static constexpr std::array kBounds = {0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05,
                                         0.1,    0.25,    0.5,    1.0,   2.5,    10.0,  30.0, 120.0};

  std::array<uint64_t, kBounds.size() + 1> counts{};
  double sum_seconds = 0;

  uint64_t count() const { return std::reduce(counts.begin(), counts.end()); }

  void Add(std::chrono::duration<double> time) {
    ++counts[std::ranges::lower_bound(kBounds, time.count()) - kBounds.begin()];
    sum_seconds += time.count();
  }

  Histogram& operator+=(const Histogram& more) {
    for (size_t i = 0; i < counts.size(); ++i) counts[i] += more.counts[i];
    sum_seconds += more.sum_seconds;
    return *this;
  }
};

}  // namespace weir
