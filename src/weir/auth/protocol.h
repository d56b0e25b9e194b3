// auth/protocol.h: a way of signing in, as `security.protocol.map` names it.
#pragma once

#include <functional>
#include <memory>

#include "weir/auth/passwords.h"
#include "weir/auth/users.h"
#include "weir/rpc/entrance.h"

namespace weir {

// It judges a listener's AUTHENTICATE calls, and the passwords that reach the other ports.
class SignInProtocol : public Authenticator, public Users {};

// SASL/PLAIN. `users` is asked at each sign-in, on any thread.
std::unique_ptr<SignInProtocol> MakeSaslPlain(std::function<PasswordList()> users);

// Loads a library that implements plugin_api.h. Fails with kInvalidConfig.
Result<std::unique_ptr<SignInProtocol>> LoadPlugin(const std::string& library, const Properties& settings);

// The token of RFC 4616, whose parts these point into. Neither is empty or holds a zero byte.
struct PlainToken {
  std::string_view user;
  std::string_view password;

  static Result<PlainToken> Parse(std::string_view token);
};

}  // namespace weir
