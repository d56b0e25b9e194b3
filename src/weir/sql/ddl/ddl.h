// sql/ddl/ddl.h: runs the statements that change the catalogue, and those that show it.
#pragma once

#include <optional>

#include "weir/sql/node.h"
#include "weir/sql/outcome.h"
#include "weir/sql/rows.h"
#include "weir/sql/syntax/statements.h"

namespace weir::sql {

// The answer to SHOW or DESCRIBE, or nothing for any other statement.
Result<std::optional<Rows>> Show(Node& node, const ast::Statement& statement, const std::string& database);

// Any statement but those and a query. It ignores the query of a CREATE TABLE.
Result<Outcome> ChangeCatalog(Node& node, const ast::Statement& statement);

}  // namespace weir::sql
