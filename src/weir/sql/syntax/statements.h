// sql/syntax/statements.h: the statements of Fluss's Flink SQL that Weir reads itself. All others are DuckDB's.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "weir/schema/descriptors.h"

namespace weir::sql::ast {

// A key with no value is reset.
using OptionChanges = std::map<std::string, std::optional<std::string>>;
using PartitionSpec = std::map<std::string, std::string>;

struct CreateDatabase {
  std::string name;
  DatabaseDescriptor descriptor;
  bool if_not_exists = false;
};

struct AlterDatabase {
  std::string name;
  OptionChanges changes;
};

struct DropDatabase {
  std::string name;
  bool if_exists = false;
  bool cascade = false;
};

struct Use {
  std::string database;
};

// Only Flink evaluates these two.
struct ComputedColumn {
  size_t index = 0;  // Among all the columns, stored or not.
  std::string name;
  std::string expression;
  std::optional<std::string> comment;
};
struct Watermark {
  std::string column;
  std::string expression;
};

struct TableDefinition {
  std::vector<Field> columns;
  std::vector<ComputedColumn> computed_columns;
  std::optional<Watermark> watermark;
  std::vector<std::string> primary_key;
  std::optional<std::string> comment;
  std::vector<std::string> partition_key;
  Properties options;
};

struct CreateTable {
  TablePath path;
  TableDefinition definition;
  bool if_not_exists = false;
  bool replaces = false;                 // Only a bulk ingest can ask for it.
  std::optional<size_t> query_position;  // Of what follows AS.
};

struct AlterOptions {
  TablePath path;
  OptionChanges changes;
};

struct AddColumns {
  TablePath path;
  std::vector<Field> columns;
};

struct ChangePartitions {
  TablePath path;
  bool adds = false;
  bool unless_done = false;
  std::vector<PartitionSpec> partitions;
};

struct DropTable {
  TablePath path;
  bool if_exists = false;
};

struct Like {
  std::string pattern = "%";
  bool is_negated = false;
  bool ignores_case = false;
};

struct ShowDatabases {
  Like like;
};

struct ShowCurrentDatabase {};

struct ShowTables {
  std::string database;
  Like like;
};

struct ShowCreateTable {
  TablePath path;
};

struct ShowPartitions {
  TablePath path;
  PartitionSpec within;
};

struct Describe {
  TablePath path;
};

// What Flink's scripts begin with, and means nothing here.
struct Ignored {
  std::string warning;
};

// SELECT, INSERT, UPDATE, DELETE, EXPLAIN, or something to be refused.
struct Query {};

using Statement = std::variant<Query, CreateDatabase, AlterDatabase, DropDatabase, Use, CreateTable, AlterOptions,
                               AddColumns, ChangePartitions, DropTable, ShowDatabases, ShowCurrentDatabase, ShowTables,
                               ShowCreateTable, ShowPartitions, Describe, Ignored>;

// Of one statement, with or without a semicolon. `database` is that of a table that names none. A name may start with
// a Flink catalog's, which is ignored.
Result<Statement> Parse(std::string_view text, const std::string& database);

}  // namespace weir::sql::ast
