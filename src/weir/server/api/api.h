// server/api/api.h: the JSON API, which console/openapi.json describes. It does its work as a client of its own
// cluster, in the name of each request's caller.
#pragma once

#include "weir/base/ids.h"
#include "weir/http/server.h"

namespace weir {

class Heads;
class Monitor;

namespace sql {
class Engine;
}

namespace api {

// What they refer to outlives the handler.
struct Parts {
  sql::Engine& engine;
  const Heads& archive_heads;
  const Monitor& monitor;
  NodeId self;
  std::vector<std::string> host_names;  // As CheckNotFromOtherSite() takes them.
};

HttpServer::Handler MakeHandler(Parts parts);

}  // namespace api
}  // namespace weir
