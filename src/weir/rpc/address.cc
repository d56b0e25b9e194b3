#include "weir/rpc/address.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

namespace weir {

Result<Address> Address::Parse(std::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  const size_t colon = text.rfind(':');
  std::string_view host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  uint32_t port = 0;
  if (colon == std::string_view::npos || host.empty() || !absl::SimpleAtoi(text.substr(colon + 1), &port) ||
      port > UINT16_MAX) {
    return Error(ErrorCode::kInvalidConfig, "'{}' is not an address such as 127.0.0.1:9123", text);
  }
  return Address{std::string(host), static_cast<uint16_t>(port)};
}

std::string format_as(const Address& address) {
  if (address.host.find(':') != std::string::npos) return fmt::format("[{}]:{}", address.host, address.port);
  return fmt::format("{}:{}", address.host, address.port);
}

bool IsLoopback(std::string_view host) {
  const bool is_numeric = host.find_first_not_of("0123456789.") == std::string_view::npos;
  return host == "localhost" || host == "::1" || (is_numeric && host.starts_with("127."));
}

}  // namespace weir
