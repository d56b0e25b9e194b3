// server/iceberg_route.h: the Iceberg REST catalog of a node's cluster, with the tables that each caller may see.
#pragma once

#include "weir/http/server.h"

namespace weir {

class Authorizer;
class LakeService;

HttpServer::Handler IcebergRoute(const LakeService& lake, const Authorizer& authorizer);

}  // namespace weir
