// server/flight/flight_server.h: the Arrow Flight SQL front end.
#pragma once

#include <memory>
#include <optional>

#include "weir/base/result.h"
#include "weir/base/tls_settings.h"
#include "weir/rpc/address.h"

namespace weir {

namespace sql {
class Engine;
}

class HeaderSignIn;

class FlightServer {
 public:
  // It is serving when this returns. The engine and `sign_in` outlive it.
  static Result<std::unique_ptr<FlightServer>> Start(const Address& address, sql::Engine& engine,
                                                     const HeaderSignIn& sign_in,
                                                     const std::optional<TlsSettings>& tls = {});
  // Closes the engine, and waits for the calls in flight.
  virtual ~FlightServer() = default;

  virtual uint16_t port() const = 0;
};

}  // namespace weir
