// lake/hudi/table.h: one Hudi table, to write or to read back.
#pragma once

#include <memory>

#include "weir/lake/format.h"
#include "weir/lake/hudi/layout.h"

namespace weir::lake::hudi {

// In both, `folder` holds the table's kConfigFile, and `context` outlives the result.

Result<std::unique_ptr<Table>> OpenTable(const CatalogContext& context, const Location& folder, Layout layout);

Result<std::unique_ptr<HistoryReader>> OpenHistory(const Location& folder, Layout layout, SnapshotId snapshot);

}  // namespace weir::lake::hudi
