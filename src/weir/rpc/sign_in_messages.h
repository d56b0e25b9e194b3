// rpc/sign_in_messages.h: the AUTHENTICATE call, in the manner of data_messages.h.
#pragma once

#include <optional>
#include <string>

#include "weir/rpc/wire_codec.h"

namespace weir::wire {

struct AuthenticateRequest {
  std::string mechanism;
  std::string token;

  void Fields(auto& f) { f(1, mechanism), f(2, token); }
};

// Apache Fluss ends the exchange with an empty challenge, which the Rust client answers. With none, every client is
// done.
struct AuthenticateResponse {
  std::optional<std::string> challenge;

  void Fields(auto& f) { f(1, challenge); }
};

}  // namespace weir::wire
