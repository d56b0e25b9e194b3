#include "weir/server/listeners.h"

#include <unistd.h>

#include <array>

#include "weir/base/logging.h"
#include "weir/base/threads.h"
#include "weir/coordinator/cluster_settings.h"
#include "weir/coordinator/coordinator.h"
#include "weir/server/advertised.h"

namespace weir {
namespace {

// Few, so that a flood of wrong passwords cannot take every core.
constexpr size_t kLeastSignInThreads = 2;

// A client cannot dial the address that stands for "every interface".
std::string ReachableHost(const std::string& host) {
  if (host != "0.0.0.0" && host != "::") return host;
  std::array<char, 256> name{};
  return gethostname(name.data(), name.size() - 1) == 0 ? name.data() : "localhost";
}

std::string LoopbackIfEvery(const std::string& host) {
  if (host == "::") return "::1";
  return host == "0.0.0.0" ? "127.0.0.1" : host;
}

}  // namespace

Listeners::Listeners(const NetworkOptions& options)
    : options_(options),
      sasl_(MakeSaslPlain([this] { return NodeUsers(); })),
      pool_(MakeThreadPool("weir-sign-in", std::max(kLeastSignInThreads, UsableCores() / 4))) {}

Listeners::~Listeners() = default;

Status Listeners::Listen(const std::vector<EventLoop*>& loops, size_t largest_request_bytes, size_t in_flight_bytes,
                         size_t connections) {
  // Each has a share of its own, so that the clients of one cannot starve those of another.
  const size_t count = options_.listeners.size();
  RpcLimits limits = options_.limits;
  limits.largest_request_bytes = largest_request_bytes;
  limits.largest_sign_in_bytes = std::min(limits.largest_sign_in_bytes, largest_request_bytes);
  limits.in_flight_bytes = in_flight_bytes / count;
  limits.connections = options_.connections.value_or(std::clamp<size_t>(connections / count, 1, limits.connections));

  for (const ListenerOptions& listener : options_.listeners) {
    Port& port = ports_.emplace_back();
    WEIR_ASSIGN_OR_RETURN(port.protocol, ProtocolOf(listener));
    port.entrance = {.name = listener.name, .users = port.protocol, .pool = pool_.get()};
    if (listener.tls) {
      WEIR_ASSIGN_OR_RETURN(port.entrance.tls, TlsContext::ForServer(*listener.tls));
    }
    WEIR_ASSIGN_OR_RETURN(port.server, RpcServer::Listen(loops, listener.bind, limits));
  }
  ports_[options_.internal_index].entrance.nodes = &secret_;
  ports_[options_.internal_index].entrance.trusts_anyone = options_.internal_is_trusted;
  if (const auto& tls = options_.internal().tls) {
    WEIR_ASSIGN_OR_RETURN(client_tls_, TlsContext::ForClient(*tls));
  }
  // Their own libraries would not say what is wrong with a file.
  for (const auto& tls : {options_.http_tls, options_.flight_tls}) {
    if (tls) WEIR_RETURN_IF_ERROR(TlsContext::ForServer(*tls));
  }
  return {};
}

Result<const SignInProtocol*> Listeners::ProtocolOf(const ListenerOptions& listener) {
  if (!listener.asks_to_sign_in()) return nullptr;
  if (listener.protocol == kSaslProtocol) {
    if (!listener.own_users) return sasl_.get();
    return sasl_of_listeners_.emplace_back(MakeSaslPlain([users = *listener.own_users] { return users; })).get();
  }
  std::unique_ptr<SignInProtocol>& plugin = plugins_[listener.protocol];
  if (plugin) return plugin.get();
  const PluginOptions& wanted = options_.plugins.at(listener.protocol);
  auto loaded = LoadPlugin(wanted.library, wanted.settings);
  if (!loaded.ok()) return loaded.error().In("cannot load the plug-in {}", listener.protocol);
  plugin = *std::move(loaded);
  return plugin.get();
}

PasswordList Listeners::NodeUsers() const {
  const std::shared_ptr<const Catalog> catalog = coordinator_->catalog();
  const Properties& of_cluster = catalog->settings().given;
  PasswordList users = options_.credentials;
  if (const auto changed = of_cluster.find(kCredentialsSetting); changed != of_cluster.end()) {
    const Result<PasswordList> parsed = ParseCredentials(changed->second);
    users = parsed.ok() ? *parsed : PasswordList();
  }
  users.insert(options_.jaas_users.begin(), options_.jaas_users.end());
  return users;
}

void Listeners::Advertise(NodeInfo& self) const {
  for (size_t i = 0; i < ports_.size(); ++i) {
    const ListenerOptions& listener = options_.listeners[i];
    const Address advertised = listener.advertised.value_or(Address{ReachableHost(listener.bind.host)});
    const int32_t port = advertised.port != 0 ? advertised.port : address(i).port;
    if (i == options_.internal_index) {
      self.host = advertised.host;
      self.port = port;
    } else {
      self.other_listeners[listener.name] = {advertised.host, port};
    }
  }
}

Status Listeners::Join(const Coordinator& coordinator, MetaStore* shared) {
  coordinator_ = &coordinator;
  if (!options_.node_secret.empty()) {
    secret_ = NodeSecret(options_.node_secret);
  } else if (shared != nullptr) {
    WEIR_ASSIGN_OR_RETURN(secret_, NodeSecret::SharedThrough(*shared));
  }
  return {};
}

void Listeners::Start(const Router& router) {
  WarnOfOpenDoors();
  for (size_t i = 0; i < ports_.size(); ++i) {
    Router own = router;
    if (i != options_.internal_index) AdvertiseListener(own, *coordinator_, ports_[i].entrance.name);
    ports_[i].server->Start(std::move(own), ports_[i].entrance);
  }
}

void Listeners::WarnOfOpenDoors() const {
  for (size_t i = 0; i < ports_.size(); ++i) {
    const ListenerOptions& listener = options_.listeners[i];
    if (listener.authenticates() || IsLoopback(listener.bind.host)) continue;
    LogWarning(
        "the listener {} on {} is beyond loopback and has no authentication, so anyone who reaches it {}; see "
        "security.protocol.map",
        listener.name, address(i), ports_[i].entrance.trusts_anyone ? "may do anything" : "is let in");
  }
}

void Listeners::StopReading() {
  for (const Port& port : ports_) port.server->StopReading();
}

void Listeners::Close() { ports_.clear(); }

Address Listeners::address(size_t index) const {
  return {options_.listeners[index].bind.host, ports_[index].server->port()};
}

OwnAddress Listeners::own_address() const {
  const Address bound = address(options_.internal_index);
  return {{LoopbackIfEvery(bound.host), bound.port}, {client_tls_, secret_.credentials()}};
}

const Users* Listeners::users() const {
  if (std::ranges::none_of(options_.listeners, &ListenerOptions::authenticates)) return nullptr;
  for (size_t i = 0; i < ports_.size(); ++i) {
    if (i != options_.internal_index && ports_[i].protocol != nullptr) return ports_[i].protocol;
  }
  const SignInProtocol* internal = ports_[options_.internal_index].protocol;
  return internal != nullptr ? internal : sasl_.get();
}

RpcStats Listeners::stats() const {
  RpcStats all;
  for (const Port& port : ports_) {
    const RpcStats one = port.server->stats();
    all.open_connections += one.open_connections;
    all.accepted_connections += one.accepted_connections;
    all.refused_connections += one.refused_connections;
    all.failed_sign_ins += one.failed_sign_ins;
    all.request_bytes += one.request_bytes;
  }
  return all;
}

}  // namespace weir
