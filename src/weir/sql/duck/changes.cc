#include "weir/sql/duck/changes.h"

#include <absl/strings/match.h>
#include <duckdb/parser/expression/cast_expression.hpp>
#include <duckdb/parser/expression/columnref_expression.hpp>
#include <duckdb/parser/expression/constant_expression.hpp>
#include <duckdb/parser/query_node/select_node.hpp>
#include <duckdb/parser/statement/delete_statement.hpp>
#include <duckdb/parser/statement/insert_statement.hpp>
#include <duckdb/parser/statement/update_statement.hpp>
#include <duckdb/parser/tableref/basetableref.hpp>
#include <duckdb/parser/tableref/expressionlistref.hpp>
#include <duckdb/parser/tableref/joinref.hpp>

#include "weir/coordinator/catalog.h"
#include "weir/schema/option_keys.h"
#include "weir/sql/duck/context.h"

namespace weir::sql {
namespace {

using Statement = dd::unique_ptr<dd::SQLStatement>;
using Expression = dd::unique_ptr<dd::ParsedExpression>;

Result<const TableInfo*> GetTarget(const std::string& schema, const std::string& name, const std::string& database,
                                   const Relations& relations) {
  if (name.find('$') != std::string::npos) return Error(ErrorCode::kInvalidTable, "{} can only be read", name);
  WEIR_ASSIGN_OR_RETURN(const TableEntry* table, relations.GetTable({schema.empty() ? database : schema, name}));
  return table->info.get();
}

// In the order given.
template <typename Names>
Result<std::vector<int32_t>> FindColumns(const TableInfo& table, const Names& names) {
  const std::vector<Field>& fields = table.schema().columns;
  std::vector<int32_t> columns;
  for (const std::string& name : names) {
    const auto alike =
        std::ranges::find_if(fields, [&](const Field& field) { return absl::EqualsIgnoreCase(field.name, name); });
    if (alike == fields.end()) {
      std::vector<std::string_view> all(fields.size());
      std::ranges::transform(fields, all.begin(), &Field::name);
      return Error(ErrorCode::kInvalidTargetColumn, "{} has no column '{}'; did you mean '{}'?", table.path, name,
                   NearestName(name, all));
    }
    const int32_t column = table.schema().FindColumn(name).value_or(alike - fields.begin());
    if (std::ranges::count(columns, column) > 0)
      return Error(ErrorCode::kInvalidTargetColumn, "'{}' is given twice", name);
    if (column == table.auto_increment_column) {
      return Error(ErrorCode::kInvalidTargetColumn, "'{}' is an auto-increment column, which only the server sets",
                   name);
    }
    columns.push_back(column);
  }
  return columns;
}

std::vector<Field> FieldsAt(const TableInfo& table, std::span<const int32_t> columns) {
  std::vector<Field> fields;
  for (const int32_t column : columns) fields.push_back(table.schema().columns[column]);
  return fields;
}

std::vector<int32_t> WritableColumnsOf(const TableInfo& table) {
  std::vector<int32_t> columns;
  for (int32_t column = 0; column < std::ssize(table.schema().columns); ++column) {
    if (column != table.auto_increment_column) columns.push_back(column);
  }
  return columns;
}

// No column has a default but null.
Expression CastTo(const Field& column, Expression value) {
  const dd::optional_idx position = value->GetQueryLocation();
  if (value->type == dd::ExpressionType::VALUE_DEFAULT) value = dd::make_uniq<dd::ConstantExpression>(dd::Value());
  auto cast = dd::make_uniq<dd::CastExpression>(DuckTypeOf(column.type), std::move(value));
  cast->SetQueryLocation(position);
  return cast;
}

void Replace(Statement& statement, dd::unique_ptr<dd::SelectStatement> query, dd::CommonTableExpressionMap& with) {
  for (auto& [name, table] : query->node->cte_map.map) with.map[name] = std::move(table);
  query->node->cte_map = std::move(with);
  query->query = statement->query;
  query->named_param_map = statement->named_param_map;
  statement = std::move(query);
}

Error NoReturning() { return Error(ErrorCode::kInvalidArgument, "RETURNING is not supported"); }

Result<Change> RewriteInsert(Statement& statement, const std::string& database, const Relations& relations) {
  auto& insert = statement->Cast<dd::InsertStatement>();
  if (!insert.returning_list.empty()) return NoReturning();
  if (insert.on_conflict_info) {
    return Error(ErrorCode::kInvalidArgument,
                 "ON CONFLICT is not supported: an INSERT of a key that exists updates its row");
  }
  if (!insert.select_statement) return Error(ErrorCode::kInvalidArgument, "an INSERT needs VALUES or a query");
  WEIR_ASSIGN_OR_RETURN(const TableInfo* table, GetTarget(insert.schema, insert.table, database, relations));
  Change change{Change::Kind::kInsert, table->path};
  if (insert.column_order == dd::InsertColumnOrder::INSERT_BY_POSITION) {
    WEIR_ASSIGN_OR_RETURN(const auto listed, FindColumns(*table, insert.columns));
    change.columns = FieldsAt(*table, listed.empty() ? WritableColumnsOf(*table) : listed);
  } else if (!insert.columns.empty()) {
    return Error(ErrorCode::kInvalidArgument, "BY NAME takes no list of columns");
  }
  // Each value is cast by itself. The rows of VALUES would otherwise be given one type first, and could lose digits.
  if (dd::optional_ptr<dd::ExpressionListRef> rows = insert.GetValuesList()) {
    for (dd::vector<Expression>& row : rows->values) {
      for (size_t i = 0; row.size() == change.columns.size() && i < row.size(); ++i) {
        row[i] = CastTo(change.columns[i], std::move(row[i]));
      }
    }
  }
  Replace(statement, std::move(insert.select_statement), insert.cte_map);
  return change;
}

// SELECT ... FROM table$live, others WHERE condition.
class RowsToChange {
 public:
  static Result<RowsToChange> Of(dd::unique_ptr<dd::TableRef> target, const std::string& database,
                                 const Relations& relations) {
    auto& name = target->Cast<dd::BaseTableRef>();
    WEIR_ASSIGN_OR_RETURN(const TableInfo* table, GetTarget(name.schema_name, name.table_name, database, relations));
    if (!table->has_primary_key()) {
      return Error(ErrorCode::kNonPrimaryKeyTable, "{} is a log table, whose rows can be neither updated nor deleted",
                   table->path);
    }
    if (name.alias.empty()) name.alias = name.table_name;
    name.catalog_name = kCatalogName;
    name.schema_name = table->path.database;
    name.table_name = table->path.table + std::string(kLiveSuffix);
    return RowsToChange(*table, std::move(target));
  }

