// server/server.h: one running node.
#pragma once

#include <functional>
#include <memory>

#include "weir/http/server.h"
#include "weir/server/config.h"
#include "weir/server/own_address.h"

namespace weir {

namespace sql {
class Engine;
}

class HeaderSignIn;

class Server {
 public:
  // It is serving when this returns. `files` and `clock` outlive it.
  // `on_failure` is called, on any thread, if the node has lost its place in its cluster for good and should be
  // stopped.
  static Result<std::unique_ptr<Server>> Start(
      ServerConfig config, FileSystem& files, const Clock& clock,
      std::function<void(const Error&)> on_failure = [](const Error&) {});
  // Answers the requests in flight, and saves what makes the next start quick.
  virtual ~Server() = default;

  // Where its main listener is, and each of the config's.
  virtual Address address() const = 0;
  virtual Address address(size_t listener) const = 0;
  virtual OwnAddress own_address() const = 0;
  // For an HttpServer that ends before this does.
  virtual HttpServer::Routes HttpRoutes() const = 0;
  // Likewise for a FlightServer.
  virtual sql::Engine& sql() const = 0;
  virtual const HeaderSignIn& sign_in() const = 0;
};

}  // namespace weir
