// sql/write.h: writes the rows of a query that holds them to a table.
#pragma once

#include <functional>

#include "weir/sql/duck/query.h"
#include "weir/sql/node.h"
#include "weir/sql/syntax/statements.h"

namespace weir::sql {

// That every row has the columns' types, so that a bad one is found before any is written.
Status CheckRows(Query& query, const Change& change);

// Returns once all are acknowledged, and gives their number. It ends early if `check` fails. A failure says whether
// some rows may have been written.
Result<int64_t> WriteRows(Node& node, Query& query, const Change& change, const std::function<Status()>& check);

// For CREATE TABLE AS. The query's columns go after those that only the definition has, and take their types from it
// where it names them too. Gives them in the query's order.
std::vector<Field> AddQueriedColumns(std::vector<Field> queried, ast::TableDefinition& table);

}  // namespace weir::sql
