// schema/acl.h: the entries of the access control lists, each of which allows one thing. docs/access.md explains them.
#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

#include "weir/base/caller.h"
#include "weir/base/result.h"

namespace weir {

struct TablePath;

// As a resource's name, every one of its kind. As a host, or as both parts of a principal, everyone.
inline constexpr const char* kWildcard = "*";

// The numbers are the protocol's, here and in Resource::Kind.
enum class Operation : int32_t { kAll = 2, kRead, kWrite, kCreate, kDrop, kAlter, kDescribe };

struct Resource {
  enum class Kind : int32_t { kCluster = 2, kDatabase, kTable };

  Kind kind = Kind::kCluster;
  std::string name;

  static Resource Cluster() { return {Kind::kCluster, "fluss-cluster"}; }
  static Resource Database(std::string_view name) { return {Kind::kDatabase, std::string(name)}; }
  static Resource Table(const TablePath& path);

  // A table's database, and otherwise the cluster.
  Resource Parent() const;

  friend auto operator<=>(const Resource&, const Resource&) = default;
};

struct Acl {
  Resource resource;
  Principal principal;
  Operation operation = Operation::kDescribe;
  std::string host = kWildcard;

  // Fails with kInvalidArgument if no call could ever match it.
  Status Check() const;

  friend auto operator<=>(const Acl&, const Acl&) = default;
};

// It matches literally: a wildcard matches only a wildcard. What it leaves out matches anything.
struct AclFilter {
  std::optional<Resource::Kind> kind;
  std::optional<std::string> name;  // Only with a kind.
  std::optional<Principal> principal;
  std::optional<Operation> operation;
  std::optional<std::string> host;

  bool Matches(const Acl& acl) const;
};

// "READ".
std::string_view format_as(Operation operation);
// "table".
std::string_view format_as(Resource::Kind kind);
// "the table shop.orders". Like ForLog(), it is safe to log.
std::string format_as(const Resource& resource);
// "READ on the table shop.orders for User:ada from any host".
std::string format_as(const Acl& acl);
// A client's text, cut short and escaped so that it cannot forge a line of the log.
std::string ForLog(std::string_view text);

// These fail with kInvalidConfig. The first ignores case, and the second takes "TYPE:NAME".
Result<Operation> ParseOperation(std::string_view text);
Result<Principal> ParsePrincipal(std::string_view text);
// An IP address as a Caller spells it. Nothing if the text is not one.
std::optional<std::string> CanonicalHost(const std::string& text);

}  // namespace weir
