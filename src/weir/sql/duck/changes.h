// sql/duck/changes.h: turns an INSERT, an UPDATE or a DELETE into a query for the rows that it writes.
#pragma once

#include <duckdb/parser/sql_statement.hpp>

#include "weir/sql/duck/query.h"
#include "weir/sql/duck/values.h"

namespace weir::sql {

// Replaces `statement`. Fails on one that the table does not allow. An INSERT BY NAME has no columns yet.
Result<Change> RewriteChange(dd::unique_ptr<dd::SQLStatement>& statement, const std::string& database,
                             Relations& relations);

// Completes a change, once the columns of its query are known, and checks that it has a value for each of its own.
Status MatchColumns(Change& change, std::span<const Field> given, Relations& relations);

}  // namespace weir::sql
