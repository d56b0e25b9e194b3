// rpc/channel.h: a client's connection to one server, with any number of calls in flight.
#pragma once

#include <memory>

#include "weir/base/clock.h"
#include "weir/base/payload.h"
#include "weir/base/task.h"
#include "weir/rpc/address.h"
#include "weir/rpc/api_key.h"
#include "weir/rpc/channel_security.h"

namespace weir {

class EventLoop;

// Use it, and drop it, only on its loop, where its tasks also end. Dropping it closes it.
class Channel {
 public:
  // Connects, agrees on API versions and signs in. May start on any thread. kAuthenticate if either end refuses the
  // other.
  static Task<Result<std::shared_ptr<Channel>>> Connect(EventLoop& loop, Address address, Milliseconds timeout,
                                                        ChannelSecurity security = {});
  virtual ~Channel() = default;

  // The body of the response, or the server's error. Requests are sent in the order in which the tasks start.
  // kNetwork if the connection is lost, or if no answer comes within `timeout`, which closes it. kUnsupportedVersion
  // if the server lacks the call.
  virtual Task<Result<SharedBytes>> Call(ApiKey key, Payload request, Milliseconds timeout) = 0;

  virtual bool is_open() const = 0;
  // Fails the calls in flight.
  virtual void Close() = 0;
};

}  // namespace weir
