#include "weir/server/access/http_guard.h"

#include <algorithm>

#include <absl/strings/escaping.h>
#include <absl/strings/str_split.h>
#include <nlohmann/json.hpp>

#include "weir/auth/authorizer.h"
#include "weir/server/access/header_sign_in.h"

namespace weir {
namespace {

using Json = nlohmann::json;

enum class RouteNeed {
  kNothing,
  kSignIn,  // The handler does all that it does as the caller.
  kDescribeCluster,
};

// A refusal, as the route's clients expect one.
using Wording = HttpResponse (*)(int status, const std::string& message);

std::string TextOf(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

HttpResponse Plainly(int status, const std::string& message) { return {status, message + "\n", "text/plain"}; }

HttpResponse ForApi(int status, const std::string& message) {
  const char* code = status == 401 ? "unauthenticated" : "unavailable";
  return {status, TextOf({{"error", {{"code", code}, {"message", message}}}})};
}

HttpResponse ForIceberg(int status, const std::string& message) {
  const char* type = status == 401 ? "NotAuthorizedException" : "ServiceUnavailableException";
  return {status, TextOf({{"error", {{"code", status}, {"type", type}, {"message", message}}}})};
}

HttpResponse ForOAuth(int status, const std::string& message) {
  const char* code = status == 401 ? "invalid_client" : "invalid_request";
  return {status, TextOf({{"error", code}, {"error_description", message}})};
}

struct RouteRule {
  std::string_view route;
  RouteNeed need;
  Wording wording = Plainly;
};

constexpr RouteRule kRouteRules[] = {
    {"", RouteNeed::kSignIn},  // The console's page, so that the browser asks once, and signs the page's calls.
    {"api", RouteNeed::kSignIn, ForApi},
    {"assets", RouteNeed::kSignIn},
    {"healthz", RouteNeed::kNothing},
    {"iceberg", RouteNeed::kSignIn, ForIceberg},
    {"metrics", RouteNeed::kDescribeCluster},
    {"readyz", RouteNeed::kNothing},
};

HttpResponse Refuse(const Error& error, Wording wording) {
  if (error.code() == ErrorCode::kAuthorization) return wording(403, error.message());
  if (error.code() != ErrorCode::kAuthenticate) return wording(503, error.message());
  HttpResponse response = wording(401, error.message());
  response.headers["WWW-Authenticate"] = R"(Basic realm="Weir", charset="UTF-8")";
  return response;
}

// ---- OAuth 2's token endpoint, where Iceberg's clients take a `credential`, or renew a token

bool AsksForToken(std::string_view route, const HttpRequest& request) {
  return route == "iceberg" && request.method == "POST" &&
         request.path == std::vector<std::string>{"v1", "oauth", "tokens"};
}

std::string Unescape(std::string_view text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    if (std::string byte; text[i] == '%' && absl::HexStringToBytes(text.substr(i + 1, 2), &byte)) {
      plain += byte;
      i += 2;
    } else {
      plain += text[i] == '+' ? ' ' : text[i];
    }
  }
  return plain;
}

// A form's field, if it has one of that name.
std::optional<std::string> FieldOf(std::string_view form, std::string_view name) {
  for (const std::string_view field : absl::StrSplit(form, '&')) {
    const std::pair<std::string_view, std::string_view> parts = absl::StrSplit(field, absl::MaxSplits('=', 1));
    if (parts.first == name) return Unescape(parts.second);
  }
  return std::nullopt;
}

HttpResponse GiveToken(const HeaderSignIn& sign_in, const HttpRequest& request) {
  const std::optional<std::string> secret = FieldOf(request.body, "client_secret");
  const std::string& host = request.caller.host;
  const Result<SignedIn> signed_in =
      secret ? sign_in.SignIn(Login{FieldOf(request.body, "client_id").value_or(""), *secret}, host)
             : sign_in.SignIn(request.header("authorization"), host);
  const Result<std::string> token = signed_in.ok() ? sign_in.TokenFor(*signed_in) : signed_in.error();
  if (!token.ok()) return Refuse(token.error(), ForOAuth);
  if (token->empty()) return ForOAuth(400, "this server has no users, and needs no credential");
  const Json answer = {{"access_token", *token},
                       {"token_type", "bearer"},
                       {"expires_in", Tokens::kLifetime.count()},
                       {"issued_token_type", "urn:ietf:params:oauth:token-type:access_token"}};
  return {.body = TextOf(answer), .headers = {{"Cache-Control", "no-store"}}};
}

struct Guarded {
  HttpResponse operator()(const HttpRequest& request) const {
    const RouteRule* const rule = std::ranges::find(kRouteRules, route, &RouteRule::route);
    if (rule == std::end(kRouteRules)) {
      return Refuse(authorizer.Deny(request.caller, fmt::format("asked for /{}, for which there is no rule", route)),
                    Plainly);
    }
    if (rule->need == RouteNeed::kNothing) return handler(request);
    if (AsksForToken(route, request)) return GiveToken(sign_in, request);

    const Result<SignedIn> signed_in = sign_in.SignIn(request.header("authorization"), request.caller.host);
    if (!signed_in.ok()) return Refuse(signed_in.error(), rule->wording);
    if (rule->need == RouteNeed::kDescribeCluster) {
      const Status allowed = authorizer.Check(signed_in->caller, Operation::kDescribe, Resource::Cluster());
      if (!allowed.ok()) return Refuse(allowed.error(), rule->wording);
    }
    if (!signed_in->login) return handler(request);
    HttpRequest signed_request = request;
    signed_request.caller = signed_in->caller;
    signed_request.headers.erase("authorization");
    return handler(signed_request);
  }

  std::string route;
  HttpServer::Handler handler;
  const HeaderSignIn& sign_in;
  const Authorizer& authorizer;
};

}  // namespace

HttpServer::Routes Guard(HttpServer::Routes routes, const HeaderSignIn& sign_in, const Authorizer& authorizer) {
  for (auto& [route, handler] : routes) handler = Guarded{route, std::move(handler), sign_in, authorizer};
  return routes;
}

}  // namespace weir
