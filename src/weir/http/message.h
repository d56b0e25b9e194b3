// http/message.h: HTTP's requests and responses, each held whole.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "weir/base/settings.h"

namespace weir {

// As a server's handler sees it. The body of the answer to a HEAD is left off.
struct HttpRequest {
  std::string method;
  std::vector<std::string> path;  // Its parts below the handler's own, unescaped.
  Properties query;
  std::string body;
};

struct HttpResponse {
  int status = 200;
  std::string body;
  std::string content_type = "application/json";
};

// For one part of a path, or a value of a query or a form.
std::string EscapeForUrl(std::string_view text);

}  // namespace weir
