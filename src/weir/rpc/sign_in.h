// rpc/sign_in.h: finds out who is at the other end of one of a server's connections.
#pragma once

#include <atomic>
#include <optional>

#include "weir/base/payload.h"
#include "weir/base/task.h"
#include "weir/rpc/entrance.h"

namespace weir {

class Loop;

namespace wire {
struct AuthenticateRequest;
}

// Used only on its loop.
class SignIn {
 public:
  SignIn(Loop& loop, const Entrance& entrance, std::string host);

  const Caller& caller() const { return caller_; }
  // Whether the caller may make calls.
  bool is_admitted() const { return signed_in_ || (entrance_.users == nullptr && challenge_.empty()); }
  bool is_node() const { return signed_in_ && caller_.internal; }

  // The name in the certificate that the client showed, if it showed one.
  Status TakeCertificate(std::optional<std::string> name);
  // The response to an AUTHENTICATE. `refusal_of_users`, unless it is ok, is the answer to all but a node.
  Task<Result<Payload>> Answer(SharedBytes request, Status refusal_of_users);
  // From now on the caller stays who it is, since requests refer to it.
  void Settle() { settled_ = true; }
  // Spares the pool a check whose answer nobody waits for.
  void Abandon() { abandoned_ = true; }

 private:
  Task<Result<Authenticator::Verdict>> Judge(const wire::AuthenticateRequest& request);

  Loop& loop_;
  const Entrance& entrance_;
  Caller caller_;
  std::string mechanism_;
  std::string challenge_;  // That is waiting for its answer.
  bool signed_in_ = false;
  bool settled_ = false;
  std::atomic<bool> abandoned_ = false;
};

}  // namespace weir
