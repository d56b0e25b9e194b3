// http/other_sites.h: tells the requests that another site's page has made a browser send.
#pragma once

#include <span>

#include "weir/http/message.h"

namespace weir {

// With commas between: a host name, "*.example.com" for all below that, or "*" for any. Fails with kInvalidConfig.
Result<std::vector<std::string>> ParseHostNames(std::string_view text);

// Fails with kAuthorization for a request from a page of another origin, but for following a link. It also fails for
// one that a browser may have sent to a name that is not this server's: whoever owns a name can point it here after
// their page has loaded, and the browser then takes the two for one origin.
//
// Addresses, names with no dot, and those below localhost are always this server's.
Status CheckNotFromOtherSite(const HttpRequest& request, std::span<const std::string> names);

}  // namespace weir
