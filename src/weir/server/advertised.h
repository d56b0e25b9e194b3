// server/advertised.h: tells a client of the nodes' addresses on the listener that it came by.
#pragma once

#include <string>

#include "weir/rpc/router.h"

namespace weir {

class Coordinator;

// Handlers give the addresses of the internal listener. This wraps those that give any, for the router of another. A
// live node that lacks the listener is left out of metadata.
void AdvertiseListener(Router& router, const Coordinator& coordinator, const std::string& listener);

}  // namespace weir
