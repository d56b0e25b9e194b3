// lake/paimon/tiers.h: the one rule by which sorted runs, a log's files and manifests are merged.
//
// A piece is merged with the ones after it once they have half its size between them. So each rewrite makes it half as
// large again, a byte is rewritten a logarithmic number of times, and the pieces that remain shrink threefold from one
// to the next.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

namespace weir::lake::paimon {

struct Piece {
  uint64_t size = 0;
  uint64_t memory_bytes = 0;  // What it takes to have it in a merge.
};

// Two pieces may exceed the last two.
struct MergeLimits {
  size_t fewest = 2;  // Unless the others allow no more.
  uint64_t size = UINT64_MAX;
  uint64_t memory_bytes = UINT64_MAX;
};

struct Window {
  size_t first = 0;
  size_t end = 0;
};

inline bool IsOutgrown(uint64_t older_size, uint64_t newer_size) { return older_size <= 2 * newer_size; }

// The oldest neighbours that are due, if any. `pieces` are oldest first.
inline std::optional<Window> PickWindow(std::span<const Piece> pieces, const MergeLimits& limits) {
  if (pieces.size() < limits.fewest) return std::nullopt;
  for (size_t first = 0; first + 1 < pieces.size(); ++first) {
    Piece sum;
    size_t end = first;
    for (; end < pieces.size(); ++end) {
      const Piece more{sum.size + pieces[end].size, sum.memory_bytes + pieces[end].memory_bytes};
      if (end >= first + 2 && (more.size > limits.size || more.memory_bytes > limits.memory_bytes)) break;
      sum = more;
    }
    const bool enough = end < pieces.size() || end - first >= limits.fewest;
    if (enough && IsOutgrown(pieces[first].size, sum.size - pieces[first].size)) return Window{first, end};
  }
  return std::nullopt;
}

}  // namespace weir::lake::paimon
