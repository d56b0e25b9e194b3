// The call that runs SQL.
#include "weir/client/sql.h"

#include "weir/server/api/row_output.h"
#include "weir/sql/syntax/tokens.h"
#include "weir/text/printed_rows.h"

namespace weir::api {
namespace {

constexpr int64_t kMostRows = 100'000;
constexpr size_t kLongestScriptBytes = kMiB;

Result<Json> Collect(client::SqlResult& result, int64_t limit, RowOutput& output) {
  Json rows = Json::Array();
  bool is_truncated = false;
  while (!is_truncated) {
    WEIR_ASSIGN_OR_RETURN(const auto batch, result.Next());
    if (!batch) break;
    VisitRows(*batch, result.columns, [&](int64_t /*index*/, Row row) {
      is_truncated = limit-- == 0 || output.is_full();
      if (!is_truncated) rows.Add(output.AsArray(row, result.columns));
      return !is_truncated;
    });
  }
  return Json::Object({{"columns", RowOutput::Describe(result.columns)},
                       {"rows", rows},
                       {"truncated", is_truncated},
                       {"is_text", result.is_text},
                       {"changed_rows", result.changed_rows},
                       {"warnings", result.warnings}});
}

}  // namespace

Result<Json> RunSql(const Call& call) {
  WEIR_ASSIGN_OR_RETURN(RowOutput output, RowOutput::For(call));
  WEIR_ASSIGN_OR_RETURN(const Arguments arguments, Arguments::Parse(call.request.body, {"sql", "database", "limit"}));
  WEIR_ASSIGN_OR_RETURN(const int64_t limit, arguments.Integer("limit", 0, kMostRows, 1000));
  const std::string text = arguments.Text("sql").value_or("");
  if (text.size() > kLongestScriptBytes)
    return Error(ErrorCode::kInvalidArgument, "sql: it is longer than {} bytes", kLongestScriptBytes);
  sql::Script script = sql::SplitScript(text);
  if (!script.rest.empty()) script.statements.push_back(script.rest);
  if (script.statements.empty()) return Error(ErrorCode::kInvalidArgument, "sql: there is no statement");

  WEIR_ASSIGN_OR_RETURN(const client::Connection connection, call.node.Connect());
  const std::optional<std::string> database = arguments.Text("database");
  client::SqlSession session = database ? client::SqlSession(connection, *database) : client::SqlSession(connection);
  const auto run = [&](std::string_view statement) -> Result<Json> {
    if (call.request.is_abandoned()) return Error(ErrorCode::kNetwork, "the statement was cancelled");
    WEIR_ASSIGN_OR_RETURN(const auto result, session.Run(statement, call.request.is_abandoned));
    return Collect(*result, limit, output);
  };
  Json results = Json::Array();
  for (size_t done = 0; const std::string_view statement : script.statements) {
    const Result<Json> result = run(statement);
    if (!result.ok())
      return done == 0 ? result : result.error().In("statement {}, after those before it had run", done + 1);
    results.Add(*result);
    ++done;
  }
  return Json::Object({{"results", results}, {"database", session.database()}});
}

}  // namespace weir::api
