// lake/iceberg/tiers.h: which files to merge, so that there are few of them and no row is rewritten often.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

namespace weir::lake::iceberg {

inline constexpr size_t kShortestRun = 8;
inline constexpr size_t kLongestRun = 256;

struct Piece {
  int64_t weight = 0;  // What it costs to rewrite, such as its rows.
  uint64_t size = 0;   // In the unit of the target.
};

struct Run {
  size_t begin = 0;
  size_t end = 0;

  size_t size() const { return end - begin; }
  bool empty() const { return begin == end; }
};

// Neighbours of which none outweighs the others together, so that a merge at least doubles the weight around any row.
// There are at least `shortest`, or enough to fill `target_size`. A piece of half that size is left alone.
inline Run PickRun(std::span<const Piece> pieces, uint64_t target_size, size_t shortest = kShortestRun) {
  for (size_t begin = 0; begin < pieces.size(); ++begin) {
    Run run{begin, begin};
    Piece total;
    int64_t heaviest = 0;
    for (size_t end = begin + 1; end <= std::min(pieces.size(), begin + kLongestRun) && total.size < target_size;
         ++end) {
      const Piece& piece = pieces[end - 1];
      if (piece.size * 2 >= target_size) break;
      total = {total.weight + piece.weight, total.size + piece.size};
      heaviest = std::max(heaviest, piece.weight);
      if (heaviest * 2 <= total.weight && (end - begin >= shortest || total.size >= target_size)) run.end = end;
    }
    if (!run.empty()) return run;
  }
  return {};
}

}  // namespace weir::lake::iceberg
