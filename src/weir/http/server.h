// http/server.h: an HTTP listener for operators and tools. It has one thread, and another for each open connection.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "weir/base/tls_settings.h"
#include "weir/http/limits.h"
#include "weir/http/message.h"

namespace weir {

class HttpServer {
 public:
  // Called on many threads at once. It may block.
  using Handler = std::function<HttpResponse(const HttpRequest&)>;
  // By the first part of the path.
  using Routes = std::map<std::string, Handler>;

  // Port 0 picks a free one. With `tls` it speaks only HTTPS. Fails with kNetwork, or kInvalidConfig for those files.
  static Result<std::unique_ptr<HttpServer>> Listen(const std::string& host, uint16_t port,
                                                    const std::optional<TlsSettings>& tls = {},
                                                    const HttpLimits& limits = {});
  // Closes every connection, and waits for the handlers that are running.
  virtual ~HttpServer() = default;

  virtual uint16_t port() const = 0;
  // Once. Until then connections wait.
  virtual void Start(Routes routes) = 0;
};

}  // namespace weir
