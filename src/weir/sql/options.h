// sql/options.h: what the queries of one node may take between them.
#pragma once

#include <cstddef>
#include <optional>

#include "weir/base/clock.h"

namespace weir::sql {

struct Options {
  std::optional<size_t> memory_bytes;    // By default a share of the server's limit.
  size_t spill_bytes = size_t{4} << 30;  // On disk, for joins, sorts and groups that outgrow the memory.
  size_t threads = 0;                    // 0 is one for each core.
  size_t most_statements = 16;           // That run, or have rows left to be read.
  Milliseconds timeout = std::chrono::minutes(5);
};

}  // namespace weir::sql
