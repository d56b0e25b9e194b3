#include "weir/client/connection.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include "weir/client/internal/cluster.h"

namespace weir::client {

Result<Connection> Connection::Open(std::string_view servers, const ConnectionOptions& options) {
  std::vector<Address> bootstrap;
  for (const std::string_view server : absl::StrSplit(servers, ',')) {
    WEIR_ASSIGN_OR_RETURN(Address address, Address::Parse(absl::StripAsciiWhitespace(server)));
    bootstrap.push_back(std::move(address));
  }
  const auto dial = [security = options.security](EventLoop& loop, Address address, Milliseconds timeout) {
    return Channel::Connect(loop, std::move(address), timeout, security);
  };
  WEIR_ASSIGN_OR_RETURN(auto cluster, Cluster::Connect(std::move(bootstrap), options, dial));
  return Connection(std::move(cluster));
}

const ConnectionOptions& Connection::options() const { return cluster_->options(); }

}  // namespace weir::client
