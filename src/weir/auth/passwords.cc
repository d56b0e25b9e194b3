#include "weir/auth/passwords.h"

#include <algorithm>
#include <optional>
#include <vector>

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "weir/auth/crypto.h"

namespace weir {
namespace {

constexpr std::string_view kScheme = "pbkdf2-sha256.";
constexpr size_t kSaltBytes = 16;

struct Hash {
  int iterations = 0;
  std::string salt;
  std::string digest;
};

std::optional<Hash> ParseHash(std::string_view stored) {
  const std::vector<std::string_view> parts = absl::StrSplit(stored, '.');
  Hash hash;
  const bool parsed = parts.size() == 4 && absl::SimpleAtoi(parts[1], &hash.iterations) &&
                      absl::HexStringToBytes(parts[2], &hash.salt) && absl::HexStringToBytes(parts[3], &hash.digest);
  if (!parsed || hash.salt.empty() || hash.digest.size() != crypto::kDigestBytes) return std::nullopt;
  if (hash.iterations < kFewestHashIterations || hash.iterations > kMostHashIterations) return std::nullopt;
  return hash;
}

// Words, quoted strings, `=` and `;`.
class JaasText {
 public:
  explicit JaasText(std::string_view text) : rest_(absl::StripAsciiWhitespace(text)) {}

  bool AtEnd() const { return rest_.empty(); }

  bool Take(std::string_view sign) {
    const bool found = absl::ConsumePrefix(&rest_, sign);
    rest_ = absl::StripLeadingAsciiWhitespace(rest_);
    return found;
  }

  std::optional<std::string> Word() {
    if (rest_.starts_with('"') || rest_.starts_with('\'')) return Quoted();
    const std::string_view word = rest_.substr(0, rest_.find_first_of(" \t\r\n=;\"'"));
    Take(word);
    return word.empty() ? std::nullopt : std::optional<std::string>(word);
  }

 private:
  std::optional<std::string> Quoted() {
    std::string text;
    for (size_t i = 1; i < rest_.size(); ++i) {
      if (rest_[i] == rest_.front()) {
        Take(rest_.substr(0, i + 1));
        return text;
      }
      if (rest_[i] == '\\' && i + 1 < rest_.size()) ++i;
      text += rest_[i];
    }
    return std::nullopt;
  }

  std::string_view rest_;
};

}  // namespace

std::string HashPassword(std::string_view password, int iterations) {
  const std::string salt = crypto::RandomBytes(kSaltBytes);
  return fmt::format("{}{}.{}.{}", kScheme, iterations, absl::BytesToHexString(salt),
                     absl::BytesToHexString(crypto::Pbkdf2(password, salt, iterations)));
}

bool IsHashed(std::string_view stored) { return stored.starts_with(kScheme); }

bool PasswordMatches(std::string_view stored, std::string_view password) {
  if (!IsHashed(stored)) return crypto::SameSecret(stored, password);
  const std::optional<Hash> hash = ParseHash(stored);
  return hash && crypto::SameSecret(hash->digest, crypto::Pbkdf2(password, hash->salt, hash->iterations));
}

Status AddUser(PasswordList& list, std::string_view name, std::string_view stored) {
  const auto is_plain = [](char letter) {
    return !absl::ascii_iscntrl(letter) && std::string_view(" ,:;*").find(letter) == std::string_view::npos;
  };
  const auto fault = [&list](std::string_view what) {
    return Error(ErrorCode::kInvalidConfig, "user number {} {}", list.size() + 1, what);
  };
  if (name.empty() || !std::ranges::all_of(name, is_plain)) return fault("needs a name with no space and none of ,:;*");
  if (stored.empty()) return fault("has an empty password");
  if (IsHashed(stored) && !ParseHash(stored))
    return fault("has a malformed hash; `weir admin hash-password` makes one");
  if (!list.emplace(name, stored).second) return fault("has the name of an earlier one");
  return {};
}

Result<PasswordList> ParseCredentials(std::string_view text) {
  PasswordList list;
  for (const std::string_view entry : absl::StrSplit(text, ',', absl::SkipWhitespace())) {
    const size_t colon = entry.find(':');
    if (colon == std::string_view::npos) {
      return Error(ErrorCode::kInvalidConfig, "user number {} is not written as name:password", list.size() + 1);
    }
    WEIR_RETURN_IF_ERROR(AddUser(list, absl::StripAsciiWhitespace(entry.substr(0, colon)),
                                 absl::StripAsciiWhitespace(entry.substr(colon + 1))));
  }
  return list;
}

std::string FormatCredentials(const PasswordList& list) { return absl::StrJoin(list, ",", absl::PairFormatter(":")); }

Result<PasswordList> ParseJaas(std::string_view text) {
  const auto expected = [](std::string_view what) { return Error(ErrorCode::kInvalidConfig, "expected {}", what); };
  JaasText in(text);
  if (!in.Word().value_or("").ends_with("PlainLoginModule")) return expected("a PlainLoginModule first");
  constexpr std::string_view kFlags[] = {"required", "requisite", "sufficient", "optional"};
  if (!ParseChoice(in.Word().value_or(""), kFlags).ok()) return expected("`required` after the login module");
  PasswordList list;
  while (!in.AtEnd() && !in.Take(";")) {
    const std::optional<std::string> option = in.Word();
    const std::optional<std::string> value = in.Take("=") ? in.Word() : std::nullopt;
    if (!option || !value) return expected("options such as user_alice=\"secret\"");
    std::string_view name = *option;
    if (absl::ConsumePrefix(&name, "user_")) WEIR_RETURN_IF_ERROR(AddUser(list, name, *value));
  }
  if (!in.AtEnd()) return expected("one login module, and nothing after its semicolon");
  return list;
}

}  // namespace weir
