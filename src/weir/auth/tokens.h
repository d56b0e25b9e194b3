// auth/tokens.h: bearer tokens, for the clients that give their password once. Thread-safe.
//
// A token is a name, a password and a deadline, encrypted with a key that only this process has. So nothing is stored,
// and a token is no better than the password in it: it is checked again with each use.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "weir/base/clock.h"
#include "weir/base/result.h"

namespace weir {

struct Login {
  std::string name;
  std::string password;
};

class Tokens {
 public:
  static constexpr std::chrono::seconds kLifetime = std::chrono::hours(24);

  explicit Tokens(const Clock& clock);

  // Its letters are safe in a header and in a URL.
  Result<std::string> Seal(const Login& login) const;
  // Fails with kAuthenticate.
  Result<Login> Open(std::string_view token) const;

 private:
  const Clock& clock_;
  std::array<unsigned char, 32> key_{};
};

}  // namespace weir
