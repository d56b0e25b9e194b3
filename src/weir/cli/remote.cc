#include "weir/cli/remote.h"

#include <absl/strings/str_split.h>

namespace weir::cli {

void AddServerOption(Command command, ServerArgument& server) {
  command.Add("--server", server.addresses, "The server, or several with commas between")
      .Named("HOST:PORT")
      .FromEnvironment("WEIR_SERVER");
  server.security.AddTo(command);
}

Result<client::Connection> Connect(const ServerArgument& server) {
  client::ConnectionOptions options;
  WEIR_ASSIGN_OR_RETURN(options.security, server.security.Read());
  Result<client::Connection> connection = client::Connection::Open(server.addresses, options);
  if (connection.ok()) return connection;
  const Error& error = connection.error();
  if (error.code() == ErrorCode::kAuthenticate) {
    return Error(error.code(), "{}\nSee --user and --tls in the help.", error.message());
  }
  if (error.code() != ErrorCode::kNetwork) return UsageError("--server: " + error.message());
  return Error(error.code(), "{}\nStart a server with `weir serve`, or name one with --server.", error.message());
}

Result<TablePath> ParseTablePath(const std::string& text) {
  const std::vector<std::string> parts = absl::StrSplit(text, '.');
  if (parts.size() == 2 && !parts[0].empty() && !parts[1].empty()) return TablePath{parts[0], parts[1]};
  return UsageError(fmt::format("'{}' is not a table's name, which is written DB.TABLE", text));
}

void TableArgument::AddTo(Command command) {
  command.Add("DB.TABLE", name, "The table").Required();
  AddServerOption(command, server);
}

Result<client::Table> TableArgument::Open() const {
  WEIR_ASSIGN_OR_RETURN(const TablePath path, ParseTablePath(name));
  WEIR_ASSIGN_OR_RETURN(const client::Connection connection, Connect(server));
  return client::Table::Open(connection, path);
}

Result<std::pair<std::string, std::string>> ParseAssignment(const std::string& text) {
  const size_t sign = text.find('=');
  if (sign == 0 || sign == std::string::npos) return UsageError(fmt::format("'{}' is not of the form KEY=VALUE", text));
  return std::pair(text.substr(0, sign), text.substr(sign + 1));
}

}  // namespace weir::cli
