// auth/passwords.h: passwords as settings hold them: in the clear, or as `pbkdf2-sha256.ITERATIONS.SALT.DIGEST`, with
// the last two in hexadecimal. No error here quotes what it was given.
#pragma once

#include <string>
#include <string_view>

#include "weir/base/settings.h"

namespace weir {

inline constexpr int kDefaultHashIterations = 600'000;
inline constexpr int kFewestHashIterations = 1'000;
inline constexpr int kMostHashIterations = 10'000'000;

// With a new salt. It is slow by design, as is matching it.
std::string HashPassword(std::string_view password, int iterations = kDefaultHashIterations);
bool IsHashed(std::string_view stored);
bool PasswordMatches(std::string_view stored, std::string_view password);

// Stored passwords, by user.
using PasswordList = Properties;

// These fail with kInvalidConfig.
Status AddUser(PasswordList& list, std::string_view name, std::string_view stored);
// "alice:secret,bob:other", and back.
Result<PasswordList> ParseCredentials(std::string_view text);
std::string FormatCredentials(const PasswordList& list);
// `...PlainLoginModule required user_alice="secret" user_bob="other";`
Result<PasswordList> ParseJaas(std::string_view text);

}  // namespace weir
