// server/own_connection.h: a node's way into its own cluster, as a client. Thread-safe.
#pragma once

#include <mutex>
#include <optional>

#include "weir/client/connection.h"
#include "weir/server/own_address.h"

namespace weir {

class Coordinator;

class OwnConnection {
 public:
  OwnConnection(const Coordinator& coordinator, const OwnAddress& own_address, client::ConnectionOptions options);

  // Opens it when it is first needed.
  Result<client::Connection> Get();
  void Close();

  const Address& address() const { return own_address_; }
  const client::ConnectionOptions& options() const { return options_; }

 private:
  const Address own_address_;
  client::ConnectionOptions options_;
  std::mutex mutex_;
  std::optional<client::Connection> connection_;
};

}  // namespace weir
