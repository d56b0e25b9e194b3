// client/connection.h: the way into a Weir or Apache Fluss cluster. Give it to an Admin or a Table.
#pragma once

#include <map>
#include <memory>
#include <string_view>

#include "weir/base/clock.h"
#include "weir/base/result.h"
#include "weir/rpc/address.h"
#include "weir/rpc/channel_security.h"

namespace weir::client {

class Cluster;

struct ConnectionOptions {
  Milliseconds connect_timeout = std::chrono::seconds(10);
  // For one answer.
  Milliseconds request_timeout = std::chrono::seconds(30);
  // How long a call is tried again after a passing fault, such as a restart or a change of leader.
  Milliseconds retry_timeout = std::chrono::seconds(60);
  // Where to dial in place of an address that a server advertises, as through a tunnel.
  std::map<Address, Address> detours;
  // TLS, and how to sign in.
  ChannelSecurity security;
};

// Thread-safe. Copies share the sockets and the one thread that serves them, which last until every copy, and
// everything made from one, is gone.
class Connection {
 public:
  // `servers` is "host:port", or several with commas between. One of them must answer now.
  static Result<Connection> Open(std::string_view servers, const ConnectionOptions& options = {});

  explicit Connection(std::shared_ptr<Cluster> cluster) : cluster_(std::move(cluster)) {}

  const ConnectionOptions& options() const;

 private:
  friend class Admin;
  friend class RawBucket;
  friend class SqlSession;
  friend class Table;

  std::shared_ptr<Cluster> cluster_;
};

}  // namespace weir::client
