// weir admin, and its commands for databases.
#include <array>

#include "weir/cli/admin/subcommands.h"
#include "weir/cli/commands.h"
#include "weir/cli/printer.h"
#include "weir/cli/remote.h"
#include "weir/cli/table_layout.h"

namespace weir::cli {
namespace {

using client::Admin;

void AddListDatabases(Command command) {
  PrintsFromServer(command, [](const Admin& admin, const std::string& format) -> Status {
    WEIR_ASSIGN_OR_RETURN(const auto names, admin.ListDatabases());
    return PrintNames(format, "database", names);
  });
}

void AddDescribeDatabase(Command command) {
  auto& format = command.Keep<std::string>();
  RunsOnDatabase(command, [&format](const Admin& admin, const std::string& name) -> Status {
    WEIR_ASSIGN_OR_RETURN(const DatabaseDescriptor database, admin.DescribeDatabase(name));
    std::vector<Value> properties;
    for (const auto& [key, value] : database.custom_properties) {
      properties.insert(properties.end(), {Value::Bytes(key), Value::Bytes(value)});
    }
    const DataType text{TypeKind::kString};
    const DataType map{.kind = TypeKind::kMap, .children = {{.type = text}, {.type = text}}};
    const auto printer = Printer::Make(format, {{"database", text}, {"comment", text}, {"properties", map}});
    printer->Add(std::array{Value::Bytes(name), database.comment ? Value::Bytes(*database.comment) : Value(),
                            Value::Items(properties)});
    return printer->Flush();
  });
  AddFormatOption(command, format);
}

void AddCreateDatabase(Command command) {
  auto& comment = command.Keep<std::optional<std::string>>();
  auto& properties = command.Keep<std::vector<std::string>>();
  const auto excuse = AddExcuse(command, "--if-not-exists", ErrorCode::kDatabaseAlreadyExist);
  RunsOnDatabase(command, [&, excuse](const Admin& admin, const std::string& name) -> Status {
    WEIR_ASSIGN_OR_RETURN(Properties custom, ParseProperties(properties));
    return excuse(admin.CreateDatabase(name, {comment, std::move(custom)}));
  });
  command.Add("--comment", comment, "What the database holds").Named("TEXT");
  command.Add("--property", properties, "A property of your own; may be repeated").Named("KEY=VALUE");
}

void AddAlterDatabase(Command command) {
  auto& comment = command.Keep<std::optional<std::string>>();
  auto& properties = command.Keep<PropertyArguments>();
  RunsOnDatabase(command, [&](const Admin& admin, const std::string& name) -> Status {
    WEIR_ASSIGN_OR_RETURN(const auto changes, properties.Parse());
    if (changes.empty() && !comment) return UsageError("give --set, --reset or --comment");
    return admin.AlterDatabase(name, changes, comment);
  });
  properties.AddTo(command);
  command.Add("--comment", comment, "What the database holds").Named("TEXT");
}

void AddDropDatabase(Command command) {
  auto& cascade = command.Keep<bool>();
  const auto excuse = AddExcuse(command, "--if-exists", ErrorCode::kDatabaseNotExist);
  RunsOnDatabase(command, [&, excuse](const Admin& admin, const std::string& name) {
    return excuse(admin.DropDatabase(name, cascade));
  });
  command.Add("--cascade", cascade, "Drop its tables too");
}

}  // namespace

void AddAdmin(Command program) {
  const Command admin = program.Subcommand("admin", "Manage databases, tables, partitions and the cluster");
  admin.Section("Databases");
  AddDatabaseCommands(admin);
  admin.Section("Tables");
  AddTableCommands(admin);
  admin.Section("Partitions and rows");
  AddPartitionCommands(admin);
  AddRowCommands(admin);
  admin.Section("Moving in");
  AddImport(admin);
  AddImportNode(admin);
  admin.Section("The cluster");
  AddNodeCommands(admin);
  AddRebalanceCommands(admin);
  AddSettingCommands(admin);
  admin.Section("Security");
  AddAclCommands(admin);
  AddHashPassword(admin);
}

void AddDatabaseCommands(Command admin) {
  AddListDatabases(admin.Subcommand("databases", "List the databases"));
  AddDescribeDatabase(admin.Subcommand("describe-database", "Show a database's comment and properties"));
  AddCreateDatabase(admin.Subcommand("create-database", "Create a database"));
  AddAlterDatabase(admin.Subcommand("alter-database", "Change a database's comment or properties"));
  AddDropDatabase(admin.Subcommand("drop-database", "Drop a database"));
}

void RunsOnServer(Command command, std::function<Status(const Admin&)> action) {
  auto& server = command.Keep<ServerArgument>();
  AddServerOption(command, server);
  command.Runs([&server, action = std::move(action)]() -> Status {
    WEIR_ASSIGN_OR_RETURN(const client::Connection connection, Connect(server));
    return action(Admin(connection));
  });
}

void RunsOnDatabase(Command command, std::function<Status(const Admin&, const std::string&)> action) {
  auto& name = command.Keep<std::string>();
  command.Add("DB", name, "The database").Required();
  RunsOnServer(command, [&name, action = std::move(action)](const Admin& admin) { return action(admin, name); });
}

void RunsOnTable(Command command, std::function<Status(const Admin&, const TablePath&)> action) {
  auto& table = command.Keep<TableArgument>();
  table.AddTo(command);
  command.Runs([&table, action = std::move(action)]() -> Status {
    WEIR_ASSIGN_OR_RETURN(const TablePath path, ParseTablePath(table.name));
    WEIR_ASSIGN_OR_RETURN(const client::Connection connection, Connect(table.server));
    return action(Admin(connection), path);
  });
}

void RunsOnNode(Command command, std::function<Status(const Admin&, NodeId)> action) {
  auto& id = command.Keep<std::optional<int32_t>>();
  command.Add("NODE", id, "The node's id").Required();
  RunsOnServer(command, [&id, action = std::move(action)](const Admin& admin) { return action(admin, NodeId(*id)); });
}

void PrintsFromServer(Command command, std::function<Status(const Admin&, const std::string&)> print) {
  auto& format = command.Keep<std::string>();
  RunsOnServer(command, [&format, print = std::move(print)](const Admin& admin) { return print(admin, format); });
  AddFormatOption(command, format);
}

std::function<Status(Status)> AddExcuse(Command command, const std::string& flag, ErrorCode code) {
  auto& given = command.Keep<bool>();
  command.Add(flag, given, "Succeed if there is nothing to do");
  return [&given, code](const Status& status) {
    return given && !status.ok() && status.error().code() == code ? Status() : status;
  };
}

void PropertyArguments::AddTo(Command command) {
  command.Add("--set", set, "Set an option or a property; may be repeated").Named("KEY=VALUE");
  command.Add("--reset", reset, "Take one back to its default; may be repeated").Named("KEY");
}

Result<client::PropertyChanges> PropertyArguments::Parse() const {
  WEIR_ASSIGN_OR_RETURN(const Properties values, ParseProperties(set));
  client::PropertyChanges changes(values.begin(), values.end());
  for (const std::string& key : reset) {
    if (values.contains(key)) return UsageError(fmt::format("'{}' is both set and reset", key));
    changes[key] = std::nullopt;
  }
  return changes;
}

Status PrintNames(const std::string& format, const std::string& column, const std::vector<std::string>& names) {
  const auto printer = Printer::Make(format, {{column, {TypeKind::kString}}});
  for (const std::string& name : names) printer->Add(std::array{Value::Bytes(name)});
  return printer->Flush();
}

}  // namespace weir::cli
