#include "weir/lake/scan.h"

namespace weir::lake {

Result<std::vector<Split>> Catalog::PlanScan(const ScanRequest& /*request*/, SnapshotId /*snapshot*/) {
  return Error(ErrorCode::kInvalidTable, "this format cannot be scanned");
}

}  // namespace weir::lake
