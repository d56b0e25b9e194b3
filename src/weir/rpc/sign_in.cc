#include "weir/rpc/sign_in.h"

#include <absl/strings/ascii.h>

#include "weir/base/executor.h"
#include "weir/rpc/channel_security.h"
#include "weir/rpc/sign_in_messages.h"

namespace weir {

SignIn::SignIn(Loop& loop, const Entrance& entrance, std::string host)
    : loop_(loop), entrance_(entrance), caller_{.host = std::move(host), .internal = entrance.trusts_anyone} {}

Status SignIn::TakeCertificate(std::optional<std::string> name) {
  if (!name || entrance_.users != nullptr) return {};
  if (name->empty()) return Error(ErrorCode::kAuthenticate, "the client's certificate has no common name");
  caller_.principal.name = *std::move(name);
  caller_.internal = false;
  return {};
}

Task<Result<Payload>> SignIn::Answer(SharedBytes request, Status refusal_of_users) {
  if (signed_in_ || settled_) {
    co_return Error(ErrorCode::kAuthenticate, "a connection signs in once, and before its first call");
  }
  WEIR_CO_ASSIGN_OR_RETURN(auto step, wire::Decode<wire::AuthenticateRequest>(request));
  absl::AsciiStrToUpper(&step.mechanism);
  const bool as_node = step.mechanism == kNodeMechanism;
  if (!as_node) WEIR_CO_RETURN_IF_ERROR(refusal_of_users);
  // Or a challenge that one mechanism let the client choose could be passed off as another's.
  if (std::exchange(mechanism_, step.mechanism) != step.mechanism) challenge_.clear();

  Result<Authenticator::Verdict> verdict = co_await Judge(step);
  challenge_.clear();
  WEIR_CO_RETURN_IF_ERROR(verdict);
  wire::AuthenticateResponse response;
  if (auto* challenge = std::get_if<Challenge>(&*verdict)) {
    response.challenge = challenge_ = std::move(challenge->bytes);
  } else {
    caller_.principal = std::get<Principal>(*std::move(verdict));
    caller_.internal = as_node;
    signed_in_ = true;
  }
  co_return wire::Encode(std::move(response));
}

Task<Result<Authenticator::Verdict>> SignIn::Judge(const wire::AuthenticateRequest& request) {
  const SignInStep step{entrance_.name, caller_.host, request.mechanism, challenge_, request.token};
  if (step.mechanism == kNodeMechanism) {
    if (entrance_.nodes != nullptr) co_return entrance_.nodes->Judge(step);
    co_return Error(ErrorCode::kAuthenticate, "the listener {} is not the one for nodes", entrance_.name);
  }
  if (entrance_.users == nullptr) {
    co_return Error(ErrorCode::kAuthenticate, "the listener {} takes no sign-in: connect without one", entrance_.name);
  }
  co_return co_await Offload(*entrance_.pool, loop_, [&]() -> Result<Authenticator::Verdict> {
    if (abandoned_) return Error(ErrorCode::kRetriableAuthenticate, "the server is too busy to check a sign-in");
    return entrance_.users->Judge(step);
  });
}

}  // namespace weir
