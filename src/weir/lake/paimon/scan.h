// lake/paimon/scan.h: reads the live rows of a Paimon snapshot.
#pragma once

#include "weir/lake/paimon/layout.h"
#include "weir/lake/scan.h"

namespace weir::lake::paimon {

// See Catalog::PlanScan(). A primary-key bucket whose files must be merged is one split.
Result<std::vector<Split>> PlanScan(const Layout& layout, const ScanRequest& request, SnapshotId snapshot);

}  // namespace weir::lake::paimon
