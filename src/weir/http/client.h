// http/client.h: HTTP and HTTPS requests, over connections that are kept. Calls block, and are thread-safe.
#pragma once

#include <memory>

#include "weir/http/message.h"

namespace weir {

class HttpClient {
 public:
  struct Call {
    std::string method;
    std::string url;  // Escaped.
    Properties headers;
    std::string body;
  };

  // A call fails if the server is silent for `patience`. Certificates are checked against OpenSSL's authorities, which
  // SSL_CERT_FILE and SSL_CERT_DIR can name.
  static std::unique_ptr<HttpClient> Make(Milliseconds patience);
  virtual ~HttpClient() = default;

  // Any status is a success, and a redirection is not followed. After kNetwork the server may have acted or not.
  virtual Result<HttpResponse> Send(const Call& call) = 0;
};

}  // namespace weir
