#include "weir/cli/sql/shell.h"

#include <set>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "weir/base/version.h"
#include "weir/cli/printer.h"
#include "weir/cli/sql/line_editor.h"
#include "weir/sql/syntax/tokens.h"

namespace weir::cli {
namespace {

constexpr std::string_view kHelp = R"(End each statement with a semicolon.
  SHOW DATABASES;  USE db;  SHOW TABLES;  DESCRIBE t;  SHOW CREATE TABLE t;
  SELECT * FROM t LIMIT 10;     also t$changelog, t$binlog, t$lake and t$live
  SHOW TABLES FROM sys;         nodes, buckets, offsets and tiering
Tab completes a name, Ctrl-R searches the history, Ctrl-C cancels, and Ctrl-D leaves.
)";

constexpr std::string_view kKeywords =
    "ALTER AND BETWEEN BIGINT BOOLEAN CASCADE COLUMN COMMENT CREATE DATABASE DATABASES DECIMAL DELETE DESCRIBE "
    "DISTINCT DOUBLE DROP ENFORCED EXISTS EXPLAIN FROM GROUP HAVING INSERT INTO JOIN LIMIT NULL ORDER PARTITION "
    "PARTITIONED PARTITIONS PRIMARY RESET SELECT SHOW STRING TABLE TABLES TIMESTAMP UNION UPDATE VALUES WHERE WINDOW "
    "WITH";

constexpr std::string_view kNamesQuery = R"(
  SELECT DISTINCT unnest([column_name, schema_name || '.' || table_name, if(schema_name = current_schema(), table_name, NULL)])
  FROM duckdb_columns() WHERE database_name = 'weir'
  UNION SELECT schema_name FROM duckdb_schemas() WHERE database_name = 'weir')";

class Completer {
 public:
  explicit Completer(client::SqlSession& session) : session_(session) {}

  // Any statement may have changed the names.
  void Forget() { names_.reset(); }

  std::vector<std::string> Complete(const std::string& start) {
    if (!names_) names_ = LoadNames();
    std::set<std::string> words;
    const auto offer = [&](const std::string& word) {
      if (absl::StartsWithIgnoreCase(word, start)) words.insert(word);
    };
    const size_t dollar = start.find('$');
    if (dollar != std::string::npos) {
      for (const char* suffix : {"$binlog", "$changelog", "$lake", "$live"}) offer(start.substr(0, dollar) + suffix);
    }
    for (const std::string& name : *names_) {
      if (!absl::StrContains(name, '.') || absl::StrContains(start, '.')) offer(name);
    }
    for (const std::string_view keyword : absl::StrSplit(kKeywords, ' ')) {
      offer(absl::ascii_islower(start.front()) ? absl::AsciiStrToLower(keyword) : std::string(keyword));
    }
    return {words.begin(), words.end()};
  }

 private:
  // As many as can be had.
  std::vector<std::string> LoadNames() {
    std::vector<std::string> names;
    const auto result = session_.Run(kNamesQuery);
    while (result.ok()) {
      const auto rows = (*result)->Next();
      if (!rows.ok() || !*rows) break;
      VisitRows(**rows, (*result)->columns, [&names](int64_t /*index*/, Row row) {
        if (!row.front().is_null()) names.emplace_back(row.front().bytes());
        return true;
      });
    }
    return names;
  }

  client::SqlSession& session_;
  std::optional<std::vector<std::string>> names_;
};

std::optional<std::string> HistoryFile() {
  const char* home = std::getenv("HOME");
  return home == nullptr ? std::nullopt : std::optional(fmt::format("{}/.weir_history", home));
}

}  // namespace

void RunShell(Runner& runner) {
  Completer completer(runner.session());
  LineEditor editor(HistoryFile(), [&completer](const std::string& start) { return completer.Complete(start); });
  fmt::print(stderr, "Weir {}. Type `help` for help.\n", kVersion);
  for (std::string text;;) {
    const std::string& database = runner.session().database();
    const std::optional<std::string> line =
        editor.Read(fmt::format("{:>{}}> ", text.empty() ? database : "-", database.size()));
    if (!line) {
      std::fputc('\n', stderr);
      if (!TakeInterrupt()) return;
      text.clear();
      continue;
    }
    text += *line;
    const std::string word = absl::AsciiStrToLower(absl::StripSuffix(absl::StripAsciiWhitespace(text), ";"));
    if (word == "exit" || word == "quit") return;
    if (word == "help") {
      fmt::print(stderr, "{}", kHelp);
      text.clear();
    }
    const sql::Script script = sql::SplitScript(text);
    if (!script.rest.empty()) continue;
    if (!script.statements.empty()) editor.Remember(std::string(absl::StripAsciiWhitespace(text)));
    for (const std::string_view statement : script.statements) {
      const Status status = runner.Run(statement, /*is_timed=*/true);
      if (status.ok()) continue;
      fmt::print(stderr, "error: {}\n\n", status.error().message());
      break;
    }
    TakeInterrupt();
    completer.Forget();
    text.clear();
  }
}

}  // namespace weir::cli
