// cli/import/table_copy.h: copies one table, several buckets at a time, and shows how far it has come.
#pragma once

#include "weir/cli/import/bucket_copy.h"

namespace weir::cli {

struct TableCopy {
  client::Connection source;
  client::Connection target;
  BucketCopy::Context context;
  Properties options;  // For the tables that are created.
  int32_t jobs = 1;

  // Returns how many rows, or changes to rows, it wrote.
  Result<int64_t> Run(const TablePath& path) const;
};

}  // namespace weir::cli
