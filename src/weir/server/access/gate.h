// server/access/gate.h: stands before every handler of the Fluss port, and lets a call through only by its rule.
#pragma once

#include "weir/rpc/router.h"

namespace weir {

class Authorizer;
class Clock;
class Coordinator;
class Executor;
class MetaStore;

// They outlive the router.
struct GateParts {
  const Authorizer& authorizer;
  const Coordinator& coordinator;
  MetaStore& store;
  const Clock& clock;
  Executor& pool;  // For the rules that must read the store.
};

// The same calls, and PEER_ACT_AS. One that has no rule in rules.cc is refused to everyone. With authorisation off,
// only the calls between nodes are guarded, and the other handlers come back as they were given.
Router Guard(Router router, const GateParts& parts);

}  // namespace weir
