#include "weir/rpc/socket.h"

#include <netinet/tcp.h>
#include <sys/socket.h>

#include <array>

#include <asio/connect.hpp>
#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>

#include "weir/base/file.h"
#include "weir/base/threads.h"

namespace weir {
namespace {

using asio::ip::tcp;

Error Failed(const asio::error_code& cause) {
  if (cause == asio::error::eof) return Error(ErrorCode::kNetwork, "the peer closed the connection");
  return Error(ErrorCode::kNetwork, "{}", cause.message());
}

// Awaits the Asio operation that `start` begins with the handler that it is given.
template <typename T, typename Start>
class Operation : public std::suspend_always {
 public:
  explicit Operation(Start start) : start_(std::move(start)) {}

  void await_suspend(std::coroutine_handle<> self) {
    start_([this, self](const asio::error_code& cause, T value = {}) {
      cause_ = cause;
      value_ = std::move(value);
      self.resume();
    });
  }
  Result<T> await_resume() {
    if (cause_) return Failed(cause_);
    return std::move(value_);
  }

 private:
  Start start_;
  asio::error_code cause_;
  T value_{};
};

template <typename T, typename Start>
Operation<T, Start> Await(Start start) {
  return Operation<T, Start>(std::move(start));
}

class TcpSocket final : public Socket {
 public:
  explicit TcpSocket(tcp::socket socket) : socket_(std::move(socket)) {
    // A socket on which these fail is broken, and its first read will say so.
    asio::error_code ignored;
    std::ignore = socket_.set_option(tcp::no_delay(true), ignored);
    std::ignore = socket_.set_option(tcp::socket::keep_alive(true), ignored);
    std::ignore = socket_.native_non_blocking(true, ignored);
    // Loopback has no congestion to model, and where BBR is the default its pacing is a sixth of what a scan costs.
    constexpr std::string_view kUnpaced = "reno";
    if (!IsLoopback(PeerHost())) return;
    setsockopt(socket_.native_handle(), IPPROTO_TCP, TCP_CONGESTION, kUnpaced.data(), kUnpaced.size());
  }

  Task<Result<size_t>> Read(std::span<char> into, size_t expected_bytes) override {
    WakeAfter(expected_bytes);
    co_return co_await Await<size_t>(
        [this, into](auto done) { socket_.async_read_some(asio::buffer(into.data(), into.size()), done); });
  }

  Result<size_t> Send(std::span<const std::string_view> parts, bool more) override {
    std::array<iovec, 256> vectors;
    msghdr message{};
    message.msg_iov = vectors.data();
    message.msg_iovlen = std::min(parts.size(), vectors.size());
    for (size_t i = 0; i < message.msg_iovlen; ++i) vectors[i] = {const_cast<char*>(parts[i].data()), parts[i].size()};
    const ssize_t sent = sendmsg(socket_.native_handle(), &message, MSG_NOSIGNAL | (more ? MSG_MORE : 0));
    if (sent >= 0) return sent;
    if (errno == EAGAIN || errno == EINTR) return 0;
    return Failed({errno, std::system_category()});
  }

  Result<size_t> Send(const FileRange& range) override {
    return range.file->SendTo(socket_.native_handle(), range.position, range.size_bytes);
  }

  Task<Status> UntilWritable() override {
    const auto waited = co_await Await<bool>([this](auto done) { socket_.async_wait(tcp::socket::wait_write, done); });
    co_return waited.status();
  }

  std::string PeerHost() const override {
    asio::error_code cause;
    const asio::ip::address peer = socket_.remote_endpoint(cause).address();
    if (peer.is_v6() && peer.to_v6().is_v4_mapped()) {
      return asio::ip::make_address_v4(asio::ip::v4_mapped, peer.to_v6()).to_string();
    }
    return peer.to_string();
  }

  void StopReading() override { shutdown(socket_.native_handle(), SHUT_RD); }

  void Close() override {
    asio::error_code ignored;
    std::ignore = socket_.close(ignored);
  }

