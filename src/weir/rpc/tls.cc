#include "weir/rpc/tls.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include "weir/rpc/tls_socket.h"

namespace weir {
namespace {

Error Unusable(std::string_view what, const std::string& path) {
  return Error(ErrorCode::kInvalidConfig, "cannot use {} as {}: {}", path, what, TakeTlsFailure());
}

int Verify(X509_STORE_CTX* shown, void* context) {
  const X509* own = SSL_CTX_get0_certificate(static_cast<SSL_CTX*>(context));
  if (own != nullptr && X509_cmp(own, X509_STORE_CTX_get0_cert(shown)) == 0) return 1;
  return X509_verify_cert(shown) > 0 ? 1 : 0;
}

class Context final : public TlsContext {
 public:
  Context(bool is_server, std::string server_name) : is_server_(is_server), server_name_(std::move(server_name)) {
    WEIR_CHECK(context_ != nullptr);
    SSL_CTX_set_min_proto_version(get(), TLS1_2_VERSION);
    SSL_CTX_set_cipher_list(get(), "ECDHE+AESGCM:ECDHE+CHACHA20");
    // Connections are long-lived, so there is nothing to resume.
    SSL_CTX_set_options(get(), SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
    SSL_CTX_set_session_cache_mode(get(), SSL_SESS_CACHE_OFF);
    SSL_CTX_set_num_tickets(get(), 0);
    SSL_CTX_set_cert_verify_callback(get(), Verify, get());
    // Otherwise an encrypted key would ask for its passphrase on the terminal.
    SSL_CTX_set_default_passwd_cb(get(), [](char*, int, int, void*) { return -1; });
  }

  Status Show(const TlsSettings& settings) {
    if (settings.cert_file.empty() || settings.key_file.empty()) {
      return Error(ErrorCode::kInvalidConfig, "TLS needs both a certificate and its key");
    }
    if (SSL_CTX_use_certificate_chain_file(get(), settings.cert_file.c_str()) != 1) {
      return Unusable("a certificate", settings.cert_file);
    }
    if (SSL_CTX_use_PrivateKey_file(get(), settings.key_file.c_str(), SSL_FILETYPE_PEM) != 1 ||
        SSL_CTX_check_private_key(get()) != 1) {
      return Unusable(fmt::format("the unencrypted key of {}", settings.cert_file), settings.key_file);
    }
    return {};
  }

  Status Trust(const std::string& ca_file) {
    SSL_CTX_set_verify(get(), SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
    const int loaded =
        ca_file.empty() ? SSL_CTX_set_default_verify_paths(get()) : SSL_CTX_load_verify_file(get(), ca_file.c_str());
    if (loaded != 1) return Unusable("certificate authorities", ca_file.empty() ? "the system's store" : ca_file);
    return {};
  }

  std::unique_ptr<Socket> Wrap(std::unique_ptr<Socket> plain, const std::string& host) const override {
    SSL* session = SSL_new(get());
    WEIR_CHECK(session != nullptr);
    if (is_server_) {
      SSL_set_accept_state(session);
    } else {
      SSL_set_connect_state(session);
      Expect(session, server_name_.empty() ? host : server_name_);
    }
    return MakeTlsSocket(std::move(plain), session);
  }

 private:
  static void Expect(SSL* session, const std::string& name) {
    X509_VERIFY_PARAM* wanted = SSL_get0_param(session);
    if (X509_VERIFY_PARAM_set1_ip_asc(wanted, name.c_str()) == 1) return;
    X509_VERIFY_PARAM_set_hostflags(wanted, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    // No name at all would match every certificate.
    const char* host = name.empty() || name.front() == '\0' ? "invalid" : name.c_str();
    WEIR_CHECK(X509_VERIFY_PARAM_set1_host(wanted, host, 0) == 1);
    SSL_set_tlsext_host_name(session, host);
  }

  SSL_CTX* get() const { return context_.get(); }

  const bool is_server_;
  const std::string server_name_;
  const std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> context_{SSL_CTX_new(TLS_method()), SSL_CTX_free};
};

}  // namespace

Result<std::shared_ptr<const TlsContext>> TlsContext::ForServer(const TlsSettings& settings) {
  ERR_clear_error();
  auto context = std::make_shared<Context>(/*is_server=*/true, "");
  WEIR_RETURN_IF_ERROR(context->Show(settings));
  if (!settings.mutual) return context;
  if (settings.ca_file.empty()) return Error(ErrorCode::kInvalidConfig, "mutual TLS needs a certificate authority");
  WEIR_RETURN_IF_ERROR(context->Trust(settings.ca_file));
  return context;
}

Result<std::shared_ptr<const TlsContext>> TlsContext::ForClient(const TlsSettings& settings) {
  ERR_clear_error();
  auto context = std::make_shared<Context>(/*is_server=*/false, settings.server_name);
  if (!settings.cert_file.empty() || !settings.key_file.empty()) WEIR_RETURN_IF_ERROR(context->Show(settings));
  WEIR_RETURN_IF_ERROR(context->Trust(settings.ca_file));
  return context;
}

}  // namespace weir
