#include "weir/auth/tokens.h"

#include <absl/strings/escaping.h>
#include <openssl/evp.h>
#include <openssl/rand.h>

#include "weir/meta/record_codec.h"

namespace weir {
namespace {

// A token is the nonce, the tag and the text of AES-256-GCM.
constexpr int kNonceBytes = 12;
constexpr int kTagBytes = 16;
constexpr size_t kHeadBytes = kNonceBytes + kTagBytes;
constexpr size_t kLongestTokenBytes = 64 * kKiB;

unsigned char* BytesOf(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

// In place. Encrypting sets the tag, and decrypting fails unless it matches.
bool Crypt(bool encrypts, const unsigned char* key, std::string& token) {
  const std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX*)> owner(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free);
  EVP_CIPHER_CTX* const cipher = owner.get();
  unsigned char* const tag = BytesOf(token) + kNonceBytes;
  unsigned char* const text = tag + kTagBytes;
  int size = static_cast<int>(token.size() - kHeadBytes);
  return cipher != nullptr &&
         EVP_CipherInit_ex(cipher, EVP_aes_256_gcm(), nullptr, key, BytesOf(token), encrypts ? 1 : 0) == 1 &&
         EVP_CipherUpdate(cipher, text, &size, text, size) == 1 &&
         (encrypts || EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_SET_TAG, kTagBytes, tag) == 1) &&
         EVP_CipherFinal_ex(cipher, text + size, &size) == 1 &&
         (!encrypts || EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_GET_TAG, kTagBytes, tag) == 1);
}

}  // namespace

Tokens::Tokens(const Clock& clock) : clock_(clock) { WEIR_CHECK(RAND_bytes(key_.data(), key_.size()) == 1); }

Result<std::string> Tokens::Seal(const Login& login) const {
  constexpr size_t kPaddedBytes = 64;  // So that a token does not tell its password's length.
  const std::string padding(kPaddedBytes - login.password.size() % kPaddedBytes, '\0');
  std::string token(kHeadBytes, '\0');
  token += RecordWriter().Time(clock_.Now() + kLifetime).Text(login.name).Text(login.password).Text(padding).Finish();
  if (RAND_bytes(BytesOf(token), kNonceBytes) != 1 || !Crypt(/*encrypts=*/true, key_.data(), token)) {
    return Error(ErrorCode::kRetriableAuthenticate, "OpenSSL cannot make a token");
  }
  return absl::WebSafeBase64Escape(token);
}

Result<Login> Tokens::Open(std::string_view token) const {
  std::string bytes;
  if (token.size() > kLongestTokenBytes || !absl::WebSafeBase64Unescape(token, &bytes) || bytes.size() <= kHeadBytes ||
      !Crypt(/*encrypts=*/false, key_.data(), bytes)) {
    return Error(ErrorCode::kAuthenticate, "the token is not one that this node has given since it started");
  }
  RecordReader in(std::string_view(bytes).substr(kHeadBytes));
  if (in.Time() <= clock_.Now()) return Error(ErrorCode::kAuthenticate, "the token has expired");
  return Login{std::string(in.Text()), std::string(in.Text())};
}

}  // namespace weir