 private:
  // Otherwise every segment of a large frame wakes this thread, which costs both ends more than the copy does.
  void WakeAfter(size_t size_bytes) {
    constexpr size_t kSegmentBytes = 64 * kKiB;
    const int mark = size_bytes <= kSegmentBytes ? 1 : static_cast<int>(std::min(size_bytes, kMiB));
    if (std::exchange(low_watermark_, mark) == mark) return;
    setsockopt(socket_.native_handle(), SOL_SOCKET, SO_RCVLOWAT, &mark, sizeof mark);
  }

  tcp::socket socket_;
  int low_watermark_ = 1;
};

class TcpAcceptor final : public Acceptor {
 public:
  explicit TcpAcceptor(tcp::acceptor acceptor)
      : acceptor_(std::move(acceptor)), port_(acceptor_.local_endpoint().port()) {
    acceptor_.native_non_blocking(true);
  }

  uint16_t port() const override { return port_; }

  Task<Result<int>> Accept() override {
    while (true) {
      const int descriptor = accept4(acceptor_.native_handle(), nullptr, nullptr, SOCK_CLOEXEC);
      if (descriptor >= 0) co_return descriptor;
      if (errno != EAGAIN && errno != EINTR && errno != ECONNABORTED) co_return Failed({errno, std::system_category()});
      const auto waited =
          co_await Await<bool>([this](auto done) { acceptor_.async_wait(tcp::socket::wait_read, done); });
      WEIR_CO_RETURN_IF_ERROR(waited);
    }
  }

  void Close() override {
    asio::error_code ignored;
    std::ignore = acceptor_.close(ignored);
  }

 private:
  tcp::acceptor acceptor_;
  uint16_t port_;
};

}  // namespace

Task<Result<std::unique_ptr<Socket>>> Socket::Connect(EventLoop& loop, Address address, Milliseconds timeout) {
  tcp::resolver resolver(loop.context());
  tcp::socket socket(loop.context());
  bool timed_out = false;
  const auto timer = loop.PostAfter(timeout, [&] {
    timed_out = true;
    resolver.cancel();
    asio::error_code ignored;
    std::ignore = socket.close(ignored);
  });

  const auto endpoints = co_await Await<tcp::resolver::results_type>(
      [&](auto done) { resolver.async_resolve(address.host, std::to_string(address.port), done); });
  Status status = endpoints.status();
  if (status.ok() && !timed_out) {
    const auto connected =
        co_await Await<tcp::endpoint>([&](auto done) { asio::async_connect(socket, *endpoints, done); });
    status = connected.status();
  }
  if (timed_out) status = Error(ErrorCode::kNetwork, "no answer in {} ms", timeout.count());
  if (!status.ok()) co_return status.error().In("cannot connect to {}", address);
  co_return std::make_unique<TcpSocket>(std::move(socket));
}

Result<std::unique_ptr<Socket>> Socket::Adopt(EventLoop& loop, int descriptor) {
  tcp::socket socket(loop.context());
  asio::error_code cause;
  // Asio uses the protocol only for calls that are never made on a connected socket, so IPv6 works too.
  if (socket.assign(tcp::v4(), descriptor, cause)) {
    close(descriptor);
    return Failed(cause);
  }
  return std::make_unique<TcpSocket>(std::move(socket));
}

Result<std::unique_ptr<Acceptor>> Acceptor::Listen(EventLoop& loop, const Address& address) {
  try {
    const auto found = tcp::resolver(loop.context()).resolve(address.host, std::to_string(address.port));
    // Clients try a name's IPv4 address first, or only.
    const auto v4 = std::ranges::find_if(found, [](const auto& one) { return one.endpoint().address().is_v4(); });
    const tcp::endpoint endpoint = *(v4 == found.end() ? found.begin() : v4);
    return std::make_unique<TcpAcceptor>(tcp::acceptor(loop.context(), endpoint));
  } catch (const asio::system_error& error) {
    return Failed(error.code()).In("cannot listen on {}", address);
  }
}

}  // namespace weir
