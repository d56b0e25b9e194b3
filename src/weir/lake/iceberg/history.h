// lake/iceberg/history.h: reads a log table back from the lake.
#pragma once

#include "weir/lake/format.h"
#include "weir/lake/iceberg/layout.h"

namespace weir::lake::iceberg {

// The files may be another engine's, with their rows in any order. It holds about `buffer_bytes` of such rows.
Result<std::unique_ptr<HistoryReader>> ReadHistory(Storage& storage, Layout layout, const std::string& manifest_list,
                                                   size_t buffer_bytes);

}  // namespace weir::lake::iceberg
