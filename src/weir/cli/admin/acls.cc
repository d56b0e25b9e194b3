// weir admin acl
#include <array>

#include "weir/cli/admin/subcommands.h"
#include "weir/cli/printer.h"

namespace weir::cli {
namespace {

using client::Admin;

template <typename T>
Result<T> AsUsage(Result<T> parsed) {
  return parsed.ok() ? std::move(parsed) : UsageError(parsed.error().message());
}

// The parts of an ACL, any of which a filter may leave out.
struct AclArguments {
  bool cluster = false;
  std::optional<std::string> database;
  std::optional<std::string> table;
  std::optional<std::string> principal;
  std::vector<std::string> operations;
  std::optional<std::string> host;

  void AddTo(Command command) {
    const Argument on_cluster = command.Add("--cluster", cluster, "On the cluster, with every database and table");
    const Argument on_database =
        command.Add("--database", database, "On a database and its tables").Named("DB").Excludes(on_cluster);
    command.Add("--table", table, "On a table, or '*' for all")
        .Named("DB.TABLE")
        .Excludes(on_cluster)
        .Excludes(on_database);
    command.Add("--principal", principal, "For a principal, such as User:ada, or '*:*' for everyone")
        .Named("TYPE:NAME");
    command.Add("--operation", operations, "Of read, write, create, drop, alter, describe and all")
        .Named("A,B")
        .CommaSeparated();
    command.Add("--host", host, "From this IP address; an entry added without one is for '*', any host").Named("IP");
  }

  // One for each operation, or one for any if none is named.
  Result<std::vector<AclFilter>> Filters() const {
    AclFilter filter;
    if (cluster) filter = {Resource::Kind::kCluster, Resource::Cluster().name};
    if (database) filter = {Resource::Kind::kDatabase, database};
    if (table) filter = {Resource::Kind::kTable, table};
    filter.host = host;
    if (principal) {
      WEIR_ASSIGN_OR_RETURN(filter.principal, AsUsage(ParsePrincipal(*principal)));
    }
    std::vector<AclFilter> filters(std::max<size_t>(operations.size(), 1), filter);
    for (size_t i = 0; i < operations.size(); ++i) {
      WEIR_ASSIGN_OR_RETURN(filters[i].operation, AsUsage(ParseOperation(operations[i])));
    }
    return filters;
  }
};

// Prints what `find` gives for each of the filters.
Status PrintAcls(const std::string& format, const std::vector<AclFilter>& filters,
                 const std::function<Result<std::vector<Acl>>(const AclFilter&)>& find) {
  const DataType text{TypeKind::kString};
  const auto printer = Printer::Make(
      format, {{"resource", text}, {"name", text}, {"principal", text}, {"operation", text}, {"host", text}});
  for (const AclFilter& filter : filters) {
    WEIR_ASSIGN_OR_RETURN(const std::vector<Acl> acls, find(filter));
    for (const Acl& acl : acls) {
      const std::string principal = format_as(acl.principal);
      printer->Add(std::array{Value::Bytes(format_as(acl.resource.kind)), Value::Bytes(acl.resource.name),
                              Value::Bytes(principal), Value::Bytes(format_as(acl.operation)), Value::Bytes(acl.host)});
    }
  }
  return printer->Flush();
}

void AddAdd(Command command) {
  auto& arguments = command.Keep<AclArguments>();
  arguments.AddTo(command);
  RunsOnServer(command, [&arguments](const Admin& admin) -> Status {
    WEIR_ASSIGN_OR_RETURN(const std::vector<AclFilter> filters, arguments.Filters());
    std::vector<Acl> acls;
    for (const auto& [kind, name, principal, operation, host] : filters) {
      if (!kind || !name) return UsageError("give --cluster, --database or --table");
      if (!principal || !operation) return UsageError("give --principal and --operation");
      acls.push_back({{*kind, *name}, *principal, *operation, host.value_or(kWildcard)});
      WEIR_RETURN_IF_ERROR(AsUsage(acls.back().Check()));
    }
    return admin.CreateAcls(acls);
  });
}

void AddList(Command command) {
  auto& arguments = command.Keep<AclArguments>();
  arguments.AddTo(command);
  PrintsFromServer(command, [&arguments](const Admin& admin, const std::string& format) -> Status {
    WEIR_ASSIGN_OR_RETURN(const std::vector<AclFilter> filters, arguments.Filters());
    return PrintAcls(format, filters, [&admin](const AclFilter& filter) { return admin.ListAcls(filter); });
  });
}

void AddDrop(Command command) {
  auto& arguments = command.Keep<AclArguments>();
  auto& all = command.Keep<bool>();
  arguments.AddTo(command);
  command.Add("--all", all, "Drop what matches even though no resource and no principal is named");
  PrintsFromServer(command, [&](const Admin& admin, const std::string& format) -> Status {
    WEIR_ASSIGN_OR_RETURN(const std::vector<AclFilter> filters, arguments.Filters());
    if (!all && !filters.front().kind && !filters.front().principal) {
      return UsageError("name a resource or a principal, or give --all");
    }
    return PrintAcls(format, filters, [&admin](const AclFilter& filter) { return admin.DropAcls(filter); });
  });
}

}  // namespace

void AddAclCommands(Command admin) {
  const Command acl = admin.Subcommand("acl", "Manage who may do what");
  AddAdd(acl.Subcommand("add", "Allow a principal some operations on a resource"));
  AddList(acl.Subcommand("list", "List the entries that match"));
  AddDrop(acl.Subcommand("drop", "Drop the entries that match, and list them"));
  acl.Footer("Example: weir admin acl add --database shop --principal User:ada --operation read,write");
}

}  // namespace weir::cli
