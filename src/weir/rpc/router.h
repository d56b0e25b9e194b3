// rpc/router.h: which handler answers which call.
#pragma once

#include <functional>
#include <map>

#include "weir/base/caller.h"
#include "weir/base/payload.h"
#include "weir/base/task.h"
#include "weir/rpc/api_key.h"

namespace weir {

class Loop;

struct Request {
  int16_t version = 0;
  SharedBytes body;
  Loop& loop;  // The connection's.
  bool from_loopback = false;
  const Caller& caller = kAnonymousCaller;
};

// Starts on the request's loop, in the order in which its connection's requests came, and may end on any thread.
// The request outlives the task. An error fails the whole call.
using Handler = std::function<Task<Result<Payload>>(const Request& request)>;

// Filled before the server starts. API_VERSIONS is answered from its keys.
using Router = std::map<ApiKey, Handler>;

}  // namespace weir
