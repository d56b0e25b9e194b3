// cli/remote.h: what every command that talks to a server has: the server's address, and often a table's name.
#pragma once

#include <string>

#include "weir/cli/command.h"
#include "weir/cli/sign_in.h"
#include "weir/client/table.h"

namespace weir::cli {

inline constexpr std::string_view kDefaultServer = "127.0.0.1:9123";

struct ServerArgument {
  std::string addresses{kDefaultServer};
  SecurityArguments security;
};

// --server or $WEIR_SERVER, and the options for signing in.
void AddServerOption(Command command, ServerArgument& server);
Result<client::Connection> Connect(const ServerArgument& server);

// "DB.TABLE".
Result<TablePath> ParseTablePath(const std::string& text);

// A command's first argument, and its --server.
struct TableArgument {
  std::string name;
  ServerArgument server;

  void AddTo(Command command);
  Result<client::Table> Open() const;
};

// "KEY=VALUE".
Result<std::pair<std::string, std::string>> ParseAssignment(const std::string& text);

}  // namespace weir::cli
