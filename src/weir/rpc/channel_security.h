// rpc/channel_security.h: how a client protects its connections, and says who it is.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "weir/rpc/tls.h"

namespace weir {

inline constexpr std::string_view kPlainMechanism = "PLAIN";
inline constexpr std::string_view kNodeMechanism = "WEIR-NODE";

struct Credentials {
  std::string mechanism;  // With none, the client does not sign in.
  // The next token to send. The first challenge is empty, and the others are the server's. It must not block.
  std::function<Result<std::string>(std::string_view challenge)> respond;

  // SASL/PLAIN.
  static Credentials Password(std::string_view user, std::string_view password);
};

struct ChannelSecurity {
  std::shared_ptr<const TlsContext> tls;  // From TlsContext::ForClient(), or null for none.
  Credentials credentials;
};

}  // namespace weir
