// lake/iceberg/compaction.h: merges a bucket's small data files and delete files, and rewrites those that are much
// deleted.
#pragma once

#include <optional>

#include "weir/lake/iceberg/contents.h"

namespace weir::lake::iceberg {

// Nothing, with no I/O, if nothing is due. Otherwise it takes the bucket's index, and rewrites a few times the target
// file size at most. The bucket has no equality deletes.
Result<std::optional<BucketEdit>> CompactBucket(const Draft& draft, const Tuple& tuple, Bucket& bucket);

}  // namespace weir::lake::iceberg
