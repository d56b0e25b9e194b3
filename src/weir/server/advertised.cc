#include "weir/server/advertised.h"

#include "proto/fluss.pb.h"
#include "weir/coordinator/coordinator.h"
#include "weir/rpc/control_messages.h"

namespace weir {
namespace {

struct Viewpoint {
  const Coordinator& coordinator;
  std::string listener;

  // False if the node is not known to have the listener.
  bool Readdress(const Catalog& catalog, pb::MetadataResponse::Node& node) const {
    const NodeId id(node.id());
    const Member* member = catalog.FindMember(id);
    const NodeInfo* info = member != nullptr ? &member->last_seen : nullptr;
    if (catalog.nodes().contains(id)) info = &catalog.nodes().at(id);
    if (id == coordinator.self()) info = &coordinator.options().self;
    if (info == nullptr || !info->other_listeners.contains(listener)) return false;
    node.set_host(info->other_listeners.at(listener).host);
    node.set_port(info->other_listeners.at(listener).port);
    return true;
  }

  void Readdress(const Catalog& catalog, pb::MetadataResponse& metadata) const {
    if (metadata.has_coordinator()) Readdress(catalog, *metadata.mutable_coordinator());
    auto& nodes = *metadata.mutable_tablet_servers();
    for (auto node = nodes.begin(); node != nodes.end();)
      node = Readdress(catalog, *node) ? node + 1 : nodes.erase(node);
  }

  void Readdress(const Catalog& catalog, pb::ListMembersResponse& listing) const {
    for (auto& member : *listing.mutable_members()) Readdress(catalog, *member.mutable_node());
  }
};

template <typename Response>
Task<Result<Payload>> Readdressed(Task<Result<Payload>> answer, const Viewpoint& viewpoint) {
  WEIR_CO_ASSIGN_OR_RETURN(Payload payload, co_await answer);
  WEIR_CO_ASSIGN_OR_RETURN(const SharedBytes bytes, std::move(payload).Flatten());
  Response response;
  WEIR_CO_RETURN_IF_ERROR(wire::DecodeProto(bytes.view, response));
  viewpoint.Readdress(*viewpoint.coordinator.catalog(), response);
  co_return wire::EncodeProto(response);
}

template <typename Response>
void Wrap(Handler& handler, const Viewpoint& viewpoint) {
  handler = [inner = std::move(handler), viewpoint](const Request& request) {
    return Readdressed<Response>(inner(request), viewpoint);
  };
}

}  // namespace

void AdvertiseListener(Router& router, const Coordinator& coordinator, const std::string& listener) {
  Wrap<pb::MetadataResponse>(router.at(ApiKey::kGetMetadata), {coordinator, listener});
  Wrap<pb::ListMembersResponse>(router.at(ApiKey::kListMembers), {coordinator, listener});
}

}  // namespace weir
