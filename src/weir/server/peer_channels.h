// server/peer_channels.h: one loop's connections to the other nodes. Used only on that loop.
#pragma once

#include <map>

#include "weir/base/wait_list.h"
#include "weir/coordinator/catalog_view.h"
#include "weir/rpc/channel.h"

namespace weir {

class PeerChannels final : public Peers {
 public:
  PeerChannels(EventLoop& loop, const Clock& clock, const CatalogView& cluster, ChannelSecurity security)
      : loop_(loop), clock_(clock), cluster_(cluster), security_(std::move(security)) {}

  Task<Result<SharedBytes>> Call(NodeId node, ApiKey key, Payload request) override;
  // Fails the calls to nodes that the catalogue no longer has as they were, which might otherwise wait a long time.
  void DropDeparted();
  // Fails all calls, now and later.
  void Stop();

 private:
  struct Link {
    explicit Link(Loop& loop) : connecting(loop) {}

    TurnQueue connecting;
    std::shared_ptr<Channel> channel;
    std::optional<Incarnation> incarnation;
    Status failure;  // Of the last attempt to connect, which those who waited for it share.
    MonotonicTime failed_at;
  };

  Task<Result<std::shared_ptr<Channel>>> ChannelTo(NodeId node);

  EventLoop& loop_;
  const Clock& clock_;
  const CatalogView& cluster_;
  const ChannelSecurity security_;
  std::map<NodeId, Link> links_;
  bool stopped_ = false;
};

}  // namespace weir
