#include "weir/server/access/acting.h"

#include "weir/client/internal/cluster.h"
#include "weir/meta/fields.h"

namespace weir {
namespace {

// Each has a thread.
constexpr size_t kMostKept = 32;

Payload Wrap(const Caller& caller, ApiKey key, Payload body) {
  Payload wrapped;
  for (const std::string* text : {&caller.principal.type, &caller.principal.name, &caller.host}) {
    AppendString(wrapped.tail(), *text);
  }
  wrapped.tail().AppendFixed(key);
  wrapped.tail().AppendFixed(VersionsOf(key).highest);
  wrapped.Append(std::move(body));
  return wrapped;
}

Task<Result<Payload>> Unwrap(const Router& guarded, const Request& wrapped) {
  ByteReader in(wrapped.body.view);
  const Caller caller{{std::string(ReadString(in)), std::string(ReadString(in))}, std::string(ReadString(in))};
  const auto key = static_cast<ApiKey>(in.Fixed<int16_t>());
  const auto version = in.Fixed<int16_t>();
  if (!in.ok()) co_return Error(ErrorCode::kInvalidArgument, "malformed message: it is cut off");
  const auto handler = guarded.find(key);
  if (handler == guarded.end() || version > VersionsOf(key).highest) {
    co_return Error(ErrorCode::kUnsupportedVersion, "this server has no API {} of version {}", static_cast<int>(key),
                    version);
  }
  const Request request{version, wrapped.body.Part(in.rest()), wrapped.loop, wrapped.from_loopback, caller};
  co_return co_await handler->second(request);
}

class ActingChannel final : public Channel {
 public:
  ActingChannel(std::shared_ptr<Channel> as_node, Caller caller)
      : as_node_(std::move(as_node)), caller_(std::move(caller)) {}

  Task<Result<SharedBytes>> Call(ApiKey key, Payload request, Milliseconds timeout) override {
    return as_node_->Call(ApiKey::kPeerActAs, Wrap(caller_, key, std::move(request)), timeout);
  }
  bool is_open() const override { return as_node_->is_open(); }
  void Close() override { as_node_->Close(); }

 private:
  const std::shared_ptr<Channel> as_node_;
  const Caller caller_;
};

using Dialled = Task<Result<std::shared_ptr<Channel>>>;

Dialled ActAs(Caller caller, Dialled dialling) {
  WEIR_CO_ASSIGN_OR_RETURN(std::shared_ptr<Channel> as_node, co_await dialling);
  co_return std::make_shared<ActingChannel>(std::move(as_node), std::move(caller));
}

}  // namespace

Handler ActingHandler(Router guarded) {
  return [guarded = std::move(guarded)](const Request& request) { return Unwrap(guarded, request); };
}

Result<client::Connection> ActingConnections::For(const Caller& caller) {
  std::unique_lock lock(mutex_);
  if (const auto known = std::ranges::find(kept_, caller, &Kept::value_type::first); known != kept_.end()) {
    kept_.splice(kept_.begin(), kept_, known);
    return known->second;
  }
  lock.unlock();
  const auto dial = [caller, options = options_](EventLoop& loop, Address address, Milliseconds timeout) {
    return ActAs(caller, Channel::Connect(loop, std::move(address), timeout, options.security));
  };
  WEIR_ASSIGN_OR_RETURN(auto cluster, client::Cluster::Connect({address_}, options_, dial));
  client::Connection connection(std::move(cluster));

  Kept evicted;  // Closed without the lock.
  const std::scoped_lock adding(mutex_);
  kept_.emplace_front(caller, connection);
  if (kept_.size() > kMostKept) evicted.splice(evicted.begin(), kept_, std::prev(kept_.end()));
  return connection;
}

}  // namespace weir
