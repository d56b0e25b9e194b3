// lake/paimon/compaction.h: which of a bucket's files to merge next. No I/O.
//
// A primary-key bucket is a pile of sorted runs: each file at level 0, newest on top, over one run for each higher
// level. Runs are merged whole, by the rule of tiers.h, until that would be too much work at once. From that size on, a
// run sinks into the one below it a file at a time.
#pragma once

#include "weir/lake/paimon/contents.h"

namespace weir::lake::paimon {

struct Merge {
  // Oldest first, each in the order of its rows. A log table's merge has one.
  std::vector<std::vector<FilePointer>> runs;
  int32_t level = 0;
  bool drops_retractions = false;  // Nothing older is left for them to hide.

  uint64_t size_bytes() const;
};

// Of a primary-key bucket: oldest first, each in the order of its rows.
std::vector<std::vector<FilePointer>> SortedRunsOf(const Layout& layout, const Contents::Bucket& bucket);

// They share no file. Their readers would hold about `memory_bytes` at most.
std::vector<Merge> PlanMerges(const Layout& layout, const Contents::Bucket& bucket, size_t memory_bytes);

}  // namespace weir::lake::paimon
