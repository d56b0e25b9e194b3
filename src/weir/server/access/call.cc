#include "weir/server/access/call.h"

#include "weir/coordinator/catalog.h"

namespace weir::access {

Answer Reply(Result<Payload> reply) { co_return std::move(reply); }

bool Call::May(Operation operation, const Resource& resource) const {
  return parts.authorizer.Allows(request.caller, operation, resource);
}

bool Call::May(Operation operation, TableId table) const {
  const TableEntry* entry = catalog->FindTable(table);
  return May(operation, entry != nullptr ? Resource::Table(entry->info->path) : Resource::Cluster());
}

Error Call::Deny(std::string_view why) const { return parts.authorizer.Deny(request.caller, why); }

Status Call::Check(Operation operation, const Resource& resource) const {
  return parts.authorizer.Check(request.caller, operation, resource);
}

Status Call::Check(Operation operation, TableId table) const {
  if (const TableEntry* entry = catalog->FindTable(table)) return Check(operation, Resource::Table(entry->info->path));
  if (May(operation, Resource::Cluster())) return {};
  return Error(ErrorCode::kUnknownTableOrBucket, "no table has the id {}", table);
}

Status Call::CheckUnlessDropped(Operation operation, TableId table) const {
  return catalog->WasDropped(table, std::nullopt) ? Status() : Check(operation, table);
}

Answer Call::PassInstead(Payload body) const {
  Request edited = request;
  WEIR_CO_ASSIGN_OR_RETURN(edited.body, std::move(body).Flatten());
  co_return co_await handler(edited);
}

}  // namespace weir::access
