#include "weir/server/http_routes.h"

#include "weir/server/iceberg_route.h"

namespace weir {

HttpServer::Routes MakeHttpRoutes(const LakeService& lake, const Authorizer& authorizer) {
  return {{"iceberg", IcebergRoute(lake, authorizer)}};
}

}  // namespace weir
