// cli/import/place.h: how far a bucket of the source has been read.
#pragma once

#include "weir/base/ids.h"

namespace weir::cli {

// A bucket's records are the rows of a snapshot, if it needs one, and then its log from an offset.
struct Place {
  static constexpr int64_t kNoSnapshot = -1;

  int64_t snapshot = kNoSnapshot;  // The one that has rows left to read.
  int64_t snapshot_rows = 0;       // Those that have been read.
  Offset offset;

  bool in_snapshot() const { return snapshot != kNoSnapshot; }
  bool operator==(const Place&) const = default;
};

}  // namespace weir::cli
