// cli/import/snapshot_values.h: the values of a KV snapshot in order of key, from a copy of it in TMPDIR.
#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "weir/cli/import/source_files.h"
#include "weir/client/raw_bucket.h"

namespace weir::cli {

class SnapshotValues {
 public:
  static Result<std::unique_ptr<SnapshotValues>> Open(const client::KvSnapshot& snapshot, SourceFiles& files);
  virtual ~SnapshotValues() = default;

  // Valid until the next call. Nothing at the end.
  virtual Result<std::optional<std::string_view>> Next() = 0;
};

}  // namespace weir::cli
