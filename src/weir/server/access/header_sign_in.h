// server/access/header_sign_in.h: signing in by an `Authorization` header, as HTTP and Flight SQL do.
#pragma once

#include <optional>

#include "weir/auth/denial_log.h"
#include "weir/auth/tokens.h"
#include "weir/base/caller.h"

namespace weir {

class Users;

struct SignedIn {
  Caller caller;
  std::optional<Login> login;  // None if the server has no users.
};

// Thread-safe. Its calls may block.
class HeaderSignIn {
 public:
  // With no `users`, everyone is anonymous, whatever they send. Both outlive it.
  HeaderSignIn(const Users* users, const Clock& clock);

  // These fail with kAuthenticate or kRetriableAuthenticate, and log that unless there was no header.
  // `Basic` with a name and a password, or `Bearer` with a token.
  Result<SignedIn> SignIn(std::string_view header, const std::string& host) const;
  Result<SignedIn> SignIn(const Result<Login>& login, const std::string& host) const;

  // Empty if there are no users.
  Result<std::string> TokenFor(const SignedIn& signed_in) const;

 private:
  Result<Login> LoginIn(std::string_view header) const;

  const Users* const users_;
  std::optional<Tokens> tokens_;
  mutable DenialLog refusals_;
};

}  // namespace weir
