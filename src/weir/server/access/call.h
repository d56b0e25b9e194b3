// server/access/call.h: a call at the gate, and what a rule can do with it.
#pragma once

#include "weir/auth/authorizer.h"
#include "weir/base/ids.h"
#include "weir/rpc/control_messages.h"
#include "weir/server/access/gate.h"

namespace weir {
class Catalog;
}

namespace weir::access {

using Answer = Task<Result<Payload>>;

// An answer that the handler has no part in.
Answer Reply(Result<Payload> reply);

// Its caller is one whom the authorizer restricts. What it refers to outlives the answer, and it does not: a rule that
// is a coroutine takes a copy.
struct Call {
  const GateParts& parts;
  const Request& request;
  const Handler& handler;
  std::shared_ptr<const Catalog> catalog;

  bool May(Operation operation, const Resource& resource) const;
  bool May(Operation operation, TableId table) const;
  Error Deny(std::string_view why) const;
  Status Check(Operation operation, const Resource& resource) const;
  // A table that this node does not know yet could be anyone's. Only a grant on the cluster covers it, and other
  // callers get kUnknownTableOrBucket, which they retry.
  Status Check(Operation operation, TableId table) const;
  // For what may outlast a table, such as a lease. A table that has been dropped needs no grant.
  Status CheckUnlessDropped(Operation operation, TableId table) const;

  template <typename In>
  Result<In> Decode() const {
    In in;
    WEIR_RETURN_IF_ERROR(wire::DecodeControlRequest(request.body.view, in));
    return in;
  }

  // The handler's answer.
  Answer Pass() const { return handler(request); }
  Answer PassIf(const Status& allowed) const { return allowed.ok() ? Pass() : Reply(allowed.error()); }
  // Its answer to another body. This must outlive the task.
  Answer PassInstead(Payload body) const;
};

// Starts on the request's loop, and passes on a call that carries rows without suspending, so that those keep their
// order.
using Rule = Answer (*)(const Call& call);

}  // namespace weir::access
