// lake/paimon/cleanup.h: removes old snapshots, and files that nothing uses.
//
// Neither touches what a tag or a branch uses. Each can be cut short at any step, and done again.
#pragma once

#include "weir/lake/paimon/contents.h"

namespace weir::lake::paimon {

class Cleaner {
 public:
  // Tells it of a snapshot. The first must be the table's oldest, and come before any other call.
  void Note(const Snapshot& snapshot);

  // Removes the snapshots below `lowest_kept` that the options and the consumers let go, as many as the options allow
  // at a time. A tag is a copy of its snapshot, and stays readable. With nothing due it does no I/O.
  Status Expire(const Layout& layout, const Snapshot& head, int64_t lowest_kept, WallTime now);
  // `contents` are those of `head`.
  Status RemoveOrphans(const Layout& layout, const Snapshot& head, const Contents& contents);

 private:
  Status ReadPins(const Layout& layout);
  // `path` is from the table's root.
  Status RemoveUnlessPinned(const Layout& layout, const std::string& path) const;

  std::optional<Snapshot> earliest_;
  // The paths that each tag or branch's snapshot uses, by the name of its delta list.
  std::map<std::string, std::set<std::string>> pins_;
  int64_t swept_through_ = 0;
};

}  // namespace weir::lake::paimon
