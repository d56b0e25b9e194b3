// cli/import/target_batch.h: a source's records as a batch for the target: appends, or overwrites and deletes.
#pragma once

#include <memory>

#include "weir/record/log_batch.h"
#include "weir/record/value.h"
#include "weir/schema/table_info.h"

namespace weir::cli {

class TargetBatch {
 public:
  static Result<std::unique_ptr<TargetBatch>> Make(const TableInfo& table);
  virtual ~TargetBatch() = default;

  // The row before an update is passed over.
  virtual Status Add(ChangeType type, Row row) = 0;
  virtual int32_t count() const = 0;
  virtual size_t size_bytes() const = 0;
  // Leaves it empty.
  virtual Result<Buffer> Finish(WriterId writer, int32_t sequence) = 0;
};

}  // namespace weir::cli
