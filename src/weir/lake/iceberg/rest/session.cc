#include "weir/lake/iceberg/rest/session.h"

#include <algorithm>

#include <absl/strings/strip.h>

namespace weir::lake::iceberg {
namespace {

constexpr Milliseconds kPatience{30'000};
constexpr size_t kLongestReasonBytes = 500;
constexpr int64_t kLongestTokenSeconds = 86'400;

std::string ValueOf(const Properties& settings, std::string_view name, std::string_view otherwise = "") {
  const auto found = settings.find(name);
  return std::string(found == settings.end() ? otherwise : found->second);
}

std::string VersionedUrl(const Properties& settings) {
  return fmt::format("{}/v1", absl::StripSuffix(ValueOf(settings, "uri"), "/"));
}

// The library's own message quotes the text, which may hold a token.
Result<Json> ObjectOf(const HttpResponse& response, std::string_view url) {
  if (response.status != 200) return Error(ErrorCode::kStorage, "{} answered {}", url, ReasonOf(response));
  Result<Json> parsed = ParseJson(response.body);
  if (parsed.ok() && parsed->is_object()) return parsed;
  return Error(ErrorCode::kStorage, "{} did not answer with a JSON object", url);
}

// Its members that are strings.
Properties StringsAt(const Json& object, const char* name) {
  Properties strings;
  const auto found = object.find(name);
  if (found == object.end()) return strings;
  for (const auto& [key, value] : found->items()) {
    if (value.is_string()) strings[key] = value;
  }
  return strings;
}

}  // namespace

RestSession::RestSession(Properties settings, const Clock& clock)
    : settings_(std::move(settings)),
      clock_(clock),
      http_(HttpClient::Make(kPatience)),
      token_{ValueOf(settings_, "token")} {}

Result<HttpResponse> RestSession::Post(std::string_view path, const Json& body) {
  return Send("POST", path, body.dump(-1, ' ', false, Json::error_handler_t::replace));
}

Result<HttpResponse> RestSession::Send(const std::string& method, std::string_view path, const std::string& body) {
  WEIR_ASSIGN_OR_RETURN(const std::string root, Root());
  return SendAuthorized({method, fmt::format("{}/{}", root, path), {{"Content-Type", "application/json"}}, body});
}

Result<HttpResponse> RestSession::SendAuthorized(HttpClient::Call call) {
  std::string token;
  for (bool may_renew = settings_.contains("credential");; may_renew = false) {
    WEIR_ASSIGN_OR_RETURN(token, TokenOtherThan(token));
    if (!token.empty()) call.headers["Authorization"] = "Bearer " + token;
    WEIR_ASSIGN_OR_RETURN(HttpResponse response, SendPlainly(call));
    if (!may_renew || (response.status != 401 && response.status != 419)) return response;
  }
}

Result<HttpResponse> RestSession::SendPlainly(HttpClient::Call call) {
  for (const auto& [setting, value] : settings_) {
    if (std::string_view name = setting; absl::ConsumePrefix(&name, "header.")) call.headers.emplace(name, value);
  }
  Result<HttpResponse> response = http_->Send(call);
  if (response.ok()) return response;
  return Error(ErrorCode::kStorage, "the Iceberg catalog gave no answer: {}", response.error().message());
}

Result<std::string> RestSession::Root() {
  {
    const std::scoped_lock lock(mutex_);
    if (!root_.empty()) return root_;
  }
  const std::string url = VersionedUrl(settings_) + "/config";
  const std::string warehouse = ValueOf(settings_, "warehouse");
  WEIR_ASSIGN_OR_RETURN(
      const HttpResponse response,
      SendAuthorized({"GET", warehouse.empty() ? url : url + "?warehouse=" + EscapeForUrl(warehouse)}));
  WEIR_ASSIGN_OR_RETURN(const Json config, ObjectOf(response, url));

  // A merge keeps what is there already.
  Properties agreed = StringsAt(config, "overrides");
  agreed.merge(Properties(settings_));
  agreed.merge(StringsAt(config, "defaults"));
  const std::string prefix = ValueOf(agreed, "prefix");
  const std::scoped_lock lock(mutex_);
  root_ = fmt::format("{}{}{}", VersionedUrl(agreed), prefix.empty() ? "" : "/", prefix);
  return root_;
}

Result<std::string> RestSession::TokenOtherThan(std::string_view refused) {
  {
    const std::scoped_lock lock(mutex_);
    const bool is_due = token_.renew_at && clock_.Monotonic() >= *token_.renew_at;
    if (!settings_.contains("credential") || (token_.text != refused && !is_due)) return token_.text;
  }
  WEIR_ASSIGN_OR_RETURN(Token fresh, FetchToken());
  const std::scoped_lock lock(mutex_);
  token_ = std::move(fresh);
  return token_.text;
}

// OAuth2's grant for client credentials.
Result<RestSession::Token> RestSession::FetchToken() {
  const std::string credential = ValueOf(settings_, "credential");
  const size_t colon = credential.find(':');  // With none, it is all secret.
  std::string form =
      fmt::format("grant_type=client_credentials&scope={}&client_secret={}",
                  EscapeForUrl(ValueOf(settings_, "scope", "catalog")), EscapeForUrl(credential.substr(colon + 1)));
  if (colon != std::string::npos) form += "&client_id=" + EscapeForUrl(credential.substr(0, colon));
  for (const char* name : {"audience", "resource"}) {
    if (settings_.contains(name)) form += fmt::format("&{}={}", name, EscapeForUrl(ValueOf(settings_, name)));
  }

  const std::string url = ValueOf(settings_, "oauth2-server-uri", VersionedUrl(settings_) + "/oauth/tokens");
  const MonotonicTime asked_at = clock_.Monotonic();
  WEIR_ASSIGN_OR_RETURN(const HttpResponse response,
                        SendPlainly({"POST", url, {{"Content-Type", "application/x-www-form-urlencoded"}}, form}));
  WEIR_ASSIGN_OR_RETURN(Json grant, ObjectOf(response, url));
  if (!grant["access_token"].is_string()) return Error(ErrorCode::kStorage, "{} gave no access token", url);
  Token token{grant["access_token"]};
  if (const Json& lifetime = grant["expires_in"]; lifetime.is_number_integer()) {
    token.renew_at = asked_at + Milliseconds(900) * std::clamp<int64_t>(lifetime, 0, kLongestTokenSeconds);
  }
  return token;
}

std::string ReasonOf(const HttpResponse& response) {
  Result<Json> body = ParseJson(response.body);
  if (!body.ok() || !body->is_object()) return std::to_string(response.status);
  // A catalog's error is an object, and OAuth2's a word.
  const Json error = (*body)["error"];
  const Json reason = error.is_object() ? error.value("message", Json()) : body->value("error_description", error);
  if (!reason.is_string()) return std::to_string(response.status);
  return fmt::format("{}: {}", response.status, reason.get<std::string>().substr(0, kLongestReasonBytes));
}

}  // namespace weir::lake::iceberg
