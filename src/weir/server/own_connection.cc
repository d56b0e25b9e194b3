#include "weir/server/own_connection.h"

#include "weir/coordinator/coordinator.h"

namespace weir {

OwnConnection::OwnConnection(const Coordinator& coordinator, const OwnAddress& own_address,
                             client::ConnectionOptions options)
    : own_address_(own_address.address), options_(std::move(options)) {
  // What a node advertises may be an address that only others can reach, as behind a container's port mapping.
  const NodeInfo& self = coordinator.options().self;
  options_.detours[{self.host, static_cast<uint16_t>(self.port)}] = own_address_;
  options_.security = own_address.security;
}

Result<client::Connection> OwnConnection::Get() {
  const std::scoped_lock lock(mutex_);
  if (!connection_) {
    WEIR_ASSIGN_OR_RETURN(connection_, client::Connection::Open(fmt::to_string(own_address_), options_));
  }
  return *connection_;
}

void OwnConnection::Close() {
  const std::scoped_lock lock(mutex_);
  connection_.reset();
}

}  // namespace weir
