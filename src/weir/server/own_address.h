// server/own_address.h: where a process can dial its own node, and what it shows there and at the others to be taken
// for a node.
#pragma once

#include "weir/rpc/address.h"
#include "weir/rpc/channel_security.h"

namespace weir {

struct OwnAddress {
  Address address;
  ChannelSecurity security;
};

}  // namespace weir
