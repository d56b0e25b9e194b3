// server/flight/callers.h: who is calling Flight SQL.
//
// The drivers send a name and a password with a handshake, and from then on the token that the last answer carried.
#pragma once

#include <optional>

#include <arrow/flight/server.h>

#include "weir/base/caller.h"
#include "weir/base/result.h"
#include "weir/base/tls_settings.h"

namespace weir {
class HeaderSignIn;
}

namespace weir::flight {

// Has every call signed in before it is served, over TLS if that is given. `sign_in` outlives the server.
Status Secure(arrow::flight::FlightServerOptions& options, const HeaderSignIn& sign_in,
              const std::optional<TlsSettings>& tls);

// It lasts as long as the call.
const Caller& CallerOf(const arrow::flight::ServerCallContext& call);

}  // namespace weir::flight
