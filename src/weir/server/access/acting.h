// server/access/acting.h: how a node does a user's work, for SQL or over HTTP, with only that user's rights.
//
// It signs in as a node, and wraps each call in PEER_ACT_AS: the user, the call's key and version, and then its body.
// The node that gets it puts it through the gate as if the user had sent it.
#pragma once

#include <list>
#include <mutex>

#include "weir/client/connection.h"
#include "weir/rpc/router.h"

namespace weir {

// Answers PEER_ACT_AS from a copy of `guarded`.
Handler ActingHandler(Router guarded);

// A connection for each of the latest callers. Thread-safe.
class ActingConnections {
 public:
  // Those with which the node reaches its own cluster.
  ActingConnections(Address address, client::ConnectionOptions options)
      : address_(std::move(address)), options_(std::move(options)) {}

  Result<client::Connection> For(const Caller& caller);

 private:
  using Kept = std::list<std::pair<Caller, client::Connection>>;

  const Address address_;
  const client::ConnectionOptions options_;
  std::mutex mutex_;
  Kept kept_;  // The one last used is first.
};

}  // namespace weir
