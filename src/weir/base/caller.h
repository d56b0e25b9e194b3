// base/caller.h: who is asking.
#pragma once

#include <compare>
#include <string>

namespace weir {

// As made, it is whoever has not signed in.
struct Principal {
  std::string type = "User";
  std::string name = "ANONYMOUS";

  friend auto operator<=>(const Principal&, const Principal&) = default;
};

inline std::string format_as(const Principal& principal) { return principal.type + ":" + principal.name; }

struct Caller {
  Principal principal;
  std::string host;       // Its IP address. An IPv4 one is in its own form, even on an IPv6 socket.
  bool internal = false;  // A node of this cluster, or anyone on a listener that is kept for nodes.

  friend auto operator<=>(const Caller&, const Caller&) = default;
};

inline const Caller kAnonymousCaller;

}  // namespace weir
