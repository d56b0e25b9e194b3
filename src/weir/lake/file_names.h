// lake/file_names.h: names that tell an orphan with no clock.
//
// A commit succeeds only as the next version of the state that it began with, and each of its files is named for its
// table and that version. So once the table has reached the version, such a file is either in a snapshot or garbage,
// however long its writer has been paused. Files by any other writer have no such name, and are never taken for
// orphans.
#pragma once

#include <atomic>
#include <optional>
#include <string>

#include "weir/lake/ownership.h"

namespace weir::lake {

// Thread-safe.
class FileNames {
 public:
  // `version` is what the commit will be, in whatever the format counts: it must rise with each commit.
  FileNames(const Owner& owner, int64_t version);

  // Unique, and of letters, digits and dashes. The format puts its own prefix and extension around it.
  std::string Next();

  // The version in a name, or in a path's last part, that holds a Next() of this owner.
  static std::optional<int64_t> VersionOf(const Owner& owner, std::string_view name);

 private:
  const std::string stem_;
  std::atomic<int64_t> count_ = 0;
};

}  // namespace weir::lake
