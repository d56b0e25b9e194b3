// lake/paimon/table.h: an open Paimon table.
#pragma once

#include "weir/lake/format.h"
#include "weir/lake/paimon/layout.h"

namespace weir::lake::paimon {

// `schema` is the latest at `root`, and is the table's or is to be adopted. It is evolved before anything else is read.
Result<std::unique_ptr<Table>> OpenTable(const CatalogContext& context, const Location& root, LakeSchema schema,
                                         std::shared_ptr<const TableInfo> table);

// See Catalog::ReadHistory().
Result<std::unique_ptr<HistoryReader>> OpenHistory(std::shared_ptr<const Layout> layout,
                                                   std::shared_ptr<const TableInfo> table, SnapshotId snapshot);

}  // namespace weir::lake::paimon
