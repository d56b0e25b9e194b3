// cli/load/spool.h: keeps checked rows in a temporary file until they may be written, which saves converting them
// again. It is only ever a saving: once it is full, or if it has no file, it keeps no more and the caller reads again.
#pragma once

#include <memory>
#include <optional>

#include <absl/functional/function_ref.h>

#include "weir/cli/load/temporary_file.h"

namespace arrow {
class RecordBatch;
class Schema;
}  // namespace arrow

namespace weir::cli {

class Spool {
 public:
  // Batches of one schema, that were added with no others between them.
  struct Run {
    std::shared_ptr<arrow::Schema> schema;
    int64_t start = 0;
    int64_t end = 0;
    bool is_whole = true;
  };

  void Add(const arrow::RecordBatch& batch, Run& run);
  // `run` is whole.
  Status Replay(const Run& run, absl::FunctionRef<Status(const arrow::RecordBatch&)> take) const;

 private:
  bool Append(const arrow::RecordBatch& batch);

  std::optional<TemporaryFile> file_;
  int64_t size_bytes_ = 0;
  int64_t limit_bytes_ = 0;
  bool is_full_ = false;
};

}  // namespace weir::cli
