// sql/duck/values.h: between Weir's types and Arrow's columns, and DuckDB's. Like DuckDB, these throw.
#pragma once

#include <span>
#include <vector>

#include <duckdb/common/types/data_chunk.hpp>

#include "weir/sql/rows.h"

namespace weir::sql {

namespace dd = duckdb;

// It holds every value of `type`, but for the nanoseconds of a TIME. A TIMESTAMP_LTZ that is finer than microseconds
// becomes a TIMESTAMP in UTC.
dd::LogicalType DuckTypeOf(const DataType& type);
// One that DuckDB can cast every value of `type` to. Those that Weir has nothing like become strings.
DataType TypeOf(const dd::LogicalType& type);
// As DuckDB tells names apart: one that differs from an earlier one only by its case gets a number.
dd::vector<std::string> DuckNamesOf(std::span<const Field> columns);

// Casts each vector to its column's type. Fails on a value that the column cannot hold.
Result<Batch> ToBatch(dd::ClientContext& context, dd::DataChunk& chunk, std::span<const Field> columns);

}  // namespace weir::sql
