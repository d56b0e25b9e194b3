// lake/paimon/stats.h: the statistics by which readers skip a data file.
#pragma once

#include "weir/lake/files/parquet.h"
#include "weir/lake/paimon/layout.h"

namespace weir::lake::paimon {

// Sets the key and value statistics of `file`, whose columns are those of the layout's file schema.
void SetStats(const Layout& layout, std::span<const ColumnSummary> columns, DataFile& file);

}  // namespace weir::lake::paimon
