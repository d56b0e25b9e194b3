// lake/iceberg/rest/session.h: calls to another's REST catalog, with its configuration and its token taken care of.
#pragma once

#include <mutex>
#include <optional>

#include "weir/http/client.h"
#include "weir/lake/files/avro.h"

namespace weir::lake::iceberg {

// Calls block, and are thread-safe. Failures are kStorage, and show no secret.
class RestSession {
 public:
  // `settings` have the names of Iceberg's own client. It does no I/O.
  RestSession(Properties settings, const Clock& clock);

  // `path` is escaped, and lies below the catalog's prefix. Any status is a success. A request is sent again only if it
  // was refused for its token.
  Result<HttpResponse> Get(std::string_view path) { return Send("GET", path, ""); }
  Result<HttpResponse> Post(std::string_view path, const Json& body);

 private:
  struct Token {
    std::string text;
    std::optional<MonotonicTime> renew_at;
  };

  Result<HttpResponse> Send(const std::string& method, std::string_view path, const std::string& body);
  Result<HttpResponse> SendAuthorized(HttpClient::Call call);
  Result<HttpResponse> SendPlainly(HttpClient::Call call);
  Result<std::string> Root();
  // Empty if the catalog needs none.
  Result<std::string> TokenOtherThan(std::string_view refused);
  Result<Token> FetchToken();

  const Properties settings_;
  const Clock& clock_;
  const std::unique_ptr<HttpClient> http_;
  std::mutex mutex_;  // Guards the rest. It is not held over a call, so that callers do not wait in line for a timeout.
  std::string root_;
  Token token_;
};

// What a catalog or a token server said in refusing, with its status.
std::string ReasonOf(const HttpResponse& response);

}  // namespace weir::lake::iceberg
