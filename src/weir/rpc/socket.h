// rpc/socket.h: non-blocking TCP on an event loop. Each object is used and destroyed only on its loop, and outlives
// the tasks that it returns. Failures are kNetwork.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "weir/base/clock.h"
#include "weir/base/payload.h"
#include "weir/base/task.h"
#include "weir/rpc/address.h"

namespace weir {

class EventLoop;

class Socket {
 public:
  static Task<Result<std::unique_ptr<Socket>>> Connect(EventLoop& loop, Address address, Milliseconds timeout);
  // Takes over a connected descriptor.
  static Result<std::unique_ptr<Socket>> Adopt(EventLoop& loop, int descriptor);
  virtual ~Socket() = default;

  // Its IP address.
  virtual std::string PeerHost() const = 0;

  // For TLS. The handshake comes before any read or send. After it, the common name of the peer's certificate, if it
  // showed one.
  virtual Task<Status> Handshake() { co_return Status(); }
  virtual std::optional<std::string> CertifiedName() const { return std::nullopt; }

  // At least one byte. `expected_bytes` are known to be on their way, so there is no point in waking for fewer.
  virtual Task<Result<size_t>> Read(std::span<char> into, size_t expected_bytes) = 0;

  // These send what the socket takes now, which is nothing if it is full. `more` says that other bytes follow at once.
  // What was not taken must be offered again, first.
  virtual Result<size_t> Send(std::span<const std::string_view> parts, bool more) = 0;
  virtual Result<size_t> Send(const FileRange& range) = 0;
  virtual Task<Status> UntilWritable() = 0;

  // A Read() that would wait fails instead.
  virtual void StopReading() = 0;
  // Fails the tasks that are waiting.
  virtual void Close() = 0;
};

class Acceptor {
 public:
  // On any thread. Port 0 picks a free one.
  static Result<std::unique_ptr<Acceptor>> Listen(EventLoop& loop, const Address& address);
  virtual ~Acceptor() = default;

  virtual uint16_t port() const = 0;
  // A descriptor for Socket::Adopt(), on any loop.
  virtual Task<Result<int>> Accept() = 0;
  virtual void Close() = 0;
};

}  // namespace weir
