#include "weir/server/flight/callers.h"

#include <absl/strings/str_replace.h>
#include <arrow/flight/server_auth.h>
#include <arrow/flight/server_middleware.h>

#include "weir/base/file.h"
#include "weir/schema/acl.h"
#include "weir/server/access/header_sign_in.h"
#include "weir/server/flight/conversions.h"

namespace weir::flight {
namespace {

namespace af = arrow::flight;

constexpr const char* kMiddlewareName = "weir-caller";
constexpr const char* kHeader = "authorization";

// gRPC gives "ipv4:10.0.0.1:4000" or "ipv6:%5B::1%5D:4000".
std::string HostOf(std::string_view peer) {
  peer = peer.substr(0, peer.rfind(':'));
  const std::string host = absl::StrReplaceAll(peer.substr(peer.find(':') + 1), {{"%5B", ""}, {"%5D", ""}});
  return CanonicalHost(host).value_or(host);
}

class SignedCall final : public af::ServerMiddleware {
 public:
  SignedCall(Caller caller, std::string token) : caller_(std::move(caller)), token_(std::move(token)) {}

  const Caller& caller() const { return caller_; }

  std::string name() const override { return kMiddlewareName; }
  void SendingHeaders(af::AddCallHeaders* headers) override {
    if (!token_.empty()) headers->AddHeader(kHeader, "Bearer " + token_);
  }
  void CallCompleted(const arrow::Status& /*status*/) override {}

 private:
  const Caller caller_;
  const std::string token_;
};

class CallSigner final : public af::ServerMiddlewareFactory {
 public:
  explicit CallSigner(const HeaderSignIn& sign_in) : sign_in_(sign_in) {}

  arrow::Status StartCall(const af::CallInfo& /*info*/, const af::ServerCallContext& call,
                          std::shared_ptr<af::ServerMiddleware>* middleware) override {
    const auto header = call.incoming_headers().find(kHeader);
    const std::string_view given = header == call.incoming_headers().end() ? std::string_view() : header->second;
    ARROW_ASSIGN_OR_RAISE(const SignedIn signed_in, ToFlight(sign_in_.SignIn(given, HostOf(call.peer()))));
    ARROW_ASSIGN_OR_RAISE(std::string token, ToFlight(sign_in_.TokenFor(signed_in)));
    *middleware = std::make_shared<SignedCall>(signed_in.caller, std::move(token));
    return arrow::Status::OK();
  }

 private:
  const HeaderSignIn& sign_in_;
};

Result<std::string> ReadPem(const std::string& path) {
  WEIR_ASSIGN_OR_RETURN(const Buffer text, LocalFileSystem().ReadFile(path));
  return std::string(text.view());
}

}  // namespace

Status Secure(af::FlightServerOptions& options, const HeaderSignIn& sign_in, const std::optional<TlsSettings>& tls) {
  // The headers do the work, but without this there would be no handshake for them to come with.
  options.auth_handler = std::make_shared<af::NoOpAuthHandler>();
  options.middleware.emplace_back(kMiddlewareName, std::make_shared<CallSigner>(sign_in));
  if (!tls) return {};
  af::CertKeyPair& own = options.tls_certificates.emplace_back();
  WEIR_ASSIGN_OR_RETURN(own.pem_cert, ReadPem(tls->cert_file));
  WEIR_ASSIGN_OR_RETURN(own.pem_key, ReadPem(tls->key_file));
  options.verify_client = tls->mutual;
  if (tls->mutual) {
    WEIR_ASSIGN_OR_RETURN(options.root_certificates, ReadPem(tls->ca_file));
  }
  return {};
}

const Caller& CallerOf(const af::ServerCallContext& call) {
  const auto* signed_call = static_cast<const SignedCall*>(call.GetMiddleware(kMiddlewareName));
  WEIR_CHECK(signed_call != nullptr);
  return signed_call->caller();
}

}  // namespace weir::flight