  const TableInfo& table() const { return *table_; }

  void Join(dd::unique_ptr<dd::TableRef> other) {
    auto both = dd::make_uniq<dd::JoinRef>(dd::JoinRefType::CROSS);
    both->left = std::move(select_->from_table);
    both->right = std::move(other);
    select_->from_table = std::move(both);
    is_joined_ = true;
  }

  // With no value, the column's own.
  void Select(int32_t column, Expression value = nullptr) {
    columns_.push_back(column);
    select_->select_list.push_back(value ? CastTo(table_->schema().columns[column], std::move(value))
                                         : ValueOf(column));
  }
  bool Selects(int32_t column) const { return std::ranges::count(columns_, column) > 0; }

  Change Finish(Change::Kind kind, Expression condition, dd::CommonTableExpressionMap& with, Statement& statement) {
    select_->where_clause = std::move(condition);
    if (is_joined_) {  // A row that several others match changes once.
      auto distinct = dd::make_uniq<dd::DistinctModifier>();
      for (const int32_t key : table_->primary_key) distinct->distinct_on_targets.push_back(ValueOf(key));
      select_->modifiers.push_back(std::move(distinct));
    }
    auto query = dd::make_uniq<dd::SelectStatement>();
    query->node = std::move(select_);
    Replace(statement, std::move(query), with);
    return {kind, table_->path, FieldsAt(*table_, columns_)};
  }

 private:
  RowsToChange(const TableInfo& table, dd::unique_ptr<dd::TableRef> target)
      : table_(&table), names_(DuckNamesOf(table.schema().columns)), alias_(target->alias) {
    select_->from_table = std::move(target);
  }

  Expression ValueOf(int32_t column) const { return dd::make_uniq<dd::ColumnRefExpression>(names_[column], alias_); }

