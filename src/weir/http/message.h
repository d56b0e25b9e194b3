// http/message.h: HTTP's requests and responses, each held whole.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "weir/base/caller.h"
#include "weir/base/settings.h"

namespace weir {

// As a server's handler sees it. The body of the answer to a HEAD is left off.
struct HttpRequest {
  std::string method;
  std::vector<std::string> path;  // Its parts below the handler's own, unescaped.
  Properties query;
  std::string body;
  Properties headers;  // By their names in lower case. The values of a repeated one are joined by commas.
  Caller caller;       // Anonymous, at the peer's address, until a wrapper of the handler signs it in.
  bool is_encrypted = false;
  // Whether the client has gone, or the server is stopping. Any thread may ask, while the handler runs.
  std::function<bool()> is_abandoned = [] { return false; };

  // Empty if there is none.
  std::string_view header(std::string_view lower_case_name) const {
    const auto found = headers.find(lower_case_name);
    return found == headers.end() ? std::string_view() : found->second;
  }
};

struct HttpResponse {
  int status = 200;
  std::string body;
  std::string content_type = "application/json";
  Properties headers;  // Any others that a server sends. A client leaves it empty.
};

// For one part of a path, or a value of a query or a form.
std::string EscapeForUrl(std::string_view text);

}  // namespace weir
