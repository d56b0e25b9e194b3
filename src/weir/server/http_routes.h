// server/http_routes.h: what a node serves on its HTTP port.
#pragma once

#include "weir/http/server.h"

namespace weir {

class LakeService;

HttpServer::Routes MakeHttpRoutes(const LakeService& lake);

}  // namespace weir
