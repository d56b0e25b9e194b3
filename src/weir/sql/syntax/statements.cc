#include "weir/sql/syntax/statements.h"

#include <algorithm>

#include "weir/sql/syntax/cursor.h"

namespace weir::sql::ast {
namespace {

constexpr std::string_view kQueryWords[] = {"SELECT", "WITH", "FROM", "VALUES", "("};
constexpr std::string_view kNoCatalogs = "Weir's SQL needs no catalog, so this statement has no effect";

class Parser {
 public:
  Parser(std::string_view text, const std::string& database) : in_(text), database_(database) {}

  Result<Statement> Whole() {
    if (in_.IsAtEnd()) return Error(ErrorCode::kInvalidArgument, "the statement is empty");
    WEIR_ASSIGN_OR_RETURN(Statement statement, Any());
    const auto* create = std::get_if<CreateTable>(&statement);
    const bool has_query = std::holds_alternative<Query>(statement) || (create != nullptr && create->query_position);
    if (has_query || in_.IsAtEnd()) return statement;
    return in_.Peek().Is(";") ? in_.Fail("send one statement at a time") : in_.Expected("the end of the statement");
  }

 private:
  Result<Statement> Any() {
    if (in_.Take("CREATE")) return Create();
    if (in_.Take("ALTER")) return Alter();
    if (in_.Take("DROP")) return Drop();
    if (in_.Take("SHOW")) return Show();
    if (in_.Take("USE CATALOG")) {
      WEIR_RETURN_IF_ERROR(in_.Name());
      return Ignored{std::string(kNoCatalogs)};
    }
    if (in_.Take("USE")) {
      WEIR_ASSIGN_OR_RETURN(std::string name, DatabaseName());
      return Use{std::move(name)};
    }
    if (in_.Peek(1).kind == Token::Kind::kString && in_.Take("SET")) {
      Properties settings;
      WEIR_RETURN_IF_ERROR(Option(settings));
      return Ignored{fmt::format("'{}' is a setting of Flink, and has no effect here", settings.begin()->first)};
    }
    const bool describes_query = std::ranges::any_of(kQueryWords, [this](auto word) { return in_.Peek(1).Is(word); });
    if (describes_query || !(in_.Take("DESCRIBE") || in_.Take("DESC"))) return Query{};
    if (!in_.IsAtEnd(1)) in_.Take("TABLE");
    WEIR_ASSIGN_OR_RETURN(TablePath path, TableName());
    return Describe{std::move(path)};
  }

  // ---- Pieces

  Result<std::string> DatabaseName() {
    WEIR_ASSIGN_OR_RETURN(std::vector<std::string> names, in_.DottedName(2));
    return std::move(names.back());
  }

  Result<TablePath> TableName() {
    WEIR_ASSIGN_OR_RETURN(const std::vector<std::string> names, in_.DottedName(3));
    return TablePath{names.size() > 1 ? names.end()[-2] : database_, names.back()};
  }

  Status Comment(std::optional<std::string>& comment) {
    if (!in_.Take("COMMENT")) return {};
    WEIR_ASSIGN_OR_RETURN(comment, in_.String());
    return {};
  }

  Status Option(Properties& options) {
    if (options.contains(in_.Peek().Unquoted())) return in_.Fail("this option is given twice");
    WEIR_ASSIGN_OR_RETURN(const std::string key, in_.String());
    WEIR_RETURN_IF_ERROR(in_.Expect("="));
    WEIR_ASSIGN_OR_RETURN(options[key], in_.Literal());
    return {};
  }

  Status Options(Properties& options) {
    return in_.Take("( )") ? Status() : in_.List([&] { return Option(options); });
  }

  Result<OptionChanges> SetOrReset() {
    OptionChanges changes;
    if (in_.Take("RESET")) {
      WEIR_RETURN_IF_ERROR(in_.List([&]() -> Status {
        WEIR_ASSIGN_OR_RETURN(const std::string key, in_.String());
        changes[key] = std::nullopt;
        return {};
      }));
      return changes;
    }
    Properties options;
    WEIR_RETURN_IF_ERROR(in_.Expect("SET"));
    WEIR_RETURN_IF_ERROR(Options(options));
    return OptionChanges(options.begin(), options.end());
  }

  Status Partition(PartitionSpec& spec) {
    return in_.List([&]() -> Status {
      WEIR_ASSIGN_OR_RETURN(const std::string key, in_.Name());
      WEIR_RETURN_IF_ERROR(in_.Expect("="));
      WEIR_ASSIGN_OR_RETURN(spec[key], in_.Literal());
      return {};
    });
  }

  // ---- CREATE

