// rpc/address.h: where a server listens.
#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

#include "weir/base/result.h"

namespace weir {

struct Address {
  std::string host;
  uint16_t port = 0;

  // "host:port", or "[::1]:port".
  static Result<Address> Parse(std::string_view text);
  friend auto operator<=>(const Address&, const Address&) = default;
};

std::string format_as(const Address& address);

// Whether the host, an IP address or a name, is sure to be this machine's loopback.
bool IsLoopback(std::string_view host);

}  // namespace weir
