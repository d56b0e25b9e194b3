// server/flight/flight_server.h: the Arrow Flight SQL front end.
#pragma once

#include <memory>

#include "weir/base/result.h"
#include "weir/rpc/address.h"

namespace weir {

namespace sql {
class Engine;
}

class FlightServer {
 public:
  // It is serving when this returns. The engine outlives it.
  static Result<std::unique_ptr<FlightServer>> Start(const Address& address, sql::Engine& engine);
  // Closes the engine, and waits for the calls in flight.
  virtual ~FlightServer() = default;

  virtual uint16_t port() const = 0;
};

}  // namespace weir