  Result<Statement> Create() {
    if (in_.Take("TABLE")) return NewTable();
    if (in_.Take("CATALOG")) {
      Properties options;
      in_.Take("IF NOT EXISTS");
      WEIR_RETURN_IF_ERROR(in_.Name());
      if (in_.Take("WITH")) WEIR_RETURN_IF_ERROR(Options(options));
      return Ignored{std::string(kNoCatalogs)};
    }
    if (!in_.Take("DATABASE") && !in_.Take("SCHEMA")) return in_.Expected("TABLE or DATABASE");
    CreateDatabase create{.if_not_exists = in_.Take("IF NOT EXISTS")};
    WEIR_ASSIGN_OR_RETURN(create.name, DatabaseName());
    WEIR_RETURN_IF_ERROR(Comment(create.descriptor.comment));
    if (in_.Take("WITH")) WEIR_RETURN_IF_ERROR(Options(create.descriptor.custom_properties));
    return create;
  }

  Result<Statement> NewTable() {
    CreateTable create{.if_not_exists = in_.Take("IF NOT EXISTS")};
    TableDefinition& table = create.definition;
    WEIR_ASSIGN_OR_RETURN(create.path, TableName());
    if (in_.Peek().Is("(")) WEIR_RETURN_IF_ERROR(in_.List([&] { return Element(table); }));
    WEIR_RETURN_IF_ERROR(Comment(table.comment));
    if (in_.Peek().Is("DISTRIBUTED")) return in_.Fail("set the options 'bucket.key' and 'bucket.num' instead");
    if (in_.Take("PARTITIONED BY")) {
      WEIR_ASSIGN_OR_RETURN(table.partition_key, in_.Names());
    }
    if (in_.Take("WITH")) WEIR_RETURN_IF_ERROR(Options(table.options));
    if (in_.Take("AS")) create.query_position = in_.Peek().position;
    if (table.columns.empty() && !create.query_position) return in_.Expected("columns in brackets, or AS and a query");
    return create;
  }

  Status Element(TableDefinition& table) {
    if (in_.Take("WATERMARK FOR")) {
      if (table.watermark) return in_.Fail("a table has at most one watermark");
      WEIR_ASSIGN_OR_RETURN(table.watermark.emplace().column, in_.Name());
      WEIR_RETURN_IF_ERROR(in_.Expect("AS"));
      WEIR_ASSIGN_OR_RETURN(table.watermark->expression, in_.Expression());
      return {};
    }
    if (IsAtPrimaryKey()) return PrimaryKey(table, std::nullopt);
    WEIR_ASSIGN_OR_RETURN(const std::string name, in_.Name());
    if (in_.Take("AS")) {
      const size_t index = table.columns.size() + table.computed_columns.size();
      WEIR_ASSIGN_OR_RETURN(std::string expression, in_.Expression());
      return Comment(table.computed_columns.emplace_back(index, name, std::move(expression)).comment);
    }
    Field& column = table.columns.emplace_back(name);
    WEIR_ASSIGN_OR_RETURN(column.type, in_.Type());
    if (IsAtPrimaryKey()) WEIR_RETURN_IF_ERROR(PrimaryKey(table, name));
    if (in_.Peek().Is("METADATA")) return in_.Fail("a Fluss table has no metadata columns");
    return Comment(column.comment);
  }

  bool IsAtPrimaryKey() const {
    const size_t first = in_.Peek().Is("CONSTRAINT") ? 2 : 0;
    return in_.Peek(first).Is("PRIMARY") && in_.Peek(first + 1).Is("KEY");
  }

  Status PrimaryKey(TableDefinition& table, const std::optional<std::string>& column) {
    if (!table.primary_key.empty())
      return in_.Fail("a table has one primary key: write PRIMARY KEY (a, b) for several columns");
    if (in_.Take("CONSTRAINT")) WEIR_RETURN_IF_ERROR(in_.Name());
    in_.Take("PRIMARY KEY");
    WEIR_ASSIGN_OR_RETURN(table.primary_key, column ? std::vector{*column} : in_.Names());
    in_.Take("NOT ENFORCED");
    return {};
  }

  // ---- ALTER and DROP

