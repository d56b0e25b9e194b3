#include "weir/http/accepted_socket.h"

#include <netdb.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include <absl/strings/strip.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

namespace weir {
namespace {

Error Unusable(std::string_view what, const std::string& file) {
  const char* const reason = ERR_reason_error_string(ERR_get_error());
  ERR_clear_error();
  return Error(ErrorCode::kInvalidConfig, "cannot use {} as the {} of HTTPS: {}", file, what,
               reason == nullptr ? "it cannot be read" : reason);
}

}  // namespace

Result<ServerTls> LoadServerTls(const TlsSettings& settings) {
  std::signal(SIGPIPE, SIG_IGN);  // OpenSSL writes to sockets with no guard against it.
  ServerTls tls(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  WEIR_CHECK(tls != nullptr);
  SSL_CTX_set_min_proto_version(tls.get(), TLS1_2_VERSION);
  // Every connection shows its certificate anew, since no session is resumed.
  SSL_CTX_set_options(tls.get(), SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
  SSL_CTX_set_session_cache_mode(tls.get(), SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(tls.get(), 0);
  if (SSL_CTX_use_certificate_chain_file(tls.get(), settings.cert_file.c_str()) != 1)
    return Unusable("certificate", settings.cert_file);
  if (SSL_CTX_use_PrivateKey_file(tls.get(), settings.key_file.c_str(), SSL_FILETYPE_PEM) != 1)
    return Unusable("key", settings.key_file);
  if (!settings.mutual) return tls;
  if (SSL_CTX_load_verify_file(tls.get(), settings.ca_file.c_str()) != 1)
    return Unusable("authorities", settings.ca_file);
  SSL_CTX_set_verify(tls.get(), SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  return tls;
}

AcceptedSocket::AcceptedSocket(int descriptor, const ServerTls& tls)
    : descriptor_(descriptor), is_encrypted_(tls != nullptr), session_(tls ? SSL_new(tls.get()) : nullptr) {
  if (!is_encrypted_) return;
  has_failed_ = session_ == nullptr || SSL_set_fd(session_, descriptor) != 1;
  if (!has_failed_) SSL_set_accept_state(session_);  // The first read shakes hands.
}

AcceptedSocket::~AcceptedSocket() { SSL_free(session_); }

std::string AcceptedSocket::PeerHost() const {
  sockaddr_storage storage{};
  auto* const address = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size_bytes = sizeof(storage);
  std::array<char, NI_MAXHOST> host{};
  if (getpeername(descriptor_, address, &size_bytes) != 0) return "";
  if (getnameinfo(address, size_bytes, host.data(), host.size(), nullptr, 0, NI_NUMERICHOST) != 0) return "";
  const std::string_view text = host.data();
  return std::string(text.find('.') == std::string_view::npos ? text : absl::StripPrefix(text, "::ffff:"));
}

bool AcceptedSocket::HasHungUp() const {
  pollfd watched{.fd = descriptor_, .events = POLLRDHUP};
  return poll(&watched, 1, 0) > 0;
}

bool AcceptedSocket::Await(int16_t event) const {
  const auto left = std::chrono::ceil<Milliseconds>(deadline_ - SystemClock().Monotonic());
  pollfd watched{.fd = descriptor_, .events = event};
  return poll(&watched, 1, static_cast<int>(std::clamp<int64_t>(left.count(), 0, INT32_MAX))) >= 0 || errno == EINTR;
}

template <typename Plain, typename Encrypted>
ssize_t AcceptedSocket::Transfer(int16_t event, Plain plain, Encrypted encrypted) {
  while (!has_failed_ && !IsLate()) {
    if (is_encrypted_) {
      ERR_clear_error();
      const int moved = encrypted();
      const int problem = SSL_get_error(session_, moved);
      if (problem == SSL_ERROR_NONE || problem == SSL_ERROR_ZERO_RETURN) return std::max(moved, 0);
      has_failed_ = problem != SSL_ERROR_WANT_READ && problem != SSL_ERROR_WANT_WRITE;
      event = problem == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT;
    } else {
      if (const ssize_t moved = plain(); moved >= 0) return moved;
      has_failed_ = errno != EAGAIN && errno != EINTR;
    }
    has_failed_ = has_failed_ || !Await(event);
  }
  return -1;
}

bool AcceptedSocket::AwaitInput() {
  if (has_input() || has_ended_) return has_input();
  const ssize_t size_bytes = Transfer(
      POLLIN, [this] { return recv(descriptor_, buffer_.data(), buffer_.size(), 0); },
      [this] { return SSL_read(session_, buffer_.data(), static_cast<int>(buffer_.size())); });
  has_ended_ = size_bytes == 0;
  input_ = {buffer_.data(), static_cast<size_t>(std::max<ssize_t>(size_bytes, 0))};
  return has_input();
}

ssize_t AcceptedSocket::Read(char* into, size_t size_bytes) {
  if (!AwaitInput()) return has_ended_ ? 0 : -1;
  const size_t copied = input_.copy(into, size_bytes);
  input_.remove_prefix(copied);
  return static_cast<ssize_t>(copied);
}

ssize_t AcceptedSocket::Write(std::string_view bytes) {
  for (std::string_view rest = bytes; !rest.empty();) {
    const ssize_t sent = Transfer(
        POLLOUT, [&] { return send(descriptor_, rest.data(), rest.size(), MSG_NOSIGNAL); },
        [&] { return SSL_write(session_, rest.data(), static_cast<int>(std::min<size_t>(rest.size(), INT32_MAX))); });
    if (sent <= 0) return -1;
    rest.remove_prefix(sent);
  }
  return std::ssize(bytes);
}

void AcceptedSocket::Finish() {
  if (is_encrypted_ && !has_failed_) SSL_shutdown(session_);
  shutdown(descriptor_, SHUT_WR);
  while (!IsLate()) {
    const ssize_t dropped = recv(descriptor_, buffer_.data(), buffer_.size(), 0);
    if (dropped == 0 || (dropped < 0 && (errno != EAGAIN || !Await(POLLIN)))) return;
  }
}

}  // namespace weir
