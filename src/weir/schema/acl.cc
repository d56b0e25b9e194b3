#include "weir/schema/acl.h"

#include <arpa/inet.h>

#include <algorithm>
#include <array>

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>

#include "weir/schema/descriptors.h"
#include "weir/schema/names.h"

namespace weir {
namespace {

using Kind = Resource::Kind;

constexpr size_t kLongestPrincipalBytes = 1024;
constexpr size_t kLongestPrintableBytes = 512;
constexpr std::string_view kOperations[] = {"ALL", "READ", "WRITE", "CREATE", "DROP", "ALTER", "DESCRIBE"};
constexpr ErrorCode kBadAcl = ErrorCode::kInvalidArgument;

Status CheckResource(const Resource& resource) {
  const std::string& name = resource.name;
  if (name == kWildcard || resource == Resource::Cluster()) return {};
  if (resource.kind == Kind::kCluster) return Error(kBadAcl, "the cluster's name is {}", Resource::Cluster().name);
  if (resource.kind == Kind::kDatabase) return CheckDatabaseName(name);
  const size_t dot = name.find('.');
  if (dot == std::string::npos) return Error(kBadAcl, "a table is named DATABASE.TABLE, not '{}'", ForLog(name));
  if (name.ends_with(".*")) return Error(kBadAcl, "to cover all the tables of a database, name the database");
  return CheckTablePath({name.substr(0, dot), name.substr(dot + 1)});
}

Status CheckPrincipal(const Principal& principal) {
  const auto& [type, name] = principal;
  if (type.empty() || name.empty() || absl::StrContains(type, ':')) {
    return Error(kBadAcl, "a principal has a type and a name, as User:ada has");
  }
  if (type.size() + name.size() > kLongestPrincipalBytes) {
    return Error(kBadAcl, "a principal may take at most {} bytes", kLongestPrincipalBytes);
  }
  if ((type == kWildcard) != (name == kWildcard)) return Error(kBadAcl, "the only wildcard principal is *:*");
  return {};
}

}  // namespace

Resource Resource::Table(const TablePath& path) { return {Kind::kTable, format_as(path)}; }

Resource Resource::Parent() const {
  return kind == Kind::kTable ? Database(std::string_view(name).substr(0, name.find('.'))) : Cluster();
}

Status Acl::Check() const {
  if (const Status named = CheckResource(resource); !named.ok()) return named.error().WithCode(kBadAcl);
  WEIR_RETURN_IF_ERROR(CheckPrincipal(principal));
  if (host == kWildcard || CanonicalHost(host)) return {};
  return Error(kBadAcl, "a host is an IP address or *, and '{}' is neither", ForLog(host));
}

bool AclFilter::Matches(const Acl& acl) const {
  const auto allows = [](const auto& wanted, const auto& value) { return !wanted || *wanted == value; };
  return allows(kind, acl.resource.kind) && allows(name, acl.resource.name) && allows(principal, acl.principal) &&
         allows(operation, acl.operation) && allows(host, acl.host);
}

std::string_view format_as(Operation operation) {
  return kOperations[static_cast<int>(operation) - static_cast<int>(Operation::kAll)];
}

std::string_view format_as(Resource::Kind kind) {
  if (kind == Kind::kCluster) return "cluster";
  return kind == Kind::kDatabase ? "database" : "table";
}

std::string format_as(const Resource& resource) {
  if (resource.kind == Kind::kCluster) return "the cluster";
  if (resource.name == kWildcard) return fmt::format("every {}", resource.kind);
  return fmt::format("the {} {}", resource.kind, ForLog(resource.name));
}

std::string format_as(const Acl& acl) {
  return fmt::format("{} on {} for {} from {}", acl.operation, acl.resource, ForLog(format_as(acl.principal)),
                     acl.host == kWildcard ? "any host" : ForLog(acl.host));
}

std::string ForLog(std::string_view text) { return absl::CHexEscape(text.substr(0, kLongestPrintableBytes)); }

Result<Operation> ParseOperation(std::string_view text) {
  WEIR_ASSIGN_OR_RETURN(const size_t choice, ParseChoice(text, kOperations));
  return static_cast<Operation>(static_cast<size_t>(Operation::kAll) + choice);
}

Result<Principal> ParsePrincipal(std::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  const size_t colon = text.find(':');
  if (colon == 0 || colon == std::string_view::npos || colon + 1 == text.size()) {
    return Error(ErrorCode::kInvalidConfig, "'{}' is not a principal such as User:ada", ForLog(text));
  }
  return Principal{std::string(text.substr(0, colon)), std::string(text.substr(colon + 1))};
}

std::optional<std::string> CanonicalHost(const std::string& text) {
  if (absl::StrContains(text, '\0')) return std::nullopt;
  if (in_addr address{}; inet_pton(AF_INET, text.c_str(), &address) == 1) return text;
  in6_addr address{};
  if (inet_pton(AF_INET6, text.c_str(), &address) != 1) return std::nullopt;
  std::array<char, INET6_ADDRSTRLEN> spelt{};
  if (IN6_IS_ADDR_V4MAPPED(&address)) return inet_ntop(AF_INET, &address.s6_addr32[3], spelt.data(), spelt.size());
  return inet_ntop(AF_INET6, &address, spelt.data(), spelt.size());
}

}  // namespace weir
