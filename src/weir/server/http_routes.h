// server/http_routes.h: what a node serves on its HTTP port.
#pragma once

#include "weir/http/server.h"

namespace weir {

class Authorizer;
class LakeService;

HttpServer::Routes MakeHttpRoutes(const LakeService& lake, const Authorizer& authorizer);

}  // namespace weir
