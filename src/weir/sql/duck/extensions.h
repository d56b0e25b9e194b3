// sql/duck/extensions.h: what Weir adds to DuckDB, and takes from it. Each is in the file of its name.
#pragma once

#include <duckdb/function/table_function.hpp>

#include "weir/sql/duck/context.h"

namespace weir::sql {

// Makes `ATTACH '' (TYPE weir)` show each statement its own Relations. They are read-only to DuckDB.
void AddCatalog(dd::DBConfig& config);

// Scans of a relation, and the optimiser's rule that tells them of a LIMIT.
dd::TableFunction ScanFunction();
dd::unique_ptr<dd::FunctionData> BindScan(std::shared_ptr<Relation> relation, std::string name);
void AddLimitPushdown(dd::DBConfig& config);

// These need a transaction.
void AddBitmapFunctions(dd::ClientContext& context);
// Refuses every function that could read or change anything but tables.
void Confine(dd::ClientContext& context);

// Counts all that DuckDB allocates in this process, and fails an allocation that would pass the limit. Its own limit
// covers only what it can spill.
void LimitAllocations(dd::DBConfig& config, size_t limit_bytes);

}  // namespace weir::sql
