#include "weir/rpc/rpc_server.h"

#include <csignal>
#include <set>

#include "proto/fluss.pb.h"
#include "weir/base/logging.h"
#include "weir/base/sync_wait.h"
#include "weir/base/threads.h"
#include "weir/rpc/control_messages.h"
#include "weir/rpc/server_connection.h"
#include "weir/rpc/tls.h"

namespace weir {
namespace {

constexpr Milliseconds kPauseAfterFailedAccept{100};
constexpr Milliseconds kTimeToTakeLastResponses{2000};
constexpr size_t kLeastIntakeBytes = 8 * kMiB;

Task<Result<Payload>> ListApis(const Router& router) {
  pb::ApiVersionsResponse response;
  const auto add = [&response](ApiKey key) {
    auto* range = response.add_apis();
    range->set_api_key(static_cast<int32_t>(key));
    range->set_min_version(VersionsOf(key).lowest);
    range->set_max_version(VersionsOf(key).highest);
  };
  for (const auto& [key, handler] : router) add(key);
  add(ApiKey::kAuthenticate);
  co_return wire::EncodeProto(response);
}

// The connections of one loop, used only there.
struct Lane {
  Lane(EventLoop& owner, size_t intake_bytes) : loop(owner), intake(owner, intake_bytes), changed(owner) {}

  // Goes on for as long as there are connections.
  void WatchDeadlines(Milliseconds interval) {
    watch = loop.PostAfter(interval, [this, interval] {
      for (ServerConnection* connection : connections) connection->CheckDeadlines();
      intake.Tick();
      WatchDeadlines(interval);
    });
  }

  EventLoop& loop;
  Intake intake;
  std::set<ServerConnection*> connections;
  WaitList changed;
  std::unique_ptr<Timer> watch;
};

class Server final : public RpcServer {
 public:
  Server(const std::vector<EventLoop*>& loops, std::unique_ptr<Acceptor> acceptor, RpcLimits limits)
      : acceptor_(std::move(acceptor)), listening_{limits} {
    const size_t intake_bytes = std::max(limits.in_flight_bytes / 2 / loops.size(), kLeastIntakeBytes);
    for (EventLoop* loop : loops) lanes_.emplace_back(*loop, intake_bytes);
  }

  ~Server() override {
    StopReading();
    SyncWait(AwaitConnections());
  }

  uint16_t port() const override { return acceptor_->port(); }

  RpcStats stats() const override {
    return {listening_.open_connections, listening_.accepted_connections, listening_.refused_connections,
            listening_.failed_sign_ins, listening_.request_bytes};
  }

  void Start(Router router, Entrance entrance) override {
    listening_.entrance = std::move(entrance);
    listening_.router = std::move(router);
    listening_.router[ApiKey::kApiVersions] = [this](const Request&) { return ListApis(listening_.router); };
    Spawn(Accept());
  }

  void StopReading() override { SyncWait(FinishConnections()); }

 private:
  Task<> Accept() {
    Lane& home = lanes_.front();
    co_await Enter(home.loop);
    accepting_ = true;
    for (size_t turn = 0; !stopping_; ++turn) {
      const Result<int> descriptor = co_await acceptor_->Accept();
      if (descriptor.ok()) {
        Spawn(Serve(lanes_[turn % lanes_.size()], *descriptor));
      } else if (!stopping_) {
        LogWarning("cannot accept a connection: {}", descriptor.error().message());
        co_await Sleep(home.loop, kPauseAfterFailedAccept);
      }
    }
    accepting_ = false;
    home.changed.NotifyAll();
  }

  Task<> Serve(Lane& lane, int descriptor) {
    co_await Enter(lane.loop);
    auto socket = Socket::Adopt(lane.loop, descriptor);
    if (!socket.ok()) co_return LogWarning("cannot accept a connection: {}", socket.error().message());
    const std::string host = (*socket)->PeerHost();
    auto place = listening_.seats.Take(host);
    if (!place.ok()) {
      ++listening_.refused_connections;
      co_return LogDebug("dropped a connection from {}: {}", host, place.error().message());
    }
    if (const auto& tls = listening_.entrance.tls) socket = tls->Wrap(*std::move(socket), host);
    ServerConnection connection(lane.loop, *std::move(socket), listening_, lane.intake, *std::move(place));
    if (lane.connections.empty()) lane.WatchDeadlines(Deadlines::IntervalFor(listening_.limits));
    lane.connections.insert(&connection);
    ++listening_.accepted_connections;
    ++listening_.open_connections;
    co_await connection.Serve();
    --listening_.open_connections;
    lane.connections.erase(&connection);
    if (lane.connections.empty()) lane.watch.reset();
    lane.changed.NotifyAll();
  }

  Task<> FinishConnections() {
    co_await Enter(lanes_.front().loop);
    stopping_ = true;
    acceptor_->Close();
    while (accepting_) co_await lanes_.front().changed.Wait();
    for (Lane& lane : lanes_) {
      co_await Enter(lane.loop);
      for (ServerConnection* connection : lane.connections) connection->Finish(/*now=*/false);
    }
  }

  Task<> AwaitConnections() {
    for (Lane& lane : lanes_) {
      co_await Enter(lane.loop);
      const auto timer = lane.loop.PostAfter(kTimeToTakeLastResponses, [&lane] {
        for (ServerConnection* connection : lane.connections) connection->Finish(/*now=*/true);
      });
      while (!lane.connections.empty()) co_await lane.changed.Wait();
    }
  }

  std::deque<Lane> lanes_;
  const std::unique_ptr<Acceptor> acceptor_;  // On the first lane, as are the two flags.
  bool accepting_ = false;
  bool stopping_ = false;
  Listening listening_;
};

}  // namespace

Result<std::unique_ptr<RpcServer>> RpcServer::Listen(const std::vector<EventLoop*>& loops, const Address& address,
                                                     RpcLimits limits) {
  std::signal(SIGPIPE, SIG_IGN);  // sendfile has no flag to say so.
  WEIR_ASSIGN_OR_RETURN(auto acceptor, Acceptor::Listen(*loops.front(), address));
  return std::make_unique<Server>(loops, std::move(acceptor), limits);
}

}  // namespace weir
