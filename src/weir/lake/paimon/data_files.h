// lake/paimon/data_files.h: writes a table's Parquet files, from a bucket's changes or from its other files.
#pragma once

#include "weir/lake/files/columns.h"
#include "weir/lake/paimon/compaction.h"

namespace weir::lake::paimon {

struct WrittenFiles {
  std::vector<DataFile> data;  // In the order of their rows. A log table's have no sequence numbers yet.
  std::vector<DataFile> changelog;
};

// The rows of a primary-key table's file that are neither deletes nor the first half of an update.
Result<Batch> WithoutRetractions(const Batch& rows, int32_t kind_column);

// For one attempt at a commit. Thread-safe.
struct DataFileWriter {
  const Layout& layout;
  Names& names;
  size_t buffer_bytes = 0;  // For each call.
  int64_t now_millis = 0;

  // `like` gives the place and the bucket count, and `bucket` is Weir's.
  Result<WrittenFiles> Write(const DataFile& like, BucketId bucket, int64_t first_sequence,
                             ChangeReader& changes) const;
  // The files that take the place of the merge's, in the order of their rows.
  Result<std::vector<DataFile>> Rewrite(const Merge& merge) const;
};

}  // namespace weir::lake::paimon
