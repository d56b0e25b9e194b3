// lake/hudi/bucket_writer.h: stages one bucket's base files for a commit, holding a bounded amount of its rows.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "weir/lake/hudi/file_groups.h"
#include "weir/lake/hudi/layout.h"

namespace weir::lake::hudi {

struct BucketJob {
  const CatalogContext& context;
  const Layout& layout;
  const Location& table;
  const Draft& draft;
  BucketPath place;
};

using WrittenFiles = std::vector<Edit::Written>;

// Adds a log's rows. They follow those of the last of the `live` files, in a new version of it, if that is small.
Result<WrittenFiles> AppendRows(const BucketJob& job, std::span<const BaseFile> live, ChangeReader& changes);

// Writes the next version of a primary-key bucket, whose file is `base` or null, in key order. With `replaces`, none of
// the old rows stay.
Result<WrittenFiles> MergeChanges(const BucketJob& job, const BaseFile* base, bool replaces, ChangeReader& changes);

// Writes the rows of all the files, in order, as the next version of the first.
Result<Edit::Written> JoinFiles(const BucketJob& job, std::span<const BaseFile> files);

}  // namespace weir::lake::hudi