  const TableInfo* table_;
  dd::vector<std::string> names_;
  std::string alias_;
  dd::unique_ptr<dd::SelectNode> select_ = dd::make_uniq<dd::SelectNode>();
  std::vector<int32_t> columns_;
  bool is_joined_ = false;
};

// Then an UPDATE need not write back the columns that it leaves alone, over another writer's changes to them.
bool TakesPartialUpdates(const TableInfo& table) {
  return table.options.merge_engine.empty() && std::ranges::all_of(WritableColumnsOf(table), [&table](int32_t column) {
           return table.schema().columns[column].type.nullable || std::ranges::count(table.primary_key, column) > 0;
         });
}

Result<Change> RewriteUpdate(Statement& statement, const std::string& database, const Relations& relations) {
  auto& update = statement->Cast<dd::UpdateStatement>();
  if (!update.returning_list.empty()) return NoReturning();
  WEIR_ASSIGN_OR_RETURN(RowsToChange rows, RowsToChange::Of(std::move(update.table), database, relations));
  const TableInfo& table = rows.table();
  if (update.from_table) rows.Join(std::move(update.from_table));
  WEIR_ASSIGN_OR_RETURN(const std::vector<int32_t> columns, FindColumns(table, update.set_info->columns));
  for (size_t i = 0; i < columns.size(); ++i) {
    if (std::ranges::count(table.primary_key, columns[i]) > 0) {
      return Error(ErrorCode::kInvalidTargetColumn,
                   "'{}' is part of the primary key: insert the new row, and delete the old",
                   update.set_info->columns[i]);
    }
    rows.Select(columns[i], std::move(update.set_info->expressions[i]));
  }
  for (const int32_t column : TakesPartialUpdates(table) ? table.primary_key : WritableColumnsOf(table)) {
    if (!rows.Selects(column)) rows.Select(column);
  }
  return rows.Finish(Change::Kind::kUpdate, std::move(update.set_info->condition), update.cte_map, statement);
}

Result<Change> RewriteDelete(Statement& statement, const std::string& database, const Relations& relations) {
  auto& removal = statement->Cast<dd::DeleteStatement>();
  if (!removal.returning_list.empty()) return NoReturning();
  WEIR_ASSIGN_OR_RETURN(RowsToChange rows, RowsToChange::Of(std::move(removal.table), database, relations));
  if (rows.table().options.delete_behavior != DeleteBehavior::kAllow) {
    return Error(ErrorCode::kDeletionDisabled, "rows of {} cannot be deleted, since its '{}' is not 'allow'",
                 rows.table().path, option::kDeleteBehavior);
  }
  if (rows.table().auto_increment_column) {
    return Error(ErrorCode::kDeletionDisabled,
                 "rows of {} cannot be deleted, since each keeps its auto-increment number", rows.table().path);
  }
  for (auto& other : removal.using_clauses) rows.Join(std::move(other));
  for (const int32_t key : rows.table().primary_key) rows.Select(key);
  return rows.Finish(Change::Kind::kDelete, std::move(removal.condition), removal.cte_map, statement);
}

}  // namespace

Result<Change> RewriteChange(Statement& statement, const std::string& database, Relations& relations) {
  if (statement->type == dd::StatementType::INSERT_STATEMENT) return RewriteInsert(statement, database, relations);
  if (statement->type == dd::StatementType::UPDATE_STATEMENT) return RewriteUpdate(statement, database, relations);
  return RewriteDelete(statement, database, relations);
}

Status MatchColumns(Change& change, std::span<const Field> given, Relations& relations) {
  if (change.columns.empty()) {
    WEIR_ASSIGN_OR_RETURN(const TableEntry* table, relations.GetTable(change.table));
    std::vector<std::string> names;
    for (const Field& column : given) names.push_back(column.name);
    WEIR_ASSIGN_OR_RETURN(const std::vector<int32_t> columns, FindColumns(*table->info, names));
    change.columns = FieldsAt(*table->info, columns);
  }
  if (given.size() == change.columns.size()) return {};
  std::string names;
  for (const Field& column : change.columns) names += (names.empty() ? "" : ", ") + column.name;
  return Error(ErrorCode::kInvalidArgument, "each row needs {} values ({}), but has {}", change.columns.size(), names,
               given.size());
}

}  // namespace weir::sql
