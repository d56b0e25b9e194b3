// lake/iceberg/garbage.h: finds and removes the files that no snapshot uses. It touches nothing outside the table's
// folder.
#pragma once

#include <span>

#include "weir/lake/iceberg/layout.h"
#include "weir/lake/iceberg/retention.h"
#include "weir/lake/storage/location.h"

namespace weir::lake::iceberg {

// Removes the files, by any writer, that only the expired snapshots use. It reads the manifests in which they
// differ from the kept ones, and not those that they share.
Status RemoveExpiredFiles(Storage& storage, const Layout& layout, const Location& folder, const Expiry& expiry,
                          std::optional<int64_t> current);

// Lists the folder, and removes the owner's files from up to `last_sequence` that `snapshots` do not use, unless they
// are of a gap that is in use.
Status RemoveUnusedFiles(Storage& storage, const Layout& layout, const Location& folder, const Owner& owner,
                         std::span<const Snapshot> snapshots, int64_t last_sequence, WallTime now);

}  // namespace weir::lake::iceberg
