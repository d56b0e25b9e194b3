// server/access/http_guard.h: stands before every route of the HTTP port, and signs its callers in.
#pragma once

#include "weir/http/server.h"

namespace weir {

class Authorizer;
class HeaderSignIn;

// The same routes, whose requests then have their callers. One that has no rule is refused to everyone. `sign_in` and
// `authorizer` outlive them.
HttpServer::Routes Guard(HttpServer::Routes routes, const HeaderSignIn& sign_in, const Authorizer& authorizer);

}  // namespace weir
