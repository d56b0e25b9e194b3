#include "weir/server/peer_channels.h"

#include "weir/base/logging.h"
#include "weir/base/threads.h"

namespace weir {
namespace {

constexpr Milliseconds kConnectTimeout = std::chrono::seconds(2);
constexpr Milliseconds kCallTimeout = std::chrono::seconds(10);

}  // namespace

Task<Result<SharedBytes>> PeerChannels::Call(NodeId node, ApiKey key, Payload request) {
  WEIR_CO_ASSIGN_OR_RETURN(const std::shared_ptr<Channel> channel, co_await ChannelTo(node));
  co_return co_await channel->Call(key, std::move(request), kCallTimeout);
}

Task<Result<std::shared_ptr<Channel>>> PeerChannels::ChannelTo(NodeId node) {
  Link& link = links_.try_emplace(node, loop_).first->second;
  if (link.channel && link.channel->is_open()) co_return link.channel;
  const MonotonicTime asked = clock_.Monotonic();
  const Turn turn = co_await link.connecting.Take();
  if (link.channel && link.channel->is_open()) co_return link.channel;
  if (!link.failure.ok() && link.failed_at >= asked) co_return link.failure.error();

  const std::shared_ptr<const Catalog> catalog = cluster_.catalog();
  const auto info = catalog->nodes().find(node);
  if (stopped_ || info == catalog->nodes().end()) co_return Error(ErrorCode::kNetwork, "node {} is not alive", node);
  const Address address{info->second.host, static_cast<uint16_t>(info->second.port)};
  Result<std::shared_ptr<Channel>> connected = co_await Channel::Connect(loop_, address, kConnectTimeout, security_);
  if (!connected.ok() && connected.error().code() == ErrorCode::kAuthenticate) {
    const bool is_news = link.failure.ok() || link.failure.error().message() != connected.error().message();
    if (is_news) LogWarning("cannot reach node {}: {}", node, connected.error().message());
    connected = connected.error().WithCode(ErrorCode::kNetwork);  // It is no fault of the client who waits.
  }
  link.failure = connected.status();
  link.failed_at = clock_.Monotonic();
  if (connected.ok() && stopped_) (*connected)->Close();
  if (connected.ok() && !stopped_) link.channel = *connected;
  link.incarnation = catalog->IncarnationOf(node);
  co_return std::move(connected);
}

void PeerChannels::DropDeparted() {
  for (auto& [node, link] : links_) {
    if (link.channel && (stopped_ || cluster_.IncarnationOf(node) != link.incarnation)) {
      std::exchange(link.channel, nullptr)->Close();
    }
  }
}

void PeerChannels::Stop() {
  stopped_ = true;
  DropDeparted();
}

}  // namespace weir
