// rpc/entrance.h: what a listener asks of those who connect to it.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <variant>

#include "weir/base/caller.h"
#include "weir/base/result.h"

namespace weir {

class Executor;
class TlsContext;

// One AUTHENTICATE call.
struct SignInStep {
  std::string_view listener;
  std::string_view host;
  std::string_view mechanism;  // In capitals.
  std::string_view challenge;  // The one that the token answers; empty in the first step.
  std::string_view token;
};

struct Challenge {
  std::string bytes;  // Never empty.
};

// Thread-safe.
class Authenticator {
 public:
  using Verdict = std::variant<Principal, Challenge>;

  virtual ~Authenticator() = default;
  // The client is told the error, and it is logged. After any but kRetriableAuthenticate the connection is closed.
  virtual Result<Verdict> Judge(const SignInStep& step) const = 0;
};

// What it points to outlives the server.
struct Entrance {
  std::string name;
  std::shared_ptr<const TlsContext> tls;
  // With none, nobody has to sign in. It runs in `pool`, so it may block.
  const Authenticator* users = nullptr;
  Executor* pool = nullptr;
  // Judges kNodeMechanism, on the loop. Whoever it accepts is internal.
  const Authenticator* nodes = nullptr;
  // Whether those who stay anonymous are internal too.
  bool trusts_anyone = false;
};

}  // namespace weir
