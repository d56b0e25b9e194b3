// cli/admin/subcommands.h: the families of `weir admin` commands, and what they share.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "weir/cli/command.h"
#include "weir/client/admin.h"

namespace weir::cli {

void AddDatabaseCommands(Command admin);
void AddTableCommands(Command admin);
void AddPartitionCommands(Command admin);
void AddRowCommands(Command admin);
void AddHashPassword(Command admin);
void AddImport(Command admin);
void AddImportNode(Command admin);
void AddNodeCommands(Command admin);
void AddRebalanceCommands(Command admin);
void AddSettingCommands(Command admin);
void AddAclCommands(Command admin);

// Each adds --server, and runs `action` once it has connected. The others add their first argument too.
void RunsOnServer(Command command, std::function<Status(const client::Admin&)> action);
void RunsOnDatabase(Command command, std::function<Status(const client::Admin&, const std::string&)> action);
void RunsOnTable(Command command, std::function<Status(const client::Admin&, const TablePath&)> action);
void RunsOnNode(Command command, std::function<Status(const client::Admin&, NodeId)> action);
// RunsOnServer(), with --format.
void PrintsFromServer(Command command, std::function<Status(const client::Admin&, const std::string& format)> print);

// Adds a flag, such as --if-exists, and returns a filter that takes `code` for success when the flag is given.
std::function<Status(Status)> AddExcuse(Command command, const std::string& flag, ErrorCode code);

// --set and --reset.
struct PropertyArguments {
  std::vector<std::string> set;
  std::vector<std::string> reset;

  void AddTo(Command command);
  Result<client::PropertyChanges> Parse() const;
};

// A result of one column of text.
Status PrintNames(const std::string& format, const std::string& column, const std::vector<std::string>& names);

}  // namespace weir::cli
