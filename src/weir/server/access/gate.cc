#include "weir/server/access/gate.h"

#include "weir/coordinator/coordinator.h"
#include "weir/server/access/acting.h"
#include "weir/server/access/rules.h"

namespace weir {
namespace {

Handler ForNobody(ApiKey key, const Authorizer& authorizer) {
  return [key, &authorizer](const Request& request) {
    const std::string why = fmt::format("called API {}, for which there is no rule", static_cast<int>(key));
    return access::Reply(authorizer.Deny(request.caller, why));
  };
}

// Not even a super user is a node.
Handler ForNodes(ApiKey key, Handler handler, const Authorizer& authorizer) {
  return [key, handler = std::move(handler), &authorizer](const Request& request) {
    if (request.caller.internal) return handler(request);
    const std::string why = fmt::format("called API {}, which is only for the cluster's nodes", static_cast<int>(key));
    return access::Reply(authorizer.Deny(request.caller, why));
  };
}

Handler ByRule(access::Rule rule, Handler handler, const GateParts& parts) {
  return [rule, handler = std::move(handler), parts](const Request& request) {
    if (!parts.authorizer.Restricts(request.caller)) return handler(request);
    return rule({parts, request, handler, parts.coordinator.catalog()});
  };
}

}  // namespace

Router Guard(Router router, const GateParts& parts) {
  for (auto& [key, handler] : router) {
    const access::Rule rule = access::RuleFor(key);
    if (access::IsBetweenNodes(key)) {
      handler = ForNodes(key, std::move(handler), parts.authorizer);
    } else if (rule == nullptr) {
      handler = ForNobody(key, parts.authorizer);
    } else if (parts.authorizer.is_enabled()) {
      handler = ByRule(rule, std::move(handler), parts);
    }
  }
  Handler act = ForNodes(ApiKey::kPeerActAs, ActingHandler(router), parts.authorizer);
  router[ApiKey::kPeerActAs] = std::move(act);
  return router;
}

}  // namespace weir
