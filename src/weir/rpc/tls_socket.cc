#include "weir/rpc/tls_socket.h"

#include <system_error>

#include <openssl/err.h>
#include <openssl/ssl.h>

#include "weir/base/file.h"
#include "weir/rpc/frame.h"

namespace weir {
namespace {

constexpr size_t kRecordBytes = SSL3_RT_MAX_PLAIN_LENGTH;
// For one system call.
constexpr size_t kChunkBytes = 8 * kRecordBytes;

// OpenSSL never touches the socket. It reads `received` and writes `sealed`, so it never has to wait for a write.
struct Ciphertext {
  std::string_view received;
  Buffer sealed;

  BIO* NewBio() {
    static const BIO_METHOD* const kMethod = MakeMethod();
    BIO* bio = BIO_new(kMethod);
    WEIR_CHECK(bio != nullptr);
    BIO_set_data(bio, this);
    BIO_set_init(bio, 1);
    return bio;
  }

 private:
  static Ciphertext& Of(BIO* bio) { return *static_cast<Ciphertext*>(BIO_get_data(bio)); }

  static BIO_METHOD* MakeMethod() {
    BIO_METHOD* method = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "weir");
    BIO_meth_set_read_ex(method, [](BIO* bio, char* into, size_t room, size_t* taken) {
      BIO_clear_retry_flags(bio);
      *taken = Of(bio).received.copy(into, room);
      Of(bio).received.remove_prefix(*taken);
      if (*taken == 0) BIO_set_retry_read(bio);
      return *taken > 0 ? 1 : 0;
    });
    BIO_meth_set_write_ex(method, [](BIO* bio, const char* bytes, size_t size, size_t* taken) {
      Of(bio).sealed.Append({bytes, size});
      *taken = size;
      return 1;
    });
    BIO_meth_set_ctrl(method, [](BIO*, int command, auto, void*) { return command == BIO_CTRL_FLUSH ? 1L : 0L; });
    return method;
  }
};

class TlsSocket final : public Socket {
 public:
  TlsSocket(std::unique_ptr<Socket> plain, SSL* session) : plain_(std::move(plain)), session_(session, SSL_free) {
    BIO* bio = ciphertext_.NewBio();
    SSL_set_bio(session, bio, bio);
  }

  std::string PeerHost() const override { return plain_->PeerHost(); }

  std::optional<std::string> CertifiedName() const override {
    const X509* certificate = SSL_get0_peer_certificate(session_.get());
    if (certificate == nullptr) return std::nullopt;
    const X509_NAME* subject = X509_get_subject_name(certificate);
    const X509_NAME_ENTRY* entry =
        X509_NAME_get_entry(subject, X509_NAME_get_index_by_NID(subject, NID_commonName, -1));
    unsigned char* text = nullptr;
    const int size = entry == nullptr ? 0 : ASN1_STRING_to_UTF8(&text, X509_NAME_ENTRY_get_data(entry));
    std::string name(text, text + std::max(size, 0));
    OPENSSL_free(text);
    return name;
  }

  Task<Status> Handshake() override {
    if (SSL_is_server(session_.get()) == 1) {
      WEIR_CO_RETURN_IF_ERROR(co_await Receive());
      if (ciphertext_.received.front() != SSL3_RT_HANDSHAKE) co_return RefusePlaintext();
    }
    while (true) {
      ERR_clear_error();
      const int outcome = SSL_do_handshake(session_.get());
      if (outcome != 1) WEIR_CO_RETURN_IF_ERROR(CheckWantsMore(outcome));
      WEIR_CO_RETURN_IF_ERROR(Flush());
      while (!ciphertext_.sealed.empty()) {
        WEIR_CO_RETURN_IF_ERROR(co_await plain_->UntilWritable());
        WEIR_CO_RETURN_IF_ERROR(Flush());
      }
      shook_hands_ = outcome == 1;
      if (shook_hands_) co_return Status();
      WEIR_CO_RETURN_IF_ERROR(co_await Receive());
    }
  }

  Task<Result<size_t>> Read(std::span<char> into, size_t /*expected_bytes*/) override {
    while (true) {
      ERR_clear_error();
      size_t filled = 0;
      size_t opened = 0;
      while (filled < into.size() && SSL_read_ex(session_.get(), &into[filled], into.size() - filled, &opened) == 1) {
        filled += opened;
      }
      if (filled < into.size() && failure_.ok()) failure_ = CheckWantsMore(0);
      if (filled > 0) co_return filled;
      WEIR_CO_RETURN_IF_ERROR(failure_);
      // Reading may seal an alert, which leaves with the next bytes that are sent.
      if (ciphertext_.sealed.size() > 2 * kChunkBytes) co_return Error(ErrorCode::kNetwork, "TLS: too many alerts");
      WEIR_CO_RETURN_IF_ERROR(co_await Receive());
    }
  }

