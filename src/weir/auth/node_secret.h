// auth/node_secret.h: how nodes sign in to each other, and to themselves. Each proves that it has their shared secret
// by answering a fresh challenge, so the secret never crosses the network.
#pragma once

#include <string>

#include "weir/rpc/channel_security.h"
#include "weir/rpc/entrance.h"

namespace weir {

class MetaStore;

class NodeSecret final : public Authenticator {
 public:
  explicit NodeSecret(std::string secret) : secret_(std::move(secret)) {}
  // For a node that stands alone.
  static NodeSecret Random();
  // The one in the store, which the first node to ask puts there. It blocks.
  static Result<NodeSecret> SharedThrough(MetaStore& store);

  Credentials credentials() const;
  Result<Verdict> Judge(const SignInStep& step) const override;

 private:
  std::string secret_;
};

}  // namespace weir
