#include "weir/sql/duck/query.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <duckdb/catalog/catalog_search_path.hpp>
#include <duckdb/main/client_data.hpp>
#include <duckdb/main/connection.hpp>
#include <duckdb/main/database.hpp>
#include <duckdb/parser/parser.hpp>
#include <duckdb/parser/statement/explain_statement.hpp>

#include "weir/sql/duck/batch_copier.h"
#include "weir/sql/duck/changes.h"
#include "weir/sql/duck/extensions.h"
#include "weir/sql/syntax/dialect.h"
#include "weir/sql/syntax/tokens.h"

namespace weir::sql {
namespace {

using dd::StatementType;

// The rest of the limit is for what DuckDB cannot spill, such as the vectors that are on their way through a plan.
constexpr double kSpillableShare = 0.75;

std::vector<Field> FieldsOf(const dd::vector<std::string>& given, const dd::vector<dd::LogicalType>& types) {
  dd::vector<std::string> names = given;
  dd::QueryResult::DeduplicateColumns(names);
  std::vector<Field> fields;
  fields.reserve(names.size());
  for (size_t i = 0; i < names.size(); ++i) fields.push_back({names[i], TypeOf(types[i])});
  return fields;
}

class DuckQuery final : public Query {
 public:
  DuckQuery(dd::DuckDB& duck, std::string_view text, size_t position, Relations& relations)
      : text_(text),
        position_(position),
        respelt_(text.substr(position)),
        statement_context_(dd::make_shared_ptr<StatementContext>(relations)),
        connection_(duck) {}

  Status Parse(const std::string& database) {
    return Guarded([&]() -> Status {
      context().registered_state->Insert(StatementContext::kKey, statement_context_);
      dd::ClientData::Get(context()).catalog_search_path->Set({kCatalogName, database},
                                                              dd::CatalogSetPathType::SET_DIRECTLY);
      dd::Parser parser(context().GetParserOptions());  // The context's own way would run a PRAGMA.
      parser.ParseQuery(respelt_.text());
      if (parser.statements.size() != 1) return Error(ErrorCode::kInvalidArgument, "send one statement at a time");
      statement_ = std::move(parser.statements.front());
      if (is_explanation()) return Admit(statement_->Cast<dd::ExplainStatement>().stmt, database).status();
      WEIR_ASSIGN_OR_RETURN(change_, Admit(statement_, database));
      return {};
    });
  }

  const std::optional<Change>& change() const override { return change_; }
  bool is_explanation() const override { return statement_->type == StatementType::EXPLAIN_STATEMENT; }

  Result<Shape> Describe() override {
    return Guarded([&]() -> Result<Shape> {
      // The optimiser would forget the types of the parameters in filters.
      dd::ClientConfig::GetConfig(context()).enable_optimizer = false;
      const auto prepared = context().Prepare(statement_->Copy());
      if (prepared->HasError()) return Blame(prepared->error);
      Shape shape{FieldsOf(prepared->GetNames(), prepared->GetTypes())};
      shape.parameters.resize(statement_->named_param_map.size());
      auto types = prepared->GetExpectedParameterTypes();
      for (const auto& [name, place] : ParameterPlaces()) shape.parameters[place] = {name, TypeOf(types[name])};
      return shape;
    });
  }

  Result<std::vector<Field>> Start(const Batch& parameters, std::span<const Field> types, bool is_held) override {
    return Guarded([&]() -> Result<std::vector<Field>> {
      if (types.size() != statement_->named_param_map.size()) {
        return Error(ErrorCode::kInvalidArgument, "the statement has {} parameters, and was given {}",
                     statement_->named_param_map.size(), types.size());
      }
      dd::case_insensitive_map_t<dd::BoundParameterData> values;
      if (!types.empty()) {
        const dd::vector<dd::Value> row = ValuesOf(parameters, types).front();
        for (const auto& [name, place] : ParameterPlaces()) values.emplace(name, dd::BoundParameterData(row[place]));
      }
      dd::QueryParameters how(/*allow_streaming=*/!is_held);
      if (is_held) how.memory_type = dd::QueryResultMemoryType::BUFFER_MANAGED;
      held_scan_.reset();
      const auto pending = context().PendingQuery(statement_->Copy(), values, how);
      if (pending->HasError()) return Blame(pending->GetErrorObject());
      result_ = pending->Execute();
      if (result_->HasError()) return Blame(result_->GetErrorObject());
      is_held_ = is_held;
      std::vector<Field> columns = FieldsOf(result_->names, result_->types);
      if (change_) WEIR_RETURN_IF_ERROR(MatchColumns(*change_, columns, statement_context_->relations));
      return columns;
    });
  }

