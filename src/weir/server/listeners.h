// server/listeners.h: a node's ports for the Fluss protocol, and what each asks of its clients. Its calls block.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "weir/auth/node_secret.h"
#include "weir/auth/protocol.h"
#include "weir/rpc/rpc_server.h"
#include "weir/server/network_options.h"
#include "weir/server/own_address.h"

namespace weir {

class Coordinator;
struct NodeInfo;

class Listeners {
 public:
  // The options outlive it, as do the loops that it is given.
  explicit Listeners(const NetworkOptions& options);
  ~Listeners();

  // These come in this order. The limits are for all listeners together.
  Status Listen(const std::vector<EventLoop*>& loops, size_t largest_request_bytes, size_t in_flight_bytes,
                size_t connections);
  // Fills in the addresses that others are told to use.
  void Advertise(NodeInfo& self) const;
  // `shared` is the cluster's store, or null for a node that stands alone.
  Status Join(const Coordinator& coordinator, MetaStore* shared);
  void Start(const Router& router);
  // As RpcServer's StopReading() and destructor.
  void StopReading();
  void Close();

  // Where each listens, in the options' order.
  Address address(size_t index) const;
  // How this node reaches itself and the others.
  OwnAddress own_address() const;
  // Who may use HTTP and Flight SQL; null if no listener asks who its clients are.
  const Users* users() const;
  // Never blocks.
  RpcStats stats() const;

 private:
  struct Port {
    Entrance entrance;
    const SignInProtocol* protocol = nullptr;
    std::unique_ptr<RpcServer> server;
  };

  Result<const SignInProtocol*> ProtocolOf(const ListenerOptions& listener);
  PasswordList NodeUsers() const;
  void WarnOfOpenDoors() const;

  const NetworkOptions& options_;
  const Coordinator* coordinator_ = nullptr;
  NodeSecret secret_ = NodeSecret::Random();
  std::shared_ptr<const TlsContext> client_tls_;
  const std::unique_ptr<SignInProtocol> sasl_;
  std::map<std::string, std::unique_ptr<SignInProtocol>> plugins_;
  std::vector<std::unique_ptr<SignInProtocol>> sasl_of_listeners_;
  const std::unique_ptr<Executor> pool_;
  std::vector<Port> ports_;
};

}  // namespace weir
