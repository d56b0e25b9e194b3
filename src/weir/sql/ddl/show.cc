// Show(), of ddl.h. The columns are named as Flink names them.
#include <algorithm>

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>

#include "weir/coordinator/catalog.h"
#include "weir/schema/names.h"
#include "weir/sql/ddl/ddl.h"
#include "weir/sql/ddl/definition.h"
#include "weir/sql/read/relations.h"
#include "weir/sql/syntax/like.h"

namespace weir::sql {
namespace {

using Answer = Result<std::optional<Rows>>;

Rows ListOf(std::string column) { return Rows({{std::move(column), {TypeKind::kString}}}); }

Answer NamesLike(std::string column, const std::vector<std::string>& names, const ast::Like& like) {
  const auto fold = [&like](const std::string& text) { return like.ignores_case ? absl::AsciiStrToLower(text) : text; };
  Rows rows = ListOf(std::move(column));
  for (const std::string& name : names) {
    if (IsLike(fold(name), fold(like.pattern)) != like.is_negated) rows.Add({name});
  }
  return rows;
}

Answer Only(std::string column, const std::string& text) {
  Rows rows = ListOf(std::move(column));
  rows.Add({text});
  return rows;
}

std::optional<std::string> KeysOf(const TableInfo& table, int32_t column) {
  std::vector<std::string_view> keys;
  if (std::ranges::count(table.primary_key, column) > 0) keys.emplace_back("primary");
  if (std::ranges::count(table.partition_key, column) > 0) keys.emplace_back("partition");
  if (std::ranges::count(table.bucket_key, column) > 0) keys.emplace_back("bucket");
  return keys.empty() ? std::nullopt : std::optional(absl::StrJoin(keys, ", "));
}

std::optional<std::string> ExtrasOf(const TableInfo& table, int32_t column) {
  if (column == table.auto_increment_column) return "auto-increment";
  const auto aggregate = table.schema().aggregates.find(table.schema().columns[column].name);
  if (aggregate == table.schema().aggregates.end()) return std::nullopt;
  return "aggregate " + aggregate->second.function;
}

struct Shower {
  Answer operator()(const ast::ShowDatabases& show) const {
    return NamesLike("database name", relations.ListDatabases(/*with_system=*/false), show.like);
  }

  Answer operator()(const ast::ShowCurrentDatabase& /*show*/) const { return Only("current database name", database); }

  Answer operator()(const ast::ShowTables& show) const {
    const std::optional<std::string> found = relations.FindDatabase(show.database);
    if (!found) return relations.catalog().GetDatabase(show.database).error();
    return NamesLike("table name", relations.ListTables(*found), show.like);
  }

  Answer operator()(const ast::ShowCreateTable& show) const {
    WEIR_ASSIGN_OR_RETURN(const TableEntry* table, relations.GetTableExactly(show.path));
    return Only("result", CreateStatementOf(*table->info));
  }

  Answer operator()(const ast::ShowPartitions& show) const {
    WEIR_ASSIGN_OR_RETURN(const TableEntry* table, relations.GetTableExactly(show.path));
    const std::vector<std::string>& keys = table->info->descriptor.partition_key;
    if (keys.empty()) return Error(ErrorCode::kTableNotPartitioned, "{} is not partitioned", show.path);
    for (const auto& [key, value] : show.within) {
      if (std::ranges::count(keys, key) > 0) continue;
      return Error(ErrorCode::kPartitionSpecInvalid, "'{}' is not a partition key of {}", key, show.path);
    }
    Rows rows = ListOf("partition name");
    for (const auto& [name, partition] : table->partitions_by_name) {
      const std::vector<std::string_view> values = SplitPartitionName(name);
      std::vector<std::string> parts;
      for (size_t i = 0; i < keys.size(); ++i) {
        const auto wanted = show.within.find(keys[i]);
        if (wanted == show.within.end() || wanted->second == values[i])
          parts.push_back(fmt::format("{}={}", keys[i], values[i]));
      }
      if (parts.size() == keys.size()) rows.Add({absl::StrJoin(parts, "/")});
    }
    return rows;
  }

  Answer operator()(const ast::Describe& describe) const {
    WEIR_ASSIGN_OR_RETURN(const std::shared_ptr<Relation> relation, relations.Get(describe.path));
    const TableInfo* table = relation->table();
    Rows rows(ColumnsOf("name STRING, type STRING, null BOOLEAN, key STRING, extras STRING, comment STRING"));
    for (Field column : relation->columns()) {
      const bool is_nullable = std::exchange(column.type.nullable, true);
      const std::optional<int32_t> stored = table ? table->schema().FindColumn(column.name) : std::nullopt;
      rows.Add({column.name, format_as(column.type), is_nullable, stored ? KeysOf(*table, *stored) : std::nullopt,
                stored ? ExtrasOf(*table, *stored) : std::nullopt, column.comment});
    }
    return rows;
  }

  Answer operator()(const auto& /*other*/) const { return std::nullopt; }

  Relations& relations;
  const std::string& database;
};

}  // namespace

Answer Show(Node& node, const ast::Statement& statement, const std::string& database) {
  Relations relations(node);
  return std::visit(Shower{relations, database}, statement);
}

}  // namespace weir::sql
