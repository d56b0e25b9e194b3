// auth/crypto.h: the few things that signing in needs of OpenSSL. All are thread-safe.
#pragma once

#include <string>
#include <string_view>

namespace weir::crypto {

inline constexpr size_t kDigestBytes = 32;

std::string RandomBytes(size_t count);
// These two use SHA-256.
std::string Hmac(std::string_view key, std::string_view message);
std::string Pbkdf2(std::string_view password, std::string_view salt, int iterations);
// The time that it takes says nothing of where they differ.
bool SameSecret(std::string_view one, std::string_view other);

}  // namespace weir::crypto
