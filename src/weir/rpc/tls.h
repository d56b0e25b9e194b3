// rpc/tls.h: TLS 1.2 and 1.3, by OpenSSL.
#pragma once

#include <memory>
#include <string>

#include "weir/base/result.h"
#include "weir/base/tls_settings.h"

namespace weir {

class Socket;

// The certificates of one end, read once, for any number of connections. Thread-safe.
// Whoever shows this end's own certificate is trusted, so a node can always reach itself.
class TlsContext {
 public:
  // kInvalidConfig names the file that cannot be used.
  static Result<std::shared_ptr<const TlsContext>> ForServer(const TlsSettings& settings);
  static Result<std::shared_ptr<const TlsContext>> ForClient(const TlsSettings& settings);
  virtual ~TlsContext() = default;

  // The socket starts with its Handshake(). A client's `host` is the one that it dialled.
  virtual std::unique_ptr<Socket> Wrap(std::unique_ptr<Socket> plain, const std::string& host) const = 0;
};

}  // namespace weir
