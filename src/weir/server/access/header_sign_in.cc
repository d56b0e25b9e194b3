#include "weir/server/access/header_sign_in.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include "weir/auth/users.h"
#include "weir/schema/acl.h"

namespace weir {
namespace {

std::pair<std::string, std::string> SplitAt(std::string_view text, char separator) {
  return absl::StrSplit(text, absl::MaxSplits(separator, 1));
}

}  // namespace

HeaderSignIn::HeaderSignIn(const Users* users, const Clock& clock) : users_(users), refusals_(clock) {
  if (users != nullptr) tokens_.emplace(clock);
}

// No error repeats any part of the header, which may be a password in the wrong place.
Result<Login> HeaderSignIn::LoginIn(std::string_view header) const {
  const auto [scheme, rest] = SplitAt(header, ' ');
  const std::string_view value = absl::StripAsciiWhitespace(rest);
  if (absl::EqualsIgnoreCase(scheme, "Bearer")) return tokens_->Open(value);
  std::string pair;
  if (!absl::EqualsIgnoreCase(scheme, "Basic") || !absl::Base64Unescape(value, &pair) ||
      !absl::StrContains(pair, ':')) {
    return Error(ErrorCode::kAuthenticate,
                 "the authorization header is neither Basic, with NAME:PASSWORD in base64, nor Bearer");
  }
  auto [name, password] = SplitAt(pair, ':');
  return Login{std::move(name), std::move(password)};
}

Result<SignedIn> HeaderSignIn::SignIn(std::string_view header, const std::string& host) const {
  if (users_ == nullptr) return SignedIn{{.host = host}};
  // Browsers first ask without one.
  if (header.empty()) return Error(ErrorCode::kAuthenticate, "sign in with a user's name and password");
  return SignIn(LoginIn(header), host);
}

Result<SignedIn> HeaderSignIn::SignIn(const Result<Login>& login, const std::string& host) const {
  if (users_ == nullptr) return SignedIn{{.host = host}};
  const Result<Principal> principal = login.ok() ? users_->Check(login->name, login->password, host) : login.error();
  if (principal.ok()) return SignedIn{{*principal, host}, *login};
  const std::string as = login.ok() ? fmt::format(" as '{}'", ForLog(login->name)) : "";
  refusals_.Add(fmt::format("{} cannot sign in{} over HTTP or Flight SQL: {}", host, as, principal.error().message()));
  return principal.error();
}

Result<std::string> HeaderSignIn::TokenFor(const SignedIn& signed_in) const {
  return signed_in.login ? tokens_->Seal(*signed_in.login) : std::string();
}

}  // namespace weir
