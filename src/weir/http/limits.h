// http/limits.h: what the clients of an HTTP listener may take of it.
#pragma once

#include <cstddef>

#include "weir/base/clock.h"

namespace weir {

struct HttpLimits {
  size_t most_connections = 64;                    // Further ones wait their turn.
  size_t largest_request_bytes = size_t{8} << 20;  // Of a body, once it is decompressed.
  Milliseconds idle_timeout = std::chrono::seconds(5);
  // For a request to arrive, from its first byte to its last; and again for its answer to be taken.
  Milliseconds transfer_timeout = std::chrono::seconds(30);
};

}  // namespace weir
