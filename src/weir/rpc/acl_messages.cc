#include "weir/rpc/acl_messages.h"

#include "proto/fluss.pb.h"

namespace weir::wire {
namespace {

constexpr int32_t kAny = 1;
constexpr int32_t kAllow = 2;

// Nothing for "any".
template <typename Enum>
Result<std::optional<Enum>> Choose(int32_t number, Enum last, std::string_view what) {
  if (number == kAny) return std::nullopt;
  if (number > kAny && number <= static_cast<int32_t>(last)) return static_cast<Enum>(number);
  return Error(ErrorCode::kInvalidArgument, "there is no {} {}", what, number);
}

template <typename Message>
Result<AclFilter> ChoicesOf(const Message& message) {
  AclFilter chosen;
  WEIR_ASSIGN_OR_RETURN(chosen.kind, Choose(message.resource_kind(), Resource::Kind::kTable, "resource type"));
  WEIR_ASSIGN_OR_RETURN(chosen.operation, Choose(message.operation(), Operation::kDescribe, "operation"));
  WEIR_RETURN_IF_ERROR(Choose(message.permission(), kAllow, "permission"));
  return chosen;
}

}  // namespace

Result<Acl> AclOf(const pb::Acl& message) {
  WEIR_ASSIGN_OR_RETURN(const AclFilter chosen, ChoicesOf(message));
  if (!chosen.kind || !chosen.operation || message.permission() != kAllow) {
    return Error(ErrorCode::kInvalidArgument, "ANY is for filters, and cannot be part of an ACL");
  }
  return Acl{{*chosen.kind, message.resource_name()},
             {message.principal_type(), message.principal_name()},
             *chosen.operation,
             message.host()};
}

Result<AclFilter> FilterOf(const pb::AclFilter& message) {
  WEIR_ASSIGN_OR_RETURN(AclFilter filter, ChoicesOf(message));
  // Flink sends a name with any kind, and means nothing by it.
  if (filter.kind && message.has_resource_name()) filter.name = message.resource_name();
  if (message.has_principal_type() != message.has_principal_name()) {
    return Error(ErrorCode::kInvalidArgument, "a filter names both a principal's type and its name, or neither");
  }
  if (message.has_principal_name()) filter.principal = Principal{message.principal_type(), message.principal_name()};
  if (message.has_host()) filter.host = message.host();
  return filter;
}

void SetAcl(const Acl& acl, pb::Acl& out) {
  out.set_resource_kind(static_cast<int32_t>(acl.resource.kind));
  out.set_resource_name(acl.resource.name);
  out.set_principal_type(acl.principal.type);
  out.set_principal_name(acl.principal.name);
  out.set_host(acl.host);
  out.set_operation(static_cast<int32_t>(acl.operation));
  out.set_permission(kAllow);
}

void SetFilter(const AclFilter& filter, pb::AclFilter& out) {
  out.set_resource_kind(filter.kind ? static_cast<int32_t>(*filter.kind) : kAny);
  if (filter.name) out.set_resource_name(*filter.name);
  if (filter.principal) {
    out.set_principal_type(filter.principal->type);
    out.set_principal_name(filter.principal->name);
  }
  if (filter.host) out.set_host(*filter.host);
  out.set_operation(filter.operation ? static_cast<int32_t>(*filter.operation) : kAny);
  out.set_permission(kAny);
}

}  // namespace weir::wire
