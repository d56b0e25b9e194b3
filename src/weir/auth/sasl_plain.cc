#include <algorithm>
#include <mutex>
#include <set>
#include <vector>

#include <absl/strings/str_split.h>

#include "weir/auth/crypto.h"
#include "weir/auth/protocol.h"
#include "weir/rpc/channel_security.h"
#include "weir/schema/acl.h"

namespace weir {
namespace {

class SaslPlain final : public SignInProtocol {
 public:
  explicit SaslPlain(std::function<PasswordList()> users) : users_(std::move(users)) {}

  Result<Verdict> Judge(const SignInStep& step) const override {
    if (step.mechanism != kPlainMechanism) {
      return Error(ErrorCode::kAuthenticate, "the listener {} takes the SASL mechanism PLAIN, and not '{}'",
                   step.listener, ForLog(step.mechanism));
    }
    WEIR_ASSIGN_OR_RETURN(const PlainToken token, PlainToken::Parse(step.token));
    WEIR_ASSIGN_OR_RETURN(Principal principal, Check(token.user, token.password, step.host));
    return principal;
  }

  Result<Principal> Check(std::string_view name, std::string_view password, std::string_view /*host*/) const override {
    const PasswordList users = users_();
    const auto user = users.find(name);
    if (user != users.end() && Matches(user->second, password)) return Principal{.name = user->first};
    // Every refusal costs one hash, or its speed would tell which names exist.
    if (user == users.end() || !IsHashed(user->second)) {
      const auto decoy = std::ranges::find_if(users, IsHashed, &PasswordList::value_type::second);
      if (decoy != users.end()) PasswordMatches(decoy->second, password);
    }
    return Error(ErrorCode::kAuthenticate, "wrong name or password for the user '{}'", ForLog(name));
  }

 private:
  // Only the first match of each stored password is slow.
  bool Matches(const std::string& stored, std::string_view password) const {
    const std::string mark = crypto::Hmac(mark_key_ + stored, password);
    std::unique_lock lock(mutex_);
    if (matched_.contains(mark)) return true;
    lock.unlock();
    // HMAC pads its key with zeros, so these would let one user add any number of marks.
    if (password.find('\0') != std::string_view::npos || !PasswordMatches(stored, password)) return false;
    lock.lock();
    matched_.insert(mark);
    return true;
  }

  const std::function<PasswordList()> users_;
  const std::string mark_key_ = crypto::RandomBytes(crypto::kDigestBytes);
  mutable std::mutex mutex_;
  mutable std::set<std::string> matched_;
};

}  // namespace

std::unique_ptr<SignInProtocol> MakeSaslPlain(std::function<PasswordList()> users) {
  return std::make_unique<SaslPlain>(std::move(users));
}

Result<PlainToken> PlainToken::Parse(std::string_view token) {
  const std::vector<std::string_view> parts = absl::StrSplit(token, absl::MaxSplits('\0', 3));
  if (parts.size() != 3) return Error(ErrorCode::kAuthenticate, "the PLAIN token is malformed");
  if (parts[1].empty() || parts[2].empty()) return Error(ErrorCode::kAuthenticate, "the name or the password is empty");
  if (!parts[0].empty() && parts[0] != parts[1]) {
    return Error(ErrorCode::kAuthenticate, "one user cannot sign in as another");
  }
  return PlainToken{parts[1], parts[2]};
}

}  // namespace weir
