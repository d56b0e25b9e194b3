#include "weir/http/other_sites.h"

#include <arpa/inet.h>

#include <algorithm>

#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

namespace weir {
namespace {

bool Matches(std::string_view pattern, std::string_view name) {
  return absl::ConsumePrefix(&pattern, "*") ? absl::EndsWithIgnoreCase(name, pattern)
                                            : absl::EqualsIgnoreCase(name, pattern);
}

bool IsOwnName(std::string_view name, std::span<const std::string> names) {
  in_addr address{};
  if (name.starts_with('[') || inet_pton(AF_INET, std::string(name).c_str(), &address) == 1) return true;
  if (!absl::StrContains(name, '.') || Matches("*.localhost", name)) return true;
  return std::ranges::any_of(names, [name](const std::string& pattern) { return Matches(pattern, name); });
}

bool IsFromOtherOrigin(const HttpRequest& request) {
  // Browsers send this only over HTTPS and to loopback. Unlike Host, it comes through a proxy unchanged.
  const std::string_view site = request.header("sec-fetch-site");
  if (!site.empty()) return site != "same-origin" && site != "none";
  std::string_view origin = request.header("origin");
  if (origin.empty()) return false;
  const bool has_scheme = absl::ConsumePrefix(&origin, "http://") || absl::ConsumePrefix(&origin, "https://");
  return !has_scheme || !absl::EqualsIgnoreCase(origin, request.header("host"));
}

}  // namespace

Result<std::vector<std::string>> ParseHostNames(std::string_view text) {
  std::vector<std::string> names = absl::StrSplit(text, absl::ByAnyChar(", "), absl::SkipEmpty());
  for (const std::string& name : names) {
    if (name == "*" || absl::StripPrefix(name, "*.").find_first_of("*:/") == std::string_view::npos) continue;
    return Error(ErrorCode::kInvalidConfig, "'{}' is not a host's name, such as weir.example.com or *.example.com",
                 name);
  }
  return names;
}

Status CheckNotFromOtherSite(const HttpRequest& request, std::span<const std::string> names) {
  const bool only_reads = request.method == "GET" || request.method == "HEAD";
  const bool follows_link = only_reads && request.header("sec-fetch-dest") == "document";
  if (!follows_link && IsFromOtherOrigin(request))
    return Error(ErrorCode::kAuthorization, "this server takes no requests from another site's page");

  // A browser gives an Origin with every write, and checks the name against the certificate.
  const bool is_from_program = !only_reads && !request.headers.contains("origin");
  if (is_from_program || request.is_encrypted) return {};
  const std::string_view host = request.header("host");
  const std::string_view name = host.substr(0, host.rfind(':'));
  if (IsOwnName(name, names)) return {};
  return Error(ErrorCode::kAuthorization,
               "this server does not know itself as {}; if that is its name, add it to weir.http.allowed-hosts", name);
}

}  // namespace weir