  Result<Statement> Alter() {
    if (in_.Take("DATABASE") || in_.Take("SCHEMA")) {
      WEIR_ASSIGN_OR_RETURN(std::string name, DatabaseName());
      WEIR_ASSIGN_OR_RETURN(OptionChanges changes, SetOrReset());
      return AlterDatabase{std::move(name), std::move(changes)};
    }
    if (!in_.Take("TABLE")) return in_.Expected("TABLE or DATABASE");
    WEIR_ASSIGN_OR_RETURN(TablePath path, TableName());
    if (in_.Peek().Is("SET") || in_.Peek().Is("RESET")) {
      WEIR_ASSIGN_OR_RETURN(OptionChanges changes, SetOrReset());
      return AlterOptions{std::move(path), std::move(changes)};
    }
    const bool adds = in_.Peek().Is("ADD");
    const bool is_of_partitions = in_.Peek(1).Is("IF") || (in_.Peek(1).Is("PARTITION") && in_.Peek(2).Is("("));
    if (is_of_partitions && (in_.Take("ADD") || in_.Take("DROP"))) return Partitions(std::move(path), adds);
    if (in_.Take("ADD")) return NewColumns(std::move(path));
    return in_.Expected("SET, RESET, ADD or DROP PARTITION: tables and columns cannot be renamed or otherwise changed");
  }

  Result<Statement> Partitions(TablePath path, bool adds) {
    ChangePartitions change{std::move(path), adds, in_.Take(adds ? "IF NOT EXISTS" : "IF EXISTS")};
    do {
      WEIR_RETURN_IF_ERROR(in_.Expect("PARTITION"));
      WEIR_RETURN_IF_ERROR(Partition(change.partitions.emplace_back()));
    } while (in_.Take(",") || in_.Peek().Is("PARTITION"));
    return change;
  }

  Result<Statement> NewColumns(TablePath path) {
    AddColumns add{std::move(path)};
    const auto column = [&]() -> Status {
      if (IsAtPrimaryKey()) return in_.Fail("a table's primary key cannot change");
      WEIR_ASSIGN_OR_RETURN(add.columns.emplace_back().name, in_.Name());
      WEIR_ASSIGN_OR_RETURN(add.columns.back().type, in_.Type());
      WEIR_RETURN_IF_ERROR(Comment(add.columns.back().comment));
      return in_.Peek().Is("FIRST") || in_.Peek().Is("AFTER") ? in_.Fail("a new column goes last") : Status();
    };
    in_.Take("COLUMN");
    WEIR_RETURN_IF_ERROR(in_.Peek().Is("(") ? in_.List(column) : column());
    return add;
  }

  Result<Statement> Drop() {
    if (in_.Take("TABLE")) {
      DropTable drop{.if_exists = in_.Take("IF EXISTS")};
      WEIR_ASSIGN_OR_RETURN(drop.path, TableName());
      return drop;
    }
    if (!in_.Take("DATABASE") && !in_.Take("SCHEMA")) return in_.Expected("TABLE or DATABASE");
    DropDatabase drop{.if_exists = in_.Take("IF EXISTS")};
    WEIR_ASSIGN_OR_RETURN(drop.name, DatabaseName());
    drop.cascade = !in_.Take("RESTRICT") && in_.Take("CASCADE");
    return drop;
  }

  // ---- SHOW

  Result<Like> Pattern() {
    Like like{.is_negated = in_.Take("NOT"), .ignores_case = in_.Take("ILIKE")};
    if (!like.ignores_case && !in_.Take("LIKE")) return like.is_negated ? Result<Like>(in_.Expected("LIKE")) : like;
    WEIR_ASSIGN_OR_RETURN(like.pattern, in_.String());
    return like;
  }

  Result<Statement> Show() {
    if (in_.Take("CURRENT DATABASE")) return ShowCurrentDatabase{};
    if (in_.Take("DATABASES") || in_.Take("SCHEMAS")) {
      WEIR_ASSIGN_OR_RETURN(Like like, Pattern());
      return ShowDatabases{std::move(like)};
    }
    if (in_.Take("TABLES")) {
      ShowTables show;
      WEIR_ASSIGN_OR_RETURN(show.database, in_.Take("FROM") || in_.Take("IN") ? DatabaseName() : database_);
      WEIR_ASSIGN_OR_RETURN(show.like, Pattern());
      return show;
    }
    if (in_.Take("PARTITIONS")) {
      ShowPartitions show;
      WEIR_ASSIGN_OR_RETURN(show.path, TableName());
      if (in_.Take("PARTITION")) WEIR_RETURN_IF_ERROR(Partition(show.within));
      return show;
    }
    const bool of_columns = in_.Take("COLUMNS FROM") || in_.Take("COLUMNS IN");
    if (!of_columns && !in_.Take("CREATE TABLE")) {
      return in_.Expected("DATABASES, CURRENT DATABASE, TABLES, COLUMNS FROM, CREATE TABLE or PARTITIONS");
    }
    WEIR_ASSIGN_OR_RETURN(const TablePath path, TableName());
    return of_columns ? Statement(Describe{path}) : ShowCreateTable{path};
  }

  Cursor in_;
  const std::string& database_;
};

}  // namespace

Result<Statement> Parse(std::string_view text, const std::string& database) { return Parser(text, database).Whole(); }

}  // namespace weir::sql::ast