  Result<size_t> Send(std::span<const std::string_view> parts, bool /*more*/) override {
    if (unreported_bytes_ > 0) return Report();
    Buffer& gathered = Scratch();
    for (const std::string_view part : parts) gathered.Append(part.substr(0, kChunkBytes - gathered.size()));
    return Seal(gathered.view());
  }

  // The range is in the page cache, as it would have to be for sendfile.
  Result<size_t> Send(const FileRange& range) override {
    if (unreported_bytes_ > 0) return Report();
    Buffer& bytes = Scratch();
    bytes.Resize(std::min(range.size_bytes, kChunkBytes));
    WEIR_RETURN_IF_ERROR(range.file->ReadExactly(range.position, bytes.span()));
    return Seal(bytes.view());
  }

  Task<Status> UntilWritable() override { return plain_->UntilWritable(); }
  void StopReading() override { plain_->StopReading(); }

  void Close() override {
    if (shook_hands_ && SSL_shutdown(session_.get()) >= 0) std::ignore = Flush();
    ERR_clear_error();
    plain_->Close();
  }

 private:
  static Buffer& Scratch() {
    thread_local Buffer scratch;
    scratch.Clear();
    return scratch;
  }

  Task<Status> Receive() {
    inbox_.Resize(kChunkBytes);
    WEIR_CO_ASSIGN_OR_RETURN(const size_t size_bytes, co_await plain_->Read(inbox_.span(), 1));
    ciphertext_.received = inbox_.view().substr(0, size_bytes);
    co_return Status();
  }

  Result<size_t> Seal(std::string_view bytes) {
    ERR_clear_error();
    if (SSL_write_ex(session_.get(), bytes.data(), bytes.size(), &unreported_bytes_) != 1) {
      return Error(ErrorCode::kNetwork, "TLS: {}", TakeTlsFailure());
    }
    return Report();
  }

  // Bytes count as sent only once their records have left, so that the caller comes back until they have.
  Result<size_t> Report() {
    WEIR_RETURN_IF_ERROR(Flush());
    return ciphertext_.sealed.empty() ? std::exchange(unreported_bytes_, 0) : 0;
  }

  Status Flush() {
    const std::string_view rest = ciphertext_.sealed.view().substr(flushed_bytes_);
    if (rest.empty()) return {};
    WEIR_ASSIGN_OR_RETURN(const size_t sent, plain_->Send({&rest, 1}, /*more=*/false));
    flushed_bytes_ = sent < rest.size() ? flushed_bytes_ + sent : 0;
    if (sent == rest.size()) ciphertext_.sealed.Clear();
    return {};
  }

  // After a call to OpenSSL that did not succeed.
  Status CheckWantsMore(int outcome) {
    const int kind = SSL_get_error(session_.get(), outcome);
    if (kind == SSL_ERROR_WANT_READ) return {};
    if (kind == SSL_ERROR_ZERO_RETURN) return Error(ErrorCode::kNetwork, "the peer closed the connection");
    std::ignore = Flush();  // The alert that says why.
    if (const auto verdict = SSL_get_verify_result(session_.get()); verdict != X509_V_OK) {
      return Error(ErrorCode::kAuthenticate, "TLS: the peer's certificate is refused: {}",
                   X509_verify_cert_error_string(verdict));
    }
    const int reason = ERR_GET_REASON(ERR_peek_error());
    if (reason == SSL_R_WRONG_VERSION_NUMBER) return Error(ErrorCode::kAuthenticate, "the peer does not speak TLS");
    // In TLS 1.3 a client hears only after its handshake that its certificate was refused.
    const bool is_refusal = !shook_hands_ || reason >= SSL_AD_REASON_OFFSET;
    return Error(is_refusal ? ErrorCode::kAuthenticate : ErrorCode::kNetwork, "TLS: {}", TakeTlsFailure());
  }

  // A client that does not speak TLS could make nothing of an alert.
  Error RefusePlaintext() {
    Error refusal(ErrorCode::kAuthenticate, "this listener speaks TLS, and the client does not");
    ciphertext_.sealed.Append(ResponseFrame::EncodeLastWord(refusal).Flatten()->view);
    std::ignore = Flush();
    return refusal;
  }

  const std::unique_ptr<Socket> plain_;
  bool shook_hands_ = false;
  Buffer inbox_;
  Ciphertext ciphertext_;
  size_t flushed_bytes_ = 0;     // Of what is sealed.
  size_t unreported_bytes_ = 0;  // Of what was given to Send().
  Status failure_;               // Of reading.
  const std::unique_ptr<SSL, decltype(&SSL_free)> session_;
};

}  // namespace

std::unique_ptr<Socket> MakeTlsSocket(std::unique_ptr<Socket> plain, SSL* session) {
  return std::make_unique<TlsSocket>(std::move(plain), session);
}

std::string TakeTlsFailure() {
  const auto first = ERR_peek_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(first)) return std::system_category().message(ERR_GET_REASON(first));
  const char* reason = ERR_reason_error_string(first);
  return reason != nullptr ? reason : "an unknown fault";
}

}  // namespace weir