  Result<Batch> Next(std::span<const Field> columns) override {
    return Guarded([&]() -> Result<Batch> {
      const dd::unique_ptr<dd::DataChunk> chunk = is_held_ ? NextHeld() : result_->Fetch();
      if (result_->HasError()) return Blame(result_->GetErrorObject());
      return chunk && chunk->size() > 0 ? ToBatch(context(), *chunk, columns) : Batch();
    });
  }

  void Interrupt() override { connection_.Interrupt(); }

 private:
  dd::ClientContext& context() { return *connection_.context; }

  // `$2` is the second, wherever it stands. Named ones are in the order in which they first appear.
  std::map<std::string, size_t> ParameterPlaces() const {
    const auto& numbers = statement_->named_param_map;
    std::map<std::string, size_t> places;
    for (const auto& [name, number] : numbers) {
      places[name] = std::ranges::count_if(numbers, [own = number](const auto& other) { return other.second < own; });
    }
    return places;
  }

  Result<std::optional<Change>> Admit(dd::unique_ptr<dd::SQLStatement>& statement, const std::string& database) {
    if (statement->type == StatementType::SELECT_STATEMENT) return std::nullopt;
    if (statement->type == StatementType::INSERT_STATEMENT || statement->type == StatementType::UPDATE_STATEMENT ||
        statement->type == StatementType::DELETE_STATEMENT) {
      WEIR_ASSIGN_OR_RETURN(Change change, RewriteChange(statement, database, statement_context_->relations));
      return change;
    }
    if (statement->type == StatementType::MULTI_STATEMENT) {
      return Error(ErrorCode::kInvalidArgument, "a PIVOT must list its values, as in ON city IN ('Oslo', 'Lima')");
    }
    if (statement->type == StatementType::TRANSACTION_STATEMENT) {
      return Error(ErrorCode::kInvalidArgument, "there are no transactions: each statement takes effect as it runs");
    }
    if (is_explanation()) return Error(ErrorCode::kInvalidArgument, "EXPLAIN takes a query, INSERT, UPDATE or DELETE");
    return Error(ErrorCode::kInvalidArgument, "{} is not a statement that Weir runs",
                 absl::AsciiStrToUpper(Tokenize(respelt_.text()).front().text));
  }

  dd::unique_ptr<dd::DataChunk> NextHeld() {
    dd::ColumnDataCollection& rows = result_->Cast<dd::MaterializedQueryResult>().Collection();
    if (!held_scan_) rows.InitializeScan(held_scan_.emplace());
    auto chunk = dd::make_uniq<dd::DataChunk>();
    rows.InitializeScanChunk(*chunk);
    if (!rows.Scan(*held_scan_, *chunk)) held_scan_.reset();
    return chunk;
  }

  template <typename Work>
  std::invoke_result_t<Work> Guarded(Work work) {
    try {
      return work();
    } catch (const std::exception& failure) {
      return Blame(dd::ErrorData(failure));
    }
  }

