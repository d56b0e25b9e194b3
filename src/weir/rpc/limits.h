// rpc/limits.h: what one listener lets its clients take. docs/security.md describes each.
#pragma once

#include "weir/base/bytes.h"
#include "weir/base/clock.h"

namespace weir {

struct RpcLimits {
  size_t largest_request_bytes = 100 * kMiB;
  size_t largest_sign_in_bytes = 64 * kKiB;  // For every frame until its sender has signed in.
  size_t in_flight_bytes = 128 * kMiB;       // Over all connections.

  size_t connections = 10'000;
  size_t connections_of_host = SIZE_MAX;

  Milliseconds sign_in_time = std::chrono::seconds(10);  // With the TLS handshake.
  Milliseconds idle_time = std::chrono::minutes(10);
  Milliseconds request_time = std::chrono::minutes(1);   // From the first byte of a frame to its last.
  Milliseconds response_time = std::chrono::minutes(1);  // For the client to take what is waiting for it.
};

}  // namespace weir
