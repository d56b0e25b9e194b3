// rpc/rpc_server.h: listens on one port, and deals its connections out to the event loops.
#pragma once

#include <memory>
#include <vector>

#include "weir/rpc/address.h"
#include "weir/rpc/entrance.h"
#include "weir/rpc/limits.h"
#include "weir/rpc/router.h"

namespace weir {

class EventLoop;

struct RpcStats {
  size_t open_connections = 0;
  uint64_t accepted_connections = 0;
  uint64_t refused_connections = 0;  // By a limit on their number.
  uint64_t failed_sign_ins = 0;
  size_t request_bytes = 0;  // Read and not yet answered.
};

// Its calls block, so they are not for an event loop. The loops outlive it.
class RpcServer {
 public:
  // Takes the port. Clients can connect from now on, and are answered after Start().
  static Result<std::unique_ptr<RpcServer>> Listen(const std::vector<EventLoop*>& loops, const Address& address,
                                                   RpcLimits limits);
  // Stops, and waits for the requests in flight. A client that does not take its responses is cut off.
  virtual ~RpcServer() = default;

  virtual uint16_t port() const = 0;
  // Never blocks.
  virtual RpcStats stats() const = 0;
  virtual void Start(Router router, Entrance entrance) = 0;
  // No connection is accepted and no request started once this returns.
  virtual void StopReading() = 0;
};

}  // namespace weir
