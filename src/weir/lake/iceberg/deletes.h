// lake/iceberg/deletes.h: the rows of data files that no longer count.
//
// Weir writes only position deletes, which every reader applies. It reads the equality deletes of Fluss's tiering job
// too.
#pragma once

#include <map>
#include <span>
#include <string>

#include <absl/functional/function_ref.h>
#include <roaring/roaring.hh>

#include "weir/lake/files/parquet.h"
#include "weir/lake/iceberg/contents.h"
#include "weir/lake/iceberg/key_store.h"

namespace weir::lake::iceberg {

// By the path of their data file. None is empty.
using Positions = std::map<std::string, roaring::Roaring, std::less<>>;

// What some position-delete files of `bucket` delete from the data files that it still has.
Result<Positions> ReadPositionDeletes(Storage& storage, const Bucket& bucket, std::span<const File* const> files);
// What all of them delete from `targets`, and perhaps from other files. It reads none that is older than the targets.
Result<Positions> FindPositionDeletes(Storage& storage, const Bucket& bucket, std::span<const File* const> targets);
// Adds the rows that the bucket's equality deletes match.
Status AddEqualityDeletes(Storage& storage, const Layout& layout, KeyStore& keys, const Bucket& bucket,
                          Positions& positions);

// Adds a file to `edit`, unless there are no positions. None of their data files is newer than `sequence`.
Status WritePositionDeletes(const Draft& draft, const Tuple& tuple, const Positions& positions, int64_t sequence,
                            BucketEdit& edit);

// The rows of a data file that are not among `deleted`, which outlives the reader.
class LiveRows {
 public:
  static Result<LiveRows> Open(Storage& storage, const File& file, std::shared_ptr<arrow::Schema> columns,
                               const Positions& deleted);
  // Opens one, and passes each batch with its positions().
  static Status Visit(Storage& storage, const File& file, std::shared_ptr<arrow::Schema> columns,
                      const Positions& deleted,
                      absl::FunctionRef<Status(const Batch&, std::span<const uint32_t>)> visit);

  // At least one row, or null at the end.
  Result<Batch> Next();
  // Of the last batch's rows in the file.
  std::span<const uint32_t> positions() const { return positions_; }

 private:
  LiveRows(std::unique_ptr<BatchReader> rows, const roaring::Roaring* deleted)
      : rows_(std::move(rows)), deleted_(deleted) {}

  std::unique_ptr<BatchReader> rows_;
  const roaring::Roaring* deleted_;  // Null if there are none.
  uint32_t next_position_ = 0;
  std::vector<uint32_t> positions_;
};

}  // namespace weir::lake::iceberg
