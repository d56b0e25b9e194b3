// lake/iceberg/scan.h: reads the live rows of an Iceberg snapshot.
#pragma once

#include "weir/lake/iceberg/key_store.h"
#include "weir/lake/iceberg/layout.h"
#include "weir/lake/scan.h"

namespace weir::lake::iceberg {

// See Catalog::PlanScan(). A bucket's deletes are read once, and held while any of its splits is.
Result<std::vector<Split>> PlanScan(Storage& storage, KeyStore& keys, Layout layout, const std::string& manifest_list,
                                    const ScanRequest& request);

}  // namespace weir::lake::iceberg
