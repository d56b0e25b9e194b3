#include <dlfcn.h>

#include <cstring>
#include <vector>

#include "weir/auth/plugin_api.h"
#include "weir/auth/protocol.h"
#include "weir/rpc/channel_security.h"
#include "weir/schema/acl.h"

namespace weir {
namespace {

// A plug-in may have filled the whole array.
std::string_view TextOf(std::span<const char> array) { return {array.data(), strnlen(array.data(), array.size())}; }

std::string ReasonIn(const WeirAuthReply& reply) {
  return TextOf(reply.text).empty() ? "the plug-in gave no reason" : ForLog(TextOf(reply.text));
}

class Plugin final : public SignInProtocol {
 public:
  Plugin(const WeirAuthPlugin& calls, void* state) : calls_(calls), state_(state, calls.close) {}

  Result<Verdict> Judge(const SignInStep& step) const override {
    if (step.mechanism != kPlainMechanism) return Ask(step, nullptr);
    WEIR_ASSIGN_OR_RETURN(const PlainToken token, PlainToken::Parse(step.token));
    return Ask({step.listener, step.host, kPlainMechanism}, &token);
  }

  Result<Principal> Check(std::string_view name, std::string_view password, std::string_view host) const override {
    const std::string token = fmt::format("{0}{1}{0}{2}", '\0', name, password);
    WEIR_ASSIGN_OR_RETURN(const Verdict verdict, Judge({.host = host, .mechanism = kPlainMechanism, .token = token}));
    return std::get<Principal>(verdict);
  }

 private:
  Result<Verdict> Ask(const SignInStep& step, const PlainToken* plain) const {
    // As a C string it would pass for another.
    if (step.mechanism.find('\0') != std::string_view::npos)
      return Error(ErrorCode::kAuthenticate, "no such mechanism");
    const std::string listener(step.listener);
    const std::string host(step.host);
    const std::string mechanism(step.mechanism);
    const std::string user(plain != nullptr ? plain->user : "");
    const std::string password(plain != nullptr ? plain->password : "");
    const std::string token(step.token);
    const std::string challenge(step.challenge);
    const WeirAuthStep given{.listener = listener.c_str(),
                             .host = host.c_str(),
                             .mechanism = mechanism.c_str(),
                             .user = plain != nullptr ? user.c_str() : nullptr,
                             .password = plain != nullptr ? password.c_str() : nullptr,
                             .token = token.c_str(),
                             .token_size = token.size(),
                             .challenge = challenge.c_str(),
                             .challenge_size = challenge.size()};
    WeirAuthReply reply{};
    const int verdict = calls_.judge(state_.get(), &given, &reply);

    if (verdict == WEIR_AUTH_REFUSE) return Error(ErrorCode::kAuthenticate, "{}", ReasonIn(reply));
    if (verdict == WEIR_AUTH_UNAVAILABLE) return Error(ErrorCode::kRetriableAuthenticate, "{}", ReasonIn(reply));
    if (verdict == WEIR_AUTH_ACCEPT && !TextOf(reply.text).empty()) {
      Principal principal{.name = std::string(TextOf(reply.text))};
      if (!TextOf(reply.principal_type).empty()) principal.type = TextOf(reply.principal_type);
      return principal;
    }
    const bool has_challenge = reply.challenge_size > 0 && reply.challenge_size <= sizeof reply.text;
    if (verdict == WEIR_AUTH_CHALLENGE && has_challenge && plain == nullptr) {
      return Challenge{std::string(reply.text, reply.challenge_size)};
    }
    return Error(ErrorCode::kAuthenticate, "the plug-in's answer, with the verdict {}, is not valid", verdict);
  }

  const WeirAuthPlugin& calls_;
  const std::unique_ptr<void, void (*)(void*)> state_;
};

}  // namespace

Result<std::unique_ptr<SignInProtocol>> LoadPlugin(const std::string& library, const Properties& settings) {
  // It is never unloaded, since it may have left threads or handlers behind.
  void* loaded = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps one for each thread.
  if (loaded == nullptr) return Error(ErrorCode::kInvalidConfig, "{}", dlerror());
  const auto* calls = static_cast<const WeirAuthPlugin*>(dlsym(loaded, "weir_auth_plugin"));
  if (calls == nullptr) return Error(ErrorCode::kInvalidConfig, "{} does not define weir_auth_plugin", library);
  if (calls->version != WEIR_AUTH_VERSION) {
    return Error(ErrorCode::kInvalidConfig, "{} is for version {} of the interface, and this release has version {}",
                 library, calls->version, WEIR_AUTH_VERSION);
  }
  if (calls->open == nullptr || calls->judge == nullptr || calls->close == nullptr) {
    return Error(ErrorCode::kInvalidConfig, "{} lacks one of open, judge and close", library);
  }

  std::vector<WeirAuthSetting> given;
  given.reserve(settings.size());
  for (const auto& [name, value] : settings) given.push_back({name.c_str(), value.c_str()});
  WeirAuthReply reply{};
  void* state = calls->open(given.data(), given.size(), &reply);
  if (state == nullptr) return Error(ErrorCode::kInvalidConfig, "{}", ReasonIn(reply));
  return std::make_unique<Plugin>(*calls, state);
}

}  // namespace weir
