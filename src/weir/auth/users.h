// auth/users.h: those who may sign in with a name and a password.
#pragma once

#include <string_view>

#include "weir/base/caller.h"
#include "weir/base/result.h"

namespace weir {

// Thread-safe.
class Users {
 public:
  virtual ~Users() = default;

  // It may block, so it is not for an event loop. `host` is the caller's IP address. kAuthenticate does not say which
  // of the two was wrong; kRetriableAuthenticate means that it cannot be told now. The caller logs a refusal.
  virtual Result<Principal> Check(std::string_view name, std::string_view password, std::string_view host) const = 0;
};

}  // namespace weir
