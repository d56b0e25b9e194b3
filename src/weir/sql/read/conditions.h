// sql/read/conditions.h: a scan's conditions, in the forms that the log and the lake skip rows by.
#pragma once

#include <optional>
#include <span>

#include "weir/lake/files/parquet_part.h"
#include "weir/record/batch_filter.h"
#include "weir/sql/read/relation.h"

namespace weir::sql {

// For the statistics of log batches. Nothing if none could be skipped.
std::optional<Predicate> PredicateOf(std::span<const Condition> conditions, const TableInfo& table);

// Its `column` is the condition's own.
lake::ColumnRange RangeOf(const Condition& condition);
// For the statistics of Parquet files, by the places of their columns among the scan's.
std::vector<lake::ColumnRange> RangesOf(const Scan& scan);

}  // namespace weir::sql
