// http/accepted_socket.h: the bytes of one connection to a listener, with or without TLS, under a deadline.
#pragma once

#include <sys/types.h>

#include <array>
#include <memory>

#include "weir/base/clock.h"
#include "weir/base/result.h"
#include "weir/base/tls_settings.h"

struct ssl_ctx_st;
struct ssl_st;

namespace weir {

using ServerTls = std::shared_ptr<ssl_ctx_st>;

// Fails with kInvalidConfig, naming the file.
Result<ServerTls> LoadServerTls(const TlsSettings& settings);

// For one thread, but where it says. Calls block until the deadline, and fail from then on.
class AcceptedSocket {
 public:
  // `descriptor` does not block, and stays the caller's to close. `tls` may be null.
  AcceptedSocket(int descriptor, const ServerTls& tls);
  ~AcceptedSocket();
  AcceptedSocket(const AcceptedSocket&) = delete;
  AcceptedSocket& operator=(const AcceptedSocket&) = delete;

  int descriptor() const { return descriptor_; }
  // An IPv4 address is in its own form, even on an IPv6 socket.
  std::string PeerHost() const;
  // Whether either end has closed it. Thread-safe, and does not block.
  bool HasHungUp() const;

  void Allow(Milliseconds from_now) { deadline_ = SystemClock().Monotonic() + from_now; }
  bool IsLate() const { return SystemClock().Monotonic() >= deadline_; }
  bool has_input() const { return !input_.empty(); }
  // False if none will come.
  bool AwaitInput();
  // As recv() and send(), but that a write is whole.
  ssize_t Read(char* into, size_t size_bytes);
  ssize_t Write(std::string_view bytes);
  // Ends the output, and drops input until the peer closes. Closing with input unread could undo the last answer.
  void Finish();

 private:
  template <typename Plain, typename Encrypted>
  ssize_t Transfer(int16_t event, Plain plain, Encrypted encrypted);
  bool Await(int16_t event) const;

  const int descriptor_;
  const bool is_encrypted_;
  ssl_st* const session_;  // Null without TLS, or for want of memory.
  MonotonicTime deadline_;
  bool has_ended_ = false;  // The peer has closed its output.
  bool has_failed_ = false;
  std::array<char, 16384> buffer_{};
  std::string_view input_;  // In the buffer, and unread.
};

}  // namespace weir