  // DuckDB's own pointer is into the respelt text, and its advice is about settings that nobody can reach.
  Error Blame(const dd::ErrorData& failure) const {
    if (const Status own = statement_context_->failure(); !own.ok()) return own.error();
    if (failure.Type() == dd::ExceptionType::OUT_OF_MEMORY) {
      const bool is_of_disk = failure.RawMessage().find("max_temp_directory_size") != std::string::npos;
      return Error(ErrorCode::kInvalidArgument, "the statement needs more {} allows",
                   is_of_disk ? "disk than weir.sql.spill.limit" : "memory than weir.sql.memory.limit");
    }
    std::string_view message = failure.RawMessage();
    for (const char* tail : {"\n\nLINE ", "\n\nStack Trace", "\n\nPlease try installing", ", but it exists in the"}) {
      message = message.substr(0, message.find(tail));
    }
    message = absl::StripTrailingAsciiWhitespace(message);
    size_t position = 0;
    const auto given = failure.ExtraInfo().find("position");
    if (given == failure.ExtraInfo().end() || !absl::SimpleAtoi(given->second, &position)) {
      return Error(ErrorCode::kInvalidArgument, "{}", message);
    }
    return ErrorAt(text_, position_ + respelt_.OriginalOf(position), message);
  }

  const std::string_view text_;
  const size_t position_;
  const Respelt respelt_;
  const dd::shared_ptr<StatementContext> statement_context_;
  dd::Connection connection_;
  dd::unique_ptr<dd::SQLStatement> statement_;
  std::optional<Change> change_;
  dd::unique_ptr<dd::QueryResult> result_;
  bool is_held_ = false;
  std::optional<dd::ColumnDataScanState> held_scan_;
};

class Duck final : public QueryEngine {
 public:
  Duck(dd::DBConfig& config, size_t spill_bytes) : duck_(nullptr, &config) {
    dd::Connection setup(duck_);
    const auto run = [&setup](const std::string& sql) {
      if (const auto result = setup.Query(sql); result->HasError()) result->ThrowError();
    };
    run(fmt::format("ATTACH '' AS {0} (TYPE {0})", kCatalogName));
    run("SET GLOBAL TimeZone = 'UTC'; SET GLOBAL Calendar = 'gregorian'");
    run(fmt::format("SET max_temp_directory_size = '{}B'", spill_bytes));  // It ignores this one in its config.
    run("SET enable_external_access = false; SET lock_configuration = true");
    setup.context->RunFunctionInTransaction([&] {
      AddBitmapFunctions(*setup.context);
      Confine(*setup.context);
    });
  }

  Result<std::unique_ptr<Query>> Parse(std::string_view text, size_t position, const std::string& database,
                                       Relations& relations) override {
    auto query = std::make_unique<DuckQuery>(duck_, text, position, relations);
    WEIR_RETURN_IF_ERROR(query->Parse(database));
    return query;
  }

 private:
  dd::DuckDB duck_;
};

}  // namespace

Result<std::unique_ptr<QueryEngine>> QueryEngine::Open(const Limits& limits) try {
  dd::DBConfig config;
  LimitAllocations(config, limits.memory_bytes);
  config.options.maximum_memory = limits.memory_bytes * kSpillableShare;
  config.options.maximum_threads = limits.threads;
  config.options.temporary_directory = limits.spill_folder;
  for (const char* off : {"autoinstall_known_extensions", "autoload_known_extensions", "allow_community_extensions",
                          "allow_persistent_secrets"}) {
    config.SetOptionByName(off, dd::Value::BOOLEAN(false));
  }
  // A fault in one statement must not fail all later ones. The database holds nothing that it could have damaged.
  config.SetOptionByName("disable_database_invalidation", dd::Value::BOOLEAN(true));
  AddCatalog(config);
  AddLimitPushdown(config);
  return std::make_unique<Duck>(config, limits.spill_bytes);
} catch (const std::exception& failure) {
  return Error(ErrorCode::kUnknownServerError, "DuckDB does not start: {}", dd::ErrorData(failure).RawMessage());
}

std::vector<Field> AsQueried(std::span<const Field> columns) {
  std::vector<Field> queried;
  for (std::string& name : DuckNamesOf(columns)) {
    const Field& column = columns[queried.size()];
    queried.push_back({.name = std::move(name), .type = TypeOf(DuckTypeOf(column.type)), .comment = column.comment});
    queried.back().type.nullable = column.type.nullable;
  }
  return queried;
}

}  // namespace weir::sql
