// `weir sql`: runs a script, or the shell.
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <iostream>

#include <absl/strings/strip.h>

#include "weir/cli/commands.h"
#include "weir/cli/printer.h"
#include "weir/cli/remote.h"
#include "weir/cli/sql/shell.h"
#include "weir/sql/syntax/tokens.h"

namespace weir::cli {
namespace {

struct SqlOptions {
  std::optional<std::string> text;
  std::optional<std::string> file;
  std::string database = "fluss";
  std::string format;
  ServerArgument server;
};

Result<std::string> ReadScript(const SqlOptions& options) {
  if (options.text) return *options.text;
  const bool is_file = options.file && *options.file != "-";
  std::ifstream file;
  if (is_file) file.open(*options.file, std::ios::binary);
  std::istream& input = is_file ? file : std::cin;
  std::string script;
  for (std::string line; std::getline(input, line);) script += line + '\n';
  if (!input.eof() || input.bad()) {
    return Error(ErrorCode::kStorage, "cannot read {}: {}", options.file.value_or("the input"), std::strerror(errno));
  }
  if (script.find('\0') != std::string::npos)
    return Error(ErrorCode::kInvalidArgument, "the script is not UTF-8: save it as that");
  return std::string(absl::StripPrefix(script, "\xef\xbb\xbf"));
}

// Stops at the first statement that fails.
Status RunScript(Runner& runner, const std::string& text) {
  sql::Script script = sql::SplitScript(text);
  if (!script.rest.empty()) script.statements.push_back(script.rest);
  for (const std::string_view statement : script.statements) {
    const Status status = runner.Run(statement, /*is_timed=*/false);
    if (status.ok()) continue;
    const auto line = 1 + std::count(text.data(), statement.data(), '\n');
    return line == 1 && script.statements.size() == 1 ? status : status.error().In("the statement at line {}", line);
  }
  return {};
}

// The connection's thread inherits the mask, so that Ctrl-C interrupts this one.
Result<client::Connection> ConnectApart(const ServerArgument& server) {
  sigset_t interrupt;
  sigemptyset(&interrupt);
  sigaddset(&interrupt, SIGINT);
  pthread_sigmask(SIG_BLOCK, &interrupt, nullptr);
  Result<client::Connection> connection = Connect(server);
  pthread_sigmask(SIG_UNBLOCK, &interrupt, nullptr);
  return connection;
}

Status RunSql(const SqlOptions& options) {
  const bool is_interactive = !options.text && !options.file && isatty(STDIN_FILENO) == 1;
  WEIR_ASSIGN_OR_RETURN(const std::string script, is_interactive ? std::string() : ReadScript(options));
  WEIR_ASSIGN_OR_RETURN(const client::Connection connection, ConnectApart(options.server));
  Runner runner(connection, options.database, options.format);
  if (options.database != SqlOptions().database)
    WEIR_RETURN_IF_ERROR(runner.session().Run("USE " + sql::Quote(options.database, '`')));
  CatchInterrupts();
  if (is_interactive) RunShell(runner);
  return RunScript(runner, script);
}

}  // namespace

void AddSql(Command program) {
  const Command sql = program.Subcommand("sql", "Run SQL, from a script or in a shell");
  auto& options = sql.Keep<SqlOptions>();
  const Argument text =
      sql.Add("-e,--execute", options.text, "Statements to run, with semicolons between").Named("TEXT");
  sql.Add("-f,--file", options.file, "A file of them; - is standard input").Named("FILE").Excludes(text);
  sql.Add("-d,--database", options.database, "That of the tables that name none").Named("DB");
  AddFormatOption(sql, options.format);
  AddServerOption(sql, options.server);
  sql.Footer(
      "Examples:\n"
      "  weir sql\n"
      "  weir sql -d shop -e 'SELECT item, sum(amount) FROM orders GROUP BY 1' --format csv");
  sql.Runs([&options] { return RunSql(options); });
}

}  // namespace weir::cli
