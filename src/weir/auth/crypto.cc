#include "weir/auth/crypto.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>

#include "weir/base/check.h"

namespace weir::crypto {
namespace {

unsigned char* Raw(std::string& bytes) { return reinterpret_cast<unsigned char*>(bytes.data()); }
const unsigned char* Raw(std::string_view bytes) { return reinterpret_cast<const unsigned char*>(bytes.data()); }
int SizeOf(std::string_view bytes) { return static_cast<int>(bytes.size()); }

}  // namespace

std::string RandomBytes(size_t count) {
  std::string bytes(count, '\0');
  WEIR_CHECK(RAND_bytes(Raw(bytes), SizeOf(bytes)) == 1);
  return bytes;
}

std::string Hmac(std::string_view key, std::string_view message) {
  std::string digest(kDigestBytes, '\0');
  WEIR_CHECK(HMAC(EVP_sha256(), key.data(), SizeOf(key), Raw(message), message.size(), Raw(digest), nullptr) !=
             nullptr);
  return digest;
}

std::string Pbkdf2(std::string_view password, std::string_view salt, int iterations) {
  std::string digest(kDigestBytes, '\0');
  WEIR_CHECK(PKCS5_PBKDF2_HMAC(password.data(), SizeOf(password), Raw(salt), SizeOf(salt), iterations, EVP_sha256(),
                               SizeOf(digest), Raw(digest)) == 1);
  return digest;
}

bool SameSecret(std::string_view one, std::string_view other) {
  constexpr std::string_view kKey = "to the same length";
  return CRYPTO_memcmp(Hmac(kKey, one).data(), Hmac(kKey, other).data(), kDigestBytes) == 0;
}

}  // namespace weir::crypto
